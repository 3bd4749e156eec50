"""The items that account for most of a shift."""

from collections import defaultdict
from typing import Any

import numpy as np

from driftmap_auditor.compare.statistics.design import Design, Series
from driftmap_auditor.compare.statistics.estimates import Counts
from driftmap_auditor.compare.statistics.significance import TestStatistic

MAX_ITEMS = 3


def moved_items(
    design: Design, series: Series, statistic: TestStatistic, before: Counts, after: Counts
) -> list[dict[str, Any]]:
    """Each has its part of the shift, its cell that moved most, and the kind of reply there that
    became rarer (`before`) and commoner (`after`): a class or, for a number, its mean."""
    estimator = series.estimator
    groups = estimator.group[estimator.cells_of(series.measures)]
    then, now = before[series.cells], after[series.cells]
    shared = (then @ estimator.counted > 0) & (now @ estimator.counted > 0)
    cells, groups = series.cells[shared], groups[shared]
    then, now = (side[shared] / (side[shared] @ estimator.counted)[:, None] for side in (then, now))
    slopes = statistic.estimate.slopes[estimator.rows[series.measure]]
    along = np.tensordot(np.array(statistic.shift) / statistic.size, slopes, 1)[groups]
    effects = along @ estimator.scores.T / np.bincount(groups)[groups, None]
    parts = ((now - then) * effects).sum(1)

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
