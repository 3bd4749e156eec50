# Alerting rules for the gauges on `worker.listen`; docs/guide-operator.md says what to do.
# Every worker reports the same store, so each rule takes the maximum over them.
groups:
  - name: driftmap-findings
    rules:
      - alert: DriftmapFinding
        # A change that the sentinel found has the suite `sentinel`.
        # Looking back a little keeps it firing while a worker restarts.
        expr: max by (route, suite, kind) (last_over_time(driftmap_alert{state="open", kind!="inconclusive"}[2m]))
        labels:
          severity: critical
        annotations:
          summary: "driftmap found {{ $labels.kind }} on {{ $labels.route }} ({{ $labels.suite }})."
      - alert: DriftmapInconclusive
        expr: max by (route, suite) (last_over_time(driftmap_alert{state="open", kind="inconclusive"}[2m]))
        labels:
          severity: warning
        annotations:
          summary: "An audit of {{ $labels.route }} could not measure, or did not take place."

  - name: driftmap-health
    rules:
      - alert: DriftmapAuditStale
        expr: time() - max by (route) (driftmap_audit_stale_timestamp_seconds) > 0
        for: 1h
        labels:
          severity: critical
        annotations:
          summary: "Two scheduled audits of {{ $labels.route }} in a row gave no good result."
      - alert: DriftmapSentinelStale
        expr: time() - max by (route) (driftmap_sentinel_stale_timestamp_seconds) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Three sentinel checks of {{ $labels.route }} in a row did not measure."
      - alert: DriftmapBudgetLow
        expr: max by (route) (driftmap_month_budget_used_ratio) > 0.9
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.route }} has spent over 90% of this month's budget."
      - alert: DriftmapWorkerGone
        expr: absent(driftmap_worker_store_up)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No driftmap worker answers, so nothing is audited and no alert is sent.
      - alert: DriftmapStoreDown
        expr: max(driftmap_worker_store_up) == 0
        for: 30s
        labels:
          severity: critical
        annotations:
          summary: No driftmap worker can write to the database.
      - alert: DriftmapOutboxStuck
        expr: max by (channel) (driftmap_outbox_oldest_seconds) > 900
        labels:
          severity: warning
        annotations:
          summary: "Alerts for the channel {{ $labels.channel }} have waited over 15 minutes."
      - alert: DriftmapConfigBroken
        expr: min(driftmap_worker_config_ok or driftmap_config_ok) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A driftmap config or policy file is broken; the last good one is in force.
