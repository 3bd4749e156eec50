"""Which of a suite's suspects are one change, so that it is confirmed and reported once."""

from collections.abc import Mapping

from driftmap_auditor.compare.statistics.baseline_state import OpenFinding
from driftmap_auditor.compare.statistics.design import Series
from driftmap_auditor.compare.statistics.significance import TestStatistic

CLEAR_LEVEL = 0.002
"""Chance alone seldom takes several of a suite's measures below this p-value in one run."""
MANY = 3

Screens = Mapping[Series, TestStatistic | None]


def changed_countries(screens: Screens, open_findings: Mapping[str, OpenFinding]) -> frozenset[str]:
    """Those whose own measure has moved, unless most have. What happens to their users would
    otherwise show in every other measure too."""
    countries = {series: screen for series, screen in screens.items() if series.measure.by_country}
    changed = [
        series
        for series, screen in countries.items()
        if series.id in open_findings or (screen and screen.p < CLEAR_LEVEL)
    ]
    few = 2 * len(changed) <= len(countries)
    return frozenset(str(series.measure.country) for series in changed if few)


def lead_of(suspects: Mapping[Series, TestStatistic]) -> Series | None:
    """Where many have clearly moved, the one that is confirmed for all."""
    if sum(screen.p < CLEAR_LEVEL for screen in suspects.values()) < MANY:
        return None
    return min(suspects, key=lambda s: (suspects[s].page_p, -suspects[s].size / s.min_size))
