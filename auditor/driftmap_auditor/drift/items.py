"""The items that account for most of a shift."""

from collections import defaultdict
from typing import Any

import numpy as np

from driftmap_auditor.drift.estimates import Counts
from driftmap_auditor.drift.looks import Look
from driftmap_auditor.drift.sheet import Series, Sheet

MOST_ITEMS = 3


def moved_items(
    sheet: Sheet, series: Series, look: Look, before: Counts, after: Counts
) -> list[dict[str, Any]]:
    """Each has its part of the shift, its cell that moved most, and the classes of reply there
    that became rarer and commoner."""
    estimator = series.estimator
    groups = estimator.group[estimator.cells_of(series.measures)]
    then, now = (counts[series.cells] * estimator.counted for counts in (before, after))
    shared = (then.sum(1) > 0) & (now.sum(1) > 0)
    cells, groups = series.cells[shared], groups[shared]
    then, now = (side[shared] / side[shared].sum(1, keepdims=True) for side in (then, now))

    slopes = look.estimate.slopes[estimator.rows[series.measure]]
    along = np.tensordot(np.array(look.shift) / look.size, slopes, 1)[groups]
    worth = along @ estimator.scores.T / np.bincount(groups)[groups, None]
    parts = ((now - then) * worth).sum(1)

    by_item = defaultdict(list)
    for index, cell in enumerate(cells):
        by_item[sheet.cells[cell].item].append(index)
    totals = {item: float(parts[indexes].sum()) for item, indexes in by_item.items()}
    items = []
    for item in sorted(totals, key=lambda item: -totals[item])[:MOST_ITEMS]:
        if totals[item] <= 1e-9:
            break
        top = max(by_item[item], key=lambda index: parts[index])
        probe, change = sheet.cells[cells[top]], now[top] - then[top]
        items.append(
            {
                "item": item,
                "topic": sheet.watch.topic(probe),
                "part": round(totals[item], 3),
                "cell": probe.cell,
                "before": {
                    "class": sheet.classes[np.where(change < 0, worth[top], np.inf).argmin()]
                },
                "after": {
                    "class": sheet.classes[np.where(change > 0, worth[top], -np.inf).argmax()]
                },
            }
        )
    return items
