global:
  scrape_interval: 30s
rule_files: [rules.yml]
scrape_configs:
  - job_name: driftmap-proxy
    static_configs: [{targets: ["proxy-1:8080", "proxy-2:8080"]}]
  - job_name: driftmap-worker
    static_configs: [{targets: ["worker:8081"]}]
