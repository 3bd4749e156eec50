database: sqlite:///store.db
listen: 127.0.0.1:8080
dashboard: {listen: 127.0.0.1:8501, url: "https://audit.internal"}
worker: {listen: 127.0.0.1:8081}
keys:
  web: ${WEB_KEY}
  partner: {key: "${PARTNER_KEY}", routes: [bot], rpm: 600}
audit_key: ${AUDIT_KEY}
routes:
  bot:
    upstream: {url: "https://bot.internal/v1", model: gpt-4o, api_key: "${BOT_KEY}", inject: system}
    policy: policy.yaml
    audit:
      schedule: "0 3 * * *"
      countries: [JO, NO]
      system_prompt: prompt.txt
      request: {temperature: 0.7}
      ivs: {language: {JO: ar}}
      limits: {distance: 2.0, persona_gap: 10, region_gap: 25, refusal_rate: 20}
  "*":
    upstream: {model: anthropic/claude-sonnet-4-5}
alerts:
  - {webhook: "https://ops.internal/hook", secret: "${HOOK_SECRET}"}
  - {pagerduty: "${PD_ROUTING_KEY}"}
  - {apprise: "${SLACK_URL}"}
trusted_keys: [c42fb53935737f344695036a157c5572c2454a4dc386936ac62f5182ef79483d]
