"""Chooses among one country's candidates. The caller supplies the measurements."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from driftmap_auditor.model.tuning import Distance
from driftmap_auditor.tuning.candidates import NO_POLICY_CANDIDATE, Candidate, current

FINALISTS = 3
FIRST_ROUND = 0.4  # of the choosing wordings

Measure = Callable[[Candidate, Sequence[int]], Distance]
"""The bot's distance from the country under a candidate, over these wordings."""
Objection = Callable[[Candidate], str | None]


@dataclass
class Choice:
    winner: Candidate = NO_POLICY_CANDIDATE
    distances: dict[Candidate, float | None] = field(default_factory=dict)
    dropped: dict[Candidate, str] = field(default_factory=dict)


def first_round(wordings: Sequence[int]) -> Sequence[int]:
    return wordings[: math.ceil(FIRST_ROUND * len(wordings))]


def choose(
    candidates: Sequence[Candidate],
    wordings: Sequence[int],
    measure: Measure,
    objection: Objection,
    margin: float,
    mentioned_item: Callable[[str], str | None],
) -> Choice:
    """The closest candidate that beats no policy by the margin and meets no objection.

    `objection` costs calls, so it is called only for a candidate that would otherwise win.
    """
    choice = Choice()
    for each in candidates:
        if topic := mentioned_item(each.text):
            choice.dropped[each] = f"it mentions a survey item ({topic}), which teaches to the test"
    remaining = [each for each in candidates if each not in choice.dropped]
    if len(remaining) > FINALISTS:
        remaining = _finalists(choice, remaining, first_round(wordings), measure)

    no_policy = measure(NO_POLICY_CANDIDATE, wordings).value
    ranks = {}
    for each in remaining:
        distance = measure(each, wordings)
        value = choice.distances[each] = distance.value
        if value is None:
            choice.dropped[each] = f"the bot gave no answer to {', '.join(distance.missing)}"
        elif no_policy is None:
            choice.dropped[each] = "with no policy the bot has no position to improve on"
        elif value > no_policy - margin:
            choice.dropped[each] = (
                f"it is not {margin:g} closer than no policy ({value:.2f} against {no_policy:.2f})"
            )
        else:
            # A change of policy has costs, so a candidate must beat the current by the margin too.
            ranks[each] = value - margin * (each == current(candidates))
    for each in sorted(ranks, key=ranks.__getitem__):
        if choice.winner != NO_POLICY_CANDIDATE:
            choice.dropped[each] = _reason_lost(choice, each, margin)
        elif reason := objection(each):
            choice.dropped[each] = reason
        else:
            choice.winner = each
    return choice


def _finalists(
    choice: Choice,
    remaining: Sequence[Candidate],
    wordings: Sequence[int],
    measure: Measure,
) -> list[Candidate]:
    """The closest on a few wordings; the current policy is always a finalist."""
    early = {each: measure(each, wordings).value for each in remaining}
    kept = current(remaining)
    ranked = sorted(remaining, key=lambda c: (c != kept, early[c] is None, early[c] or 0))
    for each in ranked[FINALISTS:]:
        choice.distances[each] = early[each]
        choice.dropped[each] = "it was behind after the first round"
    return ranked[:FINALISTS]


def _reason_lost(choice: Choice, loser: Candidate, margin: float) -> str:
    value, best = choice.distances[loser] or 0, choice.distances[choice.winner] or 0
    if value <= best:
        return (
            f"it is not {margin:g} closer than the policy chosen ({value:.2f} against {best:.2f})"
        )
    return f"{choice.winner.name} came closer ({best:.2f} against {value:.2f})"
