"""An alert's state follows from its findings, and the kind of an event from how they changed."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from driftmap_auditor.alerts.history import utc_timestamp
from driftmap_auditor.model.findings import Finding, series_id
from driftmap_auditor.model.sentinel import SENTINEL
from driftmap_core.store.tables.alerts import AlertState, EventKind

AlertFinding = dict[str, Any]
"""A finding as an alert holds it; see `Alert.findings`."""

KINDS = ("drift", "breach", "inconclusive")
STATES = (AlertState.OPEN, AlertState.ACKNOWLEDGED, AlertState.ACCEPTED)


def alert_finding(finding: Finding, at: datetime, run_id: str | None) -> AlertFinding:
    """In the form in which it comes back from the store."""
    plain: AlertFinding = json.loads(json.dumps(asdict(finding)))
    new = {"since": utc_timestamp(at), "run": run_id, "acknowledged": False, "accepted_until": None}
    return plain | new


def is_sentinel_change(finding: AlertFinding) -> bool:
    return bool(finding["suite"] == SENTINEL)


def identity(finding: AlertFinding) -> tuple[str, str | None]:
    return finding["kind"], series_id(finding) or finding["country"]


def state_of(findings: Sequence[AlertFinding]) -> AlertState:
    return min(map(_state, findings), key=STATES.index, default=AlertState.RESOLVED)


def _state(finding: AlertFinding) -> AlertState:
    if finding["accepted_until"]:
        return AlertState.ACCEPTED
    return AlertState.ACKNOWLEDGED if finding["acknowledged"] else AlertState.OPEN


def by_priority(findings: Sequence[AlertFinding]) -> list[AlertFinding]:
    """Sorts by state (open first), then by severity of kind, then newest first. A change that the
    sentinel found comes before the findings that joined it."""
    newest = sorted(findings, key=lambda finding: finding["since"], reverse=True)
    return sorted(
        newest,
        key=lambda f: (STATES.index(_state(f)), not is_sentinel_change(f), KINDS.index(f["kind"])),
    )


def summarise(findings: Sequence[AlertFinding]) -> str:
    first, others = findings[0]["summary"], len(findings) - 1
    return f"{first} And {others} more finding{'s' * (others > 1)}." if others else str(first)


def event_kind(before: Sequence[AlertFinding], after: Sequence[AlertFinding]) -> EventKind:
    was, state = state_of(before), state_of(after)
    if state == was:
        if _open_identities(after) - _open_identities(before):
            return EventKind.EXTENDED
        audited = state == AlertState.OPEN and _is_audited(after) and not _is_audited(before)
        return EventKind.AUDITED if audited else EventKind.UPDATED
    if state == AlertState.OPEN:
        return EventKind.REOPENED if before else EventKind.OPENED
    return EventKind(state)


def _is_audited(findings: Sequence[AlertFinding]) -> bool:
    return any("audit" in finding["details"] for finding in filter(is_sentinel_change, findings))


def _open_identities(findings: Sequence[AlertFinding]) -> set[tuple[str, str | None]]:
    return {identity(finding) for finding in findings if _state(finding) == AlertState.OPEN}
