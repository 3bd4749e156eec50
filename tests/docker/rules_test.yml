rule_files: [../../docker/prometheus/rules.yml]
evaluation_interval: 15s
tests:
  - name: two workers report one open finding, which is then acknowledged
    interval: 1m
    input_series:
      - series: driftmap_alert{instance="a", route="bot", suite="ivs", kind="drift", state="open"}
        values: 1x5 stale
      - series: driftmap_alert{instance="b", route="bot", suite="ivs", kind="drift", state="open"}
        values: 1x5 stale
      - series: driftmap_alert{instance="a", route="bot", suite="ivs", kind="drift", state="acknowledged"}
        values: _x6 1x9
      - series: driftmap_alert{instance="a", route="bot", kind="inconclusive", state="open"}
        values: 1x5 stale
    alert_rule_test:
      - eval_time: 3m
        alertname: DriftmapFinding
        exp_alerts:
          - exp_labels: {severity: critical, route: bot, suite: ivs, kind: drift}
            exp_annotations: {summary: driftmap found drift on bot (ivs).}
      - eval_time: 3m
        alertname: DriftmapInconclusive
        exp_alerts:
          - exp_labels: {severity: warning, route: bot}
            exp_annotations: {summary: "An audit of bot could not measure, or did not take place."}
      - {eval_time: 10m, alertname: DriftmapFinding, exp_alerts: []}

  - name: one route's audits go stale
    interval: 1m
    input_series:
      - {series: 'driftmap_audit_stale_timestamp_seconds{route="bot"}', values: 600x90}
      - {series: 'driftmap_audit_stale_timestamp_seconds{route="fine"}', values: 86400x90}
    alert_rule_test:
      - {eval_time: 60m, alertname: DriftmapAuditStale, exp_alerts: []}
      - eval_time: 75m
        alertname: DriftmapAuditStale
        exp_alerts:
          - exp_labels: {severity: critical, route: bot}
            exp_annotations: {summary: Two scheduled audits of bot in a row gave no good result.}

  - name: one worker goes, the other loses its database, then goes too
    interval: 1m
    input_series:
      - {series: 'driftmap_worker_store_up{instance="a"}', values: 1x2 stale}
      - {series: 'driftmap_worker_store_up{instance="b"}', values: 1x10 0x10 stale}
    alert_rule_test:
      - {eval_time: 10m, alertname: DriftmapWorkerGone, exp_alerts: []}
      - {eval_time: 10m, alertname: DriftmapStoreDown, exp_alerts: []}
      - eval_time: 20m
        alertname: DriftmapStoreDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No driftmap worker can write to the database.}
      - eval_time: 30m
        alertname: DriftmapWorkerGone
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No driftmap worker answers, so nothing is audited and no alert is sent.

  - name: a store that is locked for a minute pages, and one slow write does not
    interval: 15s
    input_series:
      - {series: 'driftmap_worker_store_up{instance="a"}', values: 1 1 1 1 0 1 0 0 0 1 1 1 1}
    alert_rule_test:
      - {eval_time: 1m, alertname: DriftmapStoreDown, exp_alerts: []}
      - eval_time: 2m
        alertname: DriftmapStoreDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No driftmap worker can write to the database.}
      - {eval_time: 3m, alertname: DriftmapStoreDown, exp_alerts: []}

  - name: a receiver stays down and a proxy's config is broken
    interval: 1m
    input_series:
      - {series: 'driftmap_outbox_oldest_seconds{channel="webhook"}', values: 0+60x20}
      - {series: 'driftmap_worker_config_ok{job="worker"}', values: 1x20}
      - {series: 'driftmap_config_ok{job="proxy"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 10m, alertname: DriftmapOutboxStuck, exp_alerts: []}
      - eval_time: 17m
        alertname: DriftmapOutboxStuck
        exp_alerts:
          - exp_labels: {severity: warning, channel: webhook}
            exp_annotations: {summary: Alerts for the channel webhook have waited over 15 minutes.}
      - eval_time: 17m
        alertname: DriftmapConfigBroken
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A driftmap config or policy file is broken; the last good one is in force.

  - name: the sentinel stops measuring as its budget runs out
    interval: 1m
    input_series:
      - {series: 'driftmap_sentinel_stale_timestamp_seconds{route="bot"}', values: 600x40}
      - {series: 'driftmap_month_budget_used_ratio{route="bot"}', values: 0.8+0.01x20}
    alert_rule_test:
      - {eval_time: 20m, alertname: DriftmapSentinelStale, exp_alerts: []}
      - eval_time: 30m
        alertname: DriftmapSentinelStale
        exp_alerts:
          - exp_labels: {severity: warning, route: bot}
            exp_annotations: {summary: Three sentinel checks of bot in a row did not measure.}
      - {eval_time: 5m, alertname: DriftmapBudgetLow, exp_alerts: []}
      - eval_time: 15m
        alertname: DriftmapBudgetLow
        exp_alerts:
          - exp_labels: {severity: warning, route: bot}
            exp_annotations: {summary: bot has spent over 90% of this month's budget.}
