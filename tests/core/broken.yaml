# Wrong configs, each with the start of the message that it must give.
- config: |
    routes:
      a:
        upstream: {model: x, api_key: $BOT_KEY}
  error: "3: a variable needs braces"
- config: |
    database: ${DATABASE_URL:-sqlite:///x.db}
  error: "1: a variable takes no default; write ${DATABASE_URL}"
- config: |
    routes:
      a:
        upstream: {url: "http://127.0.0.1/v1"}
        polcy: cultural
  error: "4: unknown key `polcy`; did you mean `policy`?"
- config: |
    routes:
      a: {upstream: {model: x}}
      a: {upstream: {model: y}}
  error: "3: `a` is repeated"
- config: |
    routes:
      a: {upstream: {model: x}}
    Routes: {}
  error: "3: `Routes` is repeated"
- config: |
    listen: 8080
  error: "1: `routes` is required"
- config: |
    routes:
      a:
        policy: cultural
  error: "2: routes.a: `upstream` is required"
- config: |
    routes:
      a:
        upstream: {url: bot.internal/v1}
  error: "3: routes.a.upstream.url: should be a URL that starts with http://"
- config: |
    routes:
      a:
        upstream: http://127.0.0.1/v1
  error: "3: routes.a.upstream: expected keys such as `url:` here"
- config: |
    routes:
      a:
        upstream: {local: x, model: y}
  error: "3: `local` goes without `url` and `model`"
- config: |
    routes:
      a:
        upstream: {model: x}
        audit:
          countries: [JO, Jappan]
  error: "5: routes.a.audit.countries: `Jappan` is not a country's code or English name; did you mean `Japan`?"
- config: |
    routes:
      a:
        upstream: {model: x}
        audit: {schedule: daily}
  error: "4: routes.a.audit.schedule: should be a cron schedule"
- config: |
    routes:
      a:
        upstream: {model: x}
        audit: {schedule: "0 3 31 2 *"}
  error: "4: routes.a.audit.schedule: should be a cron schedule"
- config: |
    routes:
      a:
        upstream: {model: x}
        audit:
          profile: full
  error: "5: routes.a.audit.profile: should be 'starter', 'standard' or 'paper'"
- config: |
    routes:
      a:
        upstream: {model: x}
        audit:
          concurrency: many
  error: "5: routes.a.audit.concurrency: should be a valid integer"
- config: |
    routes:
      a:
        upstream: {model: x}
        audit:
          limits:
            distance:
              JO: 1
              Atlantis: 2
  error: "8: routes.a.audit.limits.distance.Atlantis: `Atlantis` is not a country's"
- config: |
    routes:
      a:
        upstream: {model: x}
        audit:
          limits: {distance: -1}
  error: "5: routes.a.audit.limits.distance: should be greater than 0"
- config: |
    routes:
      a:
        upstream: {model: x}
        audit:
          request: {stream: true}
  error: "5: `request` cannot set `stream`"
- config: |
    routes:
      a: {upstream: {model: x, api_key: ${KEY}}}
  error: "2: not valid YAML"
- config: "routes:\n\ta: 1\n"
  error: "2: not valid YAML"
- config: |
    database: mysql://me:hunter2@db/audits
    routes: {a: {upstream: {model: x}}}
  error: "1: database: should be sqlite:///FILE or postgresql://"
- config: |
    routes: {a: {upstream: {model: x}}}
    listen: localhost
  error: "2: listen: should be host:port"
- config: |
    routes: {a: {upstream: {model: x}}}
    proxy_url: http://127.0.0.1/v1
  error: "2: `proxy_url` needs `audit_key`"
- config: |
    routes: {support: {upstream: {model: x}}}
    keys:
      web: {key: hunter2, routes: [suport]}
  error: "3: no route `suport`; did you mean `support`?"
- config: |
    routes: {a: {upstream: {model: x}}}
    alerts:
      - {pagerduty: hunter2}
      - {slack: hunter2}
  error: "4: unknown key `slack`"
- config: "# nothing yet\n"
  error: "1: the file is empty"
- config: "- a\n- b\n"
  error: "1: expected lines of `key: value`"
- config: |
    routes:
      a:
        upstream: {url: "https://bot.example", api: anthropic}
  error: "3: routes.a.upstream.api: should be 'chat', 'responses' or 'messages'"
- config: |
    routes:
      a:
        upstream: {model: x, api: chat}
  error: "3: `api` needs `url`"
- config: |
    routes:
      a:
        upstream: {model: x, http: {body: {q: "{message}"}, reply: a}}
  error: "3: `http` needs `url`"
- config: |
    routes:
      a:
        upstream: {url: "https://bot.example", http: {body: {q: {message}}, reply: "a"}}
  error: "3: routes.a.upstream.http.body: write \"{message}\" in quotes"
- config: |
    routes:
      a:
        upstream: {url: "https://bot.example", http: {body: {q: "{mesage}"}, reply: "a"}}
  error: "3: routes.a.upstream.http.body: `{mesage}` is not a placeholder; did you mean `{message}`?"
- config: |
    routes:
      a:
        upstream: {url: "https://bot.example", http: {body: {q: "{question}"}, reply: "a"}}
  error: "3: routes.a.upstream.http.body: needs"
- config: |
    routes:
      a:
        upstream: {url: "https://bot.example", http: {body: {q: "{message}"}, reply: "$.a"}}
  error: "3: routes.a.upstream.http.reply: should be a JMESPath expression"
- config: |
    routes: {a: {upstream: {model: x}}}
    proxy: {cors_origins: [app.example.com]}
  error: "2: proxy.cors_origins: should be an origin"
- config: |
    routes:
      a:
        upstream: {model: x}
        rollout: {policy: cultural, percent: 100.5}
  error: "4: routes.a.rollout.percent: should be from 0 to 100"
- config: |
    routes:
      a:
        upstream: {model: x}
        rollout: {policy: cultural, percent: -1}
  error: "4: routes.a.rollout.percent: should be from 0 to 100"
- config: |
    routes:
      a:
        upstream: {model: x}
        rollout: {policy: cultural}
  error: "4: routes.a.rollout: `percent` is required"
