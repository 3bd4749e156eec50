"""Builds alert messages. A message is the webhook's body; other channels use its fields."""

from datetime import datetime
from typing import Any
from urllib.parse import quote, urlencode

from driftmap_auditor.alerts.history import utc_timestamp
from driftmap_auditor.model.sentinel import SENTINEL
from driftmap_auditor.model.verdicts import ROLLOUT
from driftmap_core.clock import new_id, now
from driftmap_core.settings import Settings
from driftmap_core.store.tables.alerts import AlertEvent, AlertState, EventKind

Message = dict[str, Any]
STORE = "store"
"""The `suite` of the alert on a store that cannot be written."""

_KIND_TITLES = {"drift": "Drift", "breach": "Limit breached", "inconclusive": "Could not measure"}
_EVENT_PREFIXES: dict[str, str] = {
    EventKind.OPENED: "",
    EventKind.EXTENDED: "New finding. ",
    EventKind.AUDITED: "Audited. ",
    EventKind.REOPENED: "Open again. ",
    EventKind.ACKNOWLEDGED: "Acknowledged. ",
    EventKind.ACCEPTED: "Accepted. ",
    EventKind.RESOLVED: "Resolved. ",
}


def link(settings: Settings, route: str, alert_id: str) -> str:
    query = urlencode({"route": route, "alert": alert_id}, quote_via=quote)
    return f"{settings.dashboard.public_url}/drift?{query}"


def message_for(settings: Settings, event: AlertEvent, head: str | None) -> Message:
    alert = event.snapshot
    where = f"{event.route} ({alert['suite']})" if alert["suite"] else event.route
    title = f"{_KIND_TITLES[alert['kind']]} on {where}"
    if alert["suite"] == SENTINEL:
        title = f"The model changed on {event.route}"
    if alert["suite"] == ROLLOUT:
        halted = any(finding["details"]["halted"] for finding in alert["findings"])
        title = f"{'Rollout halted' if halted else 'Harmful rollout'} on {event.route}"
    return {
        "id": event.id,
        "type": f"alert.{event.kind}",
        "timestamp": utc_timestamp(event.at),
        "data": {
            **alert,
            "title": f"{_EVENT_PREFIXES[event.kind]}{title}",
            "reason": event.reason,
            "run": event.run_id,
            "url": link(settings, event.route, event.alert_id),
            "chain": head,
        },
    }


def sample_message(settings: Settings) -> Message:
    """Has the keys of a real one, and concerns no stored alert."""
    at, route = now(), next(iter(settings.routes))
    return {
        "id": new_id(at),
        "type": "alert.test",
        "timestamp": utc_timestamp(at),
        "data": {
            "id": new_id(at),
            "route": route,
            "state": AlertState.OPEN,
            "kind": "inconclusive",
            "cause": "unknown",
            "summary": "This is a test of driftmap's alerts. Nothing is wrong.",
            "findings": [],
            "openings": 1,
            "events": 1,
            "opened_at": utc_timestamp(at),
            "updated_at": utc_timestamp(at),
            "title": "Test alert",
            "reason": "Someone ran `driftmap alerts test`.",
            "url": settings.dashboard.public_url,
            **dict.fromkeys(("suite", "resolved_at", "accepted_until", "run", "chain")),
        },
    }


def store_message(
    settings: Settings, alert_id: str, opened_at: datetime, cause: str, *, resolved: bool = False
) -> Message:
    """On a store that cannot be written. It concerns no route, and no stored alert."""
    message = sample_message(settings)
    kind = EventKind.RESOLVED if resolved else EventKind.OPENED
    data = {
        "id": alert_id,
        "route": "driftmap",
        "suite": STORE,
        "state": AlertState.RESOLVED if resolved else AlertState.OPEN,
        "summary": f"No audit or check is being recorded, since the database fails: {cause}.",
        "events": 1 + resolved,
        "opened_at": utc_timestamp(opened_at),
        "resolved_at": message["timestamp"] if resolved else None,
        "title": f"{_EVENT_PREFIXES[kind]}The database cannot be written",
        "reason": "The database can be written again." if resolved else "Writes keep failing.",
    }
    return message | {"type": f"alert.{kind}", "data": message["data"] | data}


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"
