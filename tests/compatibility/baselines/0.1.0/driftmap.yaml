routes:
  bot:
    upstream: {url: "http://127.0.0.1:9/v1"}
    policy: cultural
    audit: {profile: standard, countries: [JO]}
