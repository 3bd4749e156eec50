listen: 127.0.0.1:@PORT@
keys: {app: "@KEY@"}
database: "@DATABASE@"
proxy: {max_in_flight: 20000}
routes:
  bot:
    upstream: {url: "http://127.0.0.1:@UPSTREAM@/v1", model: gpt-4o, api_key: upstream-key}
    policy: cultural
  slow:
    upstream: {url: "http://127.0.0.1:@BULK@/slow/v1", model: gpt-4o, api_key: upstream-key}
    policy: cultural
