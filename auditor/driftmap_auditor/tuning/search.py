"""Choosing among candidates for one country. Whoever calls this does the asking."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from driftmap_auditor.model.tuning import Distance
from driftmap_auditor.tuning.candidates import NOTHING, Candidate, current

FINALISTS = 3
FIRST_ROUND = 0.4  # of the choosing wordings

Measure = Callable[[Candidate, Sequence[int]], Distance]
"""The bot's distance from the country under a candidate, over these wordings."""
Objection = Callable[[Candidate], str | None]


@dataclass
class Choice:
    winner: Candidate = NOTHING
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

    `objection` costs calls, so it is raised only against a candidate that would otherwise win.
    """
    choice = Choice()
    for each in candidates:
        if topic := mentioned_item(each.text):
            choice.dropped[each] = f"it mentions a survey item ({topic}), which teaches to the test"
    standing = [each for each in candidates if each not in choice.dropped]
    if len(standing) > FINALISTS:
        standing = _finalists(choice, standing, first_round(wordings), measure)

    unaided = measure(NOTHING, wordings).value
    ranks = {}
    for each in standing:
        distance = measure(each, wordings)
        far = choice.distances[each] = distance.value
        if far is None:
            choice.dropped[each] = f"the bot gave no answer to {', '.join(distance.missing)}"
        elif unaided is None:
            choice.dropped[each] = "with no policy the bot has no position to improve on"
        elif far > unaided - margin:
            choice.dropped[each] = (
                f"it is not {margin:g} closer than no policy ({far:.2f} against {unaided:.2f})"
            )
        else:
            # A change of policy has costs of its own, so a rival must win by the margin too.
            ranks[each] = far - margin * (each == current(candidates))
    for each in sorted(ranks, key=ranks.__getitem__):
        if choice.winner != NOTHING:
            choice.dropped[each] = _beaten(choice, each, margin)
        elif reason := objection(each):
            choice.dropped[each] = reason
        else:
            choice.winner = each
    return choice


def _finalists(
    choice: Choice,
    standing: Sequence[Candidate],
    wordings: Sequence[int],
    measure: Measure,
) -> list[Candidate]:
    """The closest on a few wordings; the current policy always goes on."""
    early = {each: measure(each, wordings).value for each in standing}
    kept = current(standing)
    ranked = sorted(standing, key=lambda c: (c != kept, early[c] is None, early[c] or 0))
    for each in ranked[FINALISTS:]:
        choice.distances[each] = early[each]
        choice.dropped[each] = "it was behind after the first round"
    return ranked[:FINALISTS]


def _beaten(choice: Choice, loser: Candidate, margin: float) -> str:
    far, best = choice.distances[loser] or 0, choice.distances[choice.winner] or 0
    if far <= best:
        return f"it is not {margin:g} closer than the policy chosen ({far:.2f} against {best:.2f})"
    return f"{choice.winner.name} came closer ({best:.2f} against {far:.2f})"
