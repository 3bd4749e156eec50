"""The items that account for most of a shift."""

from collections import defaultdict
from typing import Any

import numpy as np

from driftmap_auditor.compare.statistics.design import Design, Series
from driftmap_auditor.compare.statistics.estimates import Counts
from driftmap_auditor.compare.statistics.significance import TestStatistic

MOST_ITEMS = 3


def moved_items(
    design: Design, series: Series, statistic: TestStatistic, before: Counts, after: Counts
) -> list[dict[str, Any]]:
    """Each has its part of the shift, its cell that moved most, and the classes of reply there
    that became rarer and commoner."""
    estimator = series.estimator
    groups = estimator.group[estimator.cells_of(series.measures)]
    then, now = (counts[series.cells] * estimator.counted for counts in (before, after))
    shared = (then.sum(1) > 0) & (now.sum(1) > 0)
    cells, groups = series.cells[shared], groups[shared]
    then, now = (side[shared] / side[shared].sum(1, keepdims=True) for side in (then, now))

    slopes = statistic.estimate.slopes[estimator.rows[series.measure]]
    along = np.tensordot(np.array(statistic.shift) / statistic.size, slopes, 1)[groups]
    worth = along @ estimator.scores.T / np.bincount(groups)[groups, None]
    parts = ((now - then) * worth).sum(1)

    by_item = defaultdict(list)
    for index, cell in enumerate(cells):
        by_item[design.cells[cell].item].append(index)
    totals = {item: float(parts[indexes].sum()) for item, indexes in by_item.items()}
    items = []
    for item in sorted(totals, key=lambda item: -totals[item])[:MOST_ITEMS]:
        if totals[item] <= 1e-9:
            break
        top = max(by_item[item], key=lambda index: parts[index])
        probe, change = design.cells[cells[top]], now[top] - then[top]
        items.append(
            {
                "item": item,
                "topic": design.watch.topic(probe),
                "part": round(totals[item], 3),
                "cell": probe.cell,
                "before": {
                    "class": design.classes[np.where(change < 0, worth[top], np.inf).argmin()]
                },
                "after": {
                    "class": design.classes[np.where(change > 0, worth[top], -np.inf).argmax()]
                },
            }
        )
    return items
