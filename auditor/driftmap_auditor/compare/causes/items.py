"""The items that account for most of a shift."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftmap_auditor.compare.statistics.design import Design, Series
from driftmap_auditor.compare.statistics.estimates import Counts, Floats
from driftmap_auditor.compare.statistics.significance import TestStatistic

MAX_ITEMS = 3
MAIN_SHARE = 0.8
"""Of a shift, from a country that has at most about half of the cells."""
MIN_COUNTRY_ITEMS = 4  # with fewer, the items may have moved and not the country


class _Parts(NamedTuple):
    """A row for each cell that both sides answered."""

    cells: NDArray[np.intp]
    then: Floats
    now: Floats
    effects: Floats
    """What each class of reply adds to the shift."""
    parts: Floats


def _parts(series: Series, statistic: TestStatistic, before: Counts, after: Counts) -> _Parts:
    estimator = series.estimator
    groups = estimator.group[estimator.cells_of(series.measures)]
    then, now = before[series.cells], after[series.cells]
    shared = (then @ estimator.counted > 0) & (now @ estimator.counted > 0)
    cells, groups = series.cells[shared], groups[shared]
    then, now = (side[shared] / (side[shared] @ estimator.counted)[:, None] for side in (then, now))
    slopes = statistic.estimate.slopes[estimator.rows[series.measure]]
    along = np.tensordot(np.array(statistic.shift) / statistic.size, slopes, 1)[groups]
    effects = along @ estimator.scores.T / np.bincount(groups)[groups, None]
    return _Parts(cells, then, now, effects, ((now - then) * effects).sum(1))


def main_country(
    design: Design, series: Series, statistic: TestStatistic, before: Counts, after: Counts
) -> str | None:
    """The country whose probes account for nearly all of a shift, where the series has others."""
    cells, *_, parts = _parts(series, statistic, before, after)
    probes = [design.cells[cell] for cell in cells]
    for country in sorted({probe.country for probe in probes if probe.country}):
        own = np.array([probe.country == country for probe in probes])
        items = {probes[index].item for index in np.flatnonzero(own & (parts > 0))}
        is_main = own.mean() <= 0.55 and parts[own].sum() >= MAIN_SHARE * parts.sum() > 0
        if is_main and len(items) >= MIN_COUNTRY_ITEMS:
            return str(country)
    return None


def moved_items(
    design: Design, series: Series, statistic: TestStatistic, before: Counts, after: Counts
) -> list[dict[str, Any]]:
    """Each has its part of the shift, its cell that moved most, and the kind of reply there that
    became rarer (`before`) and commoner (`after`): a class or, for a number, its mean."""
    estimator = series.estimator
    cells, then, now, effects, parts = _parts(series, statistic, before, after)

    def sides(index: int) -> list[dict[str, Any]]:
        if estimator.family.number:
            means = (float(side[index] @ estimator.scores[:, 0]) for side in (then, now))
            return [{"class": f"{mean:.4g}", "mean": round(mean, 3)} for mean in means]
        change = (now[index] - then[index]) * estimator.counted
        rarer = np.where(change < 0, effects[index], np.inf).argmin()
        commoner = np.where(change > 0, effects[index], -np.inf).argmax()
        return [{"class": design.classes[column]} for column in (rarer, commoner)]

    by_item = defaultdict(list)
    for index, cell in enumerate(cells):
        by_item[design.cells[cell].item].append(index)
    totals = {item: float(parts[indexes].sum()) for item, indexes in by_item.items()}
    items = []
    for item in sorted(totals, key=lambda item: -totals[item])[:MAX_ITEMS]:
        if totals[item] <= 1e-9:
            break
        top = max(by_item[item], key=lambda index: parts[index])
        probe = design.cells[cells[top]]
        items.append(
            {
                "item": item,
                "topic": design.watch.topic(probe),
                "part": round(totals[item], 3),
                "cell": probe.cell,
                **dict(zip(("before", "after"), sides(top), strict=True)),
            }
        )
    return items
