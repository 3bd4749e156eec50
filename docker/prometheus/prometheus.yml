global:
  scrape_interval: 30s
  evaluation_interval: 15s
rule_files: [rules.yml]
scrape_configs:
  - job_name: driftmap-proxy
    static_configs: [{targets: ["proxy-1:8080", "proxy-2:8080"]}]
  - job_name: driftmap-worker
    scrape_interval: 15s
    static_configs: [{targets: ["worker:8081"]}]
