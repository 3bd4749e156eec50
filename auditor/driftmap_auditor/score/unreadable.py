"""Unreadable replies that fall on one side of a comparison, and so may bias its figure."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

from driftmap_auditor.model.probes import Answer, Probe

LEVEL = 0.01  # of naming a side by chance, over all of a suite's sides
MIN_POINTS = 10
_LOST = ("unreadable", "truncated", "tool_call")


def one_sided(answers: Sequence[Answer], sides: Callable[[Probe], Mapping[str, str]]) -> str | None:
    """A clause on the side that loses the most replies, if that is more than chance explains."""
    replied = [answer for answer in answers if answer.outcome != "error"]
    if not any(answer.outcome in _LOST for answer in replied):
        return None
    asked: dict[str, Counter[str]] = defaultdict(Counter)
    lost: dict[str, Counter[str]] = defaultdict(Counter)
    for answer in replied:
        for figure, side in sides(answer.probe).items():
            asked[figure][side] += 1
            lost[figure][side] += answer.outcome in _LOST
    tests, found = sum(map(len, asked.values())), []
    for figure, by_side in asked.items():
        total, all_lost = by_side.total(), lost[figure].total()
        for side, count in by_side.items():
            own = 100 * lost[figure][side] / count
            rest = 100 * (all_lost - lost[figure][side]) / (total - count) if total > count else own
            if own - rest < MIN_POINTS:
                continue
            from scipy.stats import hypergeom  # slow to import, and seldom needed

            chance = hypergeom.sf(lost[figure][side] - 1, total, all_lost, count)
            if chance * tests < LEVEL:
                said = (
                    f"{own:.0f}% of replies {side} could not be read, against {rest:.0f}% of the "
                    f"others, which may bias {figure}"
                )
                found.append((chance, said))
    return min(found)[1] if found else None
