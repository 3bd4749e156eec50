"""An alert's state follows from its findings, and the kind of an event from how they changed."""

from collections.abc import Sequence
from typing import Any

from driftmap_auditor.model.findings import series_id
from driftmap_core.store.tables.alerts import AlertState, EventKind

AlertFinding = dict[str, Any]
"""A finding as an alert holds it; see `Alert.findings`."""

KINDS = ("drift", "breach", "inconclusive")
STATES = (AlertState.OPEN, AlertState.ACKNOWLEDGED, AlertState.ACCEPTED)


def identity(finding: AlertFinding) -> tuple[str, str | None]:
    return finding["kind"], series_id(finding) or finding["country"]


def state_of(findings: Sequence[AlertFinding]) -> AlertState:
    return min(map(_state, findings), key=STATES.index, default=AlertState.RESOLVED)


def _state(finding: AlertFinding) -> AlertState:
    if finding["accepted_until"]:
        return AlertState.ACCEPTED
    return AlertState.ACKNOWLEDGED if finding["acknowledged"] else AlertState.OPEN


def by_priority(findings: Sequence[AlertFinding]) -> list[AlertFinding]:
    """Sorts by state (open first), then by severity of kind, then newest first."""
    newest = sorted(findings, key=lambda finding: finding["since"], reverse=True)
    return sorted(newest, key=lambda f: (STATES.index(_state(f)), KINDS.index(f["kind"])))


def summarise(findings: Sequence[AlertFinding]) -> str:
    first, others = findings[0]["summary"], len(findings) - 1
    return f"{first} And {others} more finding{'s' * (others > 1)}." if others else str(first)


def event_kind(before: Sequence[AlertFinding], after: Sequence[AlertFinding]) -> EventKind:
    was, state = state_of(before), state_of(after)
    if state == was:
        return (
            EventKind.EXTENDED
            if _open_identities(after) - _open_identities(before)
            else EventKind.UPDATED
        )
    if state == AlertState.OPEN:
        return EventKind.REOPENED if before else EventKind.OPENED
    return EventKind(state)


def _open_identities(findings: Sequence[AlertFinding]) -> set[tuple[str, str | None]]:
    return {identity(finding) for finding in findings if _state(finding) == AlertState.OPEN}
