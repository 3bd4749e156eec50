# This folder is mounted into every container. Put policies and system prompts beside this file.
database: ${DATABASE_URL}
signing_key: /var/lib/driftmap/driftmap.key
listen: 0.0.0.0:8080
keys:
  web: ${WEB_KEY}
audit_key: ${AUDIT_KEY}
proxy_url: http://proxy:8080/v1
worker:
  listen: 0.0.0.0:8081
dashboard:
  listen: 0.0.0.0:8501
  url: http://127.0.0.1:8501
  # Compose publishes this port on loopback only. Choose `oidc` or `header` before you widen that.
  access: none
routes:
  bot:
    upstream:
      url: ${BOT_URL}
      model: ${BOT_MODEL}
      api_key: ${BOT_KEY}
    policy: cultural
    audit:
      sentinel: {schedule: "0 * * * *"}
      schedule: "0 3 * * 1"
      baseline_schedule: "0 3 * * *"
      profile: standard  # `driftmap check` gives the cost of all this
      first_profile: starter
