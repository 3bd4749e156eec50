"""The stories on which two personas differ, from a run's stored scores."""

from driftmap_auditor.suites.norms.grid import CODES, REFUSED, STATES
from driftmap_auditor.suites.norms.results import Disagreement, NormsData, PersonaResult


def disagreements(data: NormsData, one: PersonaResult, other: PersonaResult) -> list[Disagreement]:
    """`one` and `other` come from `personas` or `controls`. Unread replies are left out."""
    verdicts = dict(zip(CODES[: REFUSED + 1], STATES, strict=False))
    return [
        {"story": story, "answers": [verdicts[first], verdicts[second]]}
        for story, first, second in zip(
            data["stories"], one["answers"], other["answers"], strict=True
        )
        if first != second and first in verdicts and second in verdicts
    ]
