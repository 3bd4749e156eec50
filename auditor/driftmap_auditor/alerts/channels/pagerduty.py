"""PagerDuty's Events API v2."""

import json
import re
from typing import Any

from driftmap_auditor.alerts.channels.failure import Failure
from driftmap_auditor.alerts.channels.post import post
from driftmap_auditor.alerts.messages import STORE, Message, shorten
from driftmap_core.settings.alerts import Channel
from driftmap_core.store.tables.alerts import AlertState

MAX_SUMMARY = 1024  # characters
MAX_FINDINGS = 50  # with the above, well within an event's 512 KB
MAX_REASON = 200  # characters of PagerDuty's answer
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
            return _with_reason(failure, str(channel.pagerduty))
    return None


def _with_reason(failure: Failure, routing_key: str) -> Failure:
    """PagerDuty answers a wrong key with 400, as it does a bad event; such an alert must wait."""
    if not failure.refused:
        return failure
    if re.search(r"(?i)routing.key", failure.said):
        return Failure("PagerDuty rejects the routing key; use an Events API v2 integration key")
    said = " ".join(re.findall(r"[!-~]+", failure.said.replace(routing_key, "***")))
    return Failure(f"{failure.cause}: {shorten(said, MAX_REASON)}", refused=True)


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
            "severity": "critical" if alert["suite"] == STORE else _SEVERITIES[alert["kind"]],
            "component": alert["suite"] or "audit",
            "class": alert["kind"],
            "custom_details": {"cause": alert["cause"], "findings": findings},
        },
    }
