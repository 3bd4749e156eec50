"""The table of routes with which a report on several opens."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from driftmap_auditor.present.report.summary import Headline, PeriodSummary

_STANDINGS = {"bad": "Problem", "unsure": "Look closer", "good": "Clear"}  # the worst first


class RouteSummary(NamedTuple):
    name: str
    anchor: str
    """The start of each id in its part of the page."""
    period: PeriodSummary

    @property
    def standing(self) -> str:
        return _STANDINGS[self.period.headline.tone]


def worst_first(routes: Sequence[RouteSummary]) -> list[RouteSummary]:
    return sorted(routes, key=lambda route: list(_STANDINGS).index(route.period.headline.tone))


def overview_headline(routes: Sequence[RouteSummary]) -> Headline:
    """Takes the routes with the worst first."""
    worst = routes[0].period
    if worst.faults or len(routes) == 1:
        return worst.headline
    counts = Counter(route.period.headline.tone for route in routes)
    if counts["good"] == len(routes):
        return Headline("good", f"No drift or breach was found on any of the {len(routes)} routes.")
    clauses = [
        f"{counts[tone]} {one if counts[tone] == 1 else several}"
        for tone, one, several in (
            ("bad", "has a problem", "have a problem"),
            ("unsure", "needs a closer look", "need a closer look"),
            ("good", "is clear", "are clear"),
        )
        if counts[tone]
    ]
    listed = " and ".join(filter(None, [", ".join(clauses[:-1]), clauses[-1]]))
    return Headline(worst.headline.tone, f"Of {len(routes)} routes, {listed}.")
