"""PagerDuty's Events API v2."""

import json
from typing import Any

from driftmap_auditor.alerts.channels.failure import Failure
from driftmap_auditor.alerts.channels.post import post
from driftmap_auditor.alerts.messages import Message, shorten
from driftmap_core.settings.alerts import Channel
from driftmap_core.store.tables.alerts import AlertState

MAX_SUMMARY = 1024  # characters
MAX_FINDINGS = 50  # with the above, well within an event's 512 KB
_ACTIONS = {
    AlertState.ACKNOWLEDGED: "acknowledge",
    AlertState.ACCEPTED: "resolve",
    AlertState.RESOLVED: "resolve",
}
_SEVERITIES = {"drift": "error", "breach": "error", "inconclusive": "warning"}


def send(channel: Channel, message: Message) -> Failure | None:
    for event in _events(message["type"], message["data"]):
        body = json.dumps({"routing_key": channel.pagerduty, **event}).encode()
        if failure := post(channel.events_url, body):
            return failure
    return None


def _events(type_: str, alert: dict[str, Any]) -> list[dict[str, Any]]:
    """A trigger on an acknowledged incident pages nobody, so each opening is a new incident."""

    def event(action: str, opening: int = alert["openings"]) -> dict[str, Any]:
        return {"event_action": action, "dedup_key": f"driftmap-{alert['id']}-{opening}"}

    if alert["state"] != AlertState.OPEN:
        return [event(_ACTIONS[alert["state"]])]
    trigger = event("trigger") | _description(alert)
    if type_ == "alert.reopened" and alert["openings"] > 1:
        return [trigger, event("resolve", alert["openings"] - 1)]
    return [trigger, event("resolve")] if type_ == "alert.test" else [trigger]


def _description(alert: dict[str, Any]) -> dict[str, Any]:
    findings = [shorten(f["summary"], MAX_SUMMARY) for f in alert["findings"][:MAX_FINDINGS]]
    return {
        "client": "driftmap",
        "links": [{"href": alert["url"], "text": "Open in driftmap"}],
        "payload": {
            "summary": shorten(f"{alert['title']}: {alert['summary']}", MAX_SUMMARY),
            "source": alert["route"],
            "severity": _SEVERITIES[alert["kind"]],
            "component": alert["suite"] or "audit",
            "class": alert["kind"],
            "custom_details": {"cause": alert["cause"], "findings": findings},
        },
    }
