"""Alerts: one for each route and suite, from its first finding until the last has gone."""

from driftmap_auditor.alerts.decisions import accept_breach, acknowledge
from driftmap_auditor.alerts.history import events_of, find_alert, list_alerts, snapshot
from driftmap_auditor.alerts.lifecycle import (
    clear,
    could_not_audit,
    end_acceptances,
    retire,
    update,
)
from driftmap_auditor.alerts.messages import link
from driftmap_auditor.alerts.outbox import deliver
from driftmap_auditor.alerts.sentinel import (
    sentinel_change,
    unaudited_change_since,
    update_from_check,
)

__all__ = [
    "accept_breach",
    "acknowledge",
    "clear",
    "could_not_audit",
    "deliver",
    "end_acceptances",
    "events_of",
    "find_alert",
    "link",
    "list_alerts",
    "retire",
    "sentinel_change",
    "snapshot",
    "unaudited_change_since",
    "update",
    "update_from_check",
]
