listen: 127.0.0.1:@PORT@
keys: {app: "@KEY@"}
routes:
  bot:
    upstream: {url: "http://127.0.0.1:@UPSTREAM@/v1", model: gpt-4o, api_key: upstream-key}
    policy: cultural
  slow:
    upstream: {url: "http://127.0.0.1:@UPSTREAM@/slow/v1", model: gpt-4o, api_key: upstream-key}
    policy: cultural
