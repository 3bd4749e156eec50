"""An alert's state follows from its findings, and the kind of an event from how they changed."""

from collections.abc import Sequence
from typing import Any

from driftmap_auditor.model.findings import series_id

Held = dict[str, Any]
"""A finding as an alert holds it; see `Alert.findings`."""

KINDS = ("drift", "breach", "inconclusive")
STATES = ("open", "acknowledged", "accepted")


def identity(finding: Held) -> tuple[str, str | None]:
    return finding["kind"], series_id(finding) or finding["country"]


def state_of(findings: Sequence[Held]) -> str:
    return min(map(_state, findings), key=STATES.index, default="resolved")


def _state(finding: Held) -> str:
    if finding["accepted_until"]:
        return "accepted"
    return "acknowledged" if finding["acknowledged"] else "open"


def most_pressing_first(findings: Sequence[Held]) -> list[Held]:
    """What nobody has dealt with, then the graver kind, then the newer."""
    newest = sorted(findings, key=lambda finding: finding["since"], reverse=True)
    return sorted(newest, key=lambda f: (STATES.index(_state(f)), KINDS.index(f["kind"])))


def summarise(findings: Sequence[Held]) -> str:
    first, others = findings[0]["summary"], len(findings) - 1
    return f"{first} And {others} more finding{'s' * (others > 1)}." if others else str(first)


def event_kind(before: Sequence[Held], after: Sequence[Held]) -> str:
    """`updated` is the one kind that no channel hears of."""
    was, state = state_of(before), state_of(after)
    if state == was:
        return "extended" if _unattended(after) - _unattended(before) else "updated"
    if state == "open":
        return "reopened" if before else "opened"
    return state


def _unattended(findings: Sequence[Held]) -> set[tuple[str, str | None]]:
    return {identity(finding) for finding in findings if _state(finding) == "open"}
