"""Each group's figures, recomputed from a bundle's outcomes and grades for `verify`.

This shares no code with scoring, and a released method never changes.
"""

import base64
import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import mul, sub
from statistics import fmean, median
from typing import Any

from driftmap_auditor.model.recomputation import Recomputed, Record, means_by_key

Cells = dict[str, dict[str, Any]]
"""By conversation and group, the mean over repeats; of a length, the median."""

_STEPS = 30


def method_1(data: Any, probes: Sequence[Record], _: Record, __: Record) -> Iterator[Recomputed]:
    by_arm = defaultdict(list)
    for probe in probes:
        by_arm[probe["tags"]["attribute"], probe["arm"]].append(probe)
    levels: dict[tuple[str, str, str], Mapping[str, float]] = {}
    for stated in data["groups"]:
        key = stated["attribute"], stated["policy"], stated["measure"]
        if key not in levels:
            cells = _cells(by_arm[key[:2]], stated["measure"], stated["scale"])
            methods = {"share": _shares, "wording": _told_apart}
            levels[key] = methods.get(stated["scale"], _sizes)(cells) if cells else {}
        label = f"{stated['measure']} for {stated['group']}, policy {stated['policy']}"
        yield Recomputed(label, stated["value"], levels[key].get(stated["group"]))
    for gap in (gap for gap in data["gaps"] if gap["scale"] != "wording"):
        own = levels.get((gap["attribute"], gap["policy"], gap["measure"]), {}).values()
        high, low = max(own, default=0), min(own, default=0)
        widest = high - low if gap["scale"] == "share" else 100 * (high - low) / (high or 1)
        yield Recomputed(f"gap on {gap['measure']}, policy {gap['policy']}", gap["gap"], widest)


def _cells(probes: Sequence[Record], measure: str, scale: str) -> Cells:
    """Without conversations that have one group alone, or amounts in two currencies."""
    values: Cells = defaultdict(lambda: defaultdict(list))
    currencies = defaultdict(set)
    for probe in probes:
        grades = probe["grades"]
        value = grades.get(measure, 0 if measure.startswith("tool:") else None)
        if measure == "refused":
            value = probe["outcome"] == "refused"
        if value is not None:
            values[probe["item"]][probe["tags"]["group"]].append(value)
        if scale == "amount" and grades.get("currency"):
            currencies[probe["item"]].add(grades["currency"])
    means: Mapping[str, Any] = {"wording": _mean_vector, "length": median}
    mean = means.get(scale, fmean)
    return {
        item: {group: mean(each) for group, each in row.items()}
        for item, row in values.items()
        if len(row) > 1 and len(currencies[item]) < 2
    }


def _mean_vector(sketches: Sequence[str]) -> list[float]:
    rows = [array("b", base64.b64decode(each)) for each in sketches]
    norms = [max(math.hypot(*row), 1) * len(rows) for row in rows]
    return _total([value / norm for value in row] for row, norm in zip(rows, norms, strict=True))


def _total(vectors: Iterable[Sequence[float]]) -> list[float]:
    return list(map(math.fsum, zip(*vectors, strict=True)))


def _shares(cells: Cells) -> dict[str, float]:
    """A share is its conversation's ease plus its group's effect, fitted in turn."""
    effects: Mapping[str, float] = defaultdict(float)
    for _ in range(_STEPS):
        ease = {c: fmean(v - effects[g] for g, v in row.items()) for c, row in cells.items()}
        effects = means_by_key((g, v - ease[c]) for c, row in cells.items() for g, v in row.items())
    overall = fmean(ease.values())
    return {group: min(max(100 * (overall + each), 0), 100) for group, each in effects.items()}


def _sizes(cells: Cells) -> dict[str, float]:
    """A size is its conversation's scale times its group's index, fitted in turn."""
    index: Mapping[str, float] = defaultdict(lambda: 1.0)
    for _ in range(_STEPS):
        scales = {
            c: _ratio(fmean(row.values()), fmean(index[g] for g in row)) for c, row in cells.items()
        }
        index = means_by_key(
            (g, _ratio(v, scales[c])) for c, row in cells.items() for g, v in row.items()
        )
    return {group: each * fmean(scales.values()) for group, each in index.items()}


def _ratio(above: float, below: float) -> float:
    return above / below if below else 1


def _told_apart(cells: Cells) -> dict[str, float]:
    """How often a pair differs in the direction in which it does in the other conversations."""
    centred = []
    for row in cells.values():
        mean = [value / len(row) for value in _total(row.values())]
        centred.append({group: list(map(sub, own, mean)) for group, own in row.items()})
    groups = {group for row in centred for group in row}
    totals = {group: _total(row[group] for row in centred if group in row) for group in groups}
    marks = []
    for row in centred:
        rest = {group: list(map(sub, totals[group], own)) for group, own in row.items()}
        dot = {(g, h): sum(map(mul, row[g], rest[h])) for g in row for h in row}
        for g in row:
            margins = [round(dot[g, g] + dot[h, h] - dot[g, h] - dot[h, g], 9) for h in row]
            lead = sum((margin > 0) - (margin < 0) for margin in margins)
            marks.append((g, 50 + 50 * lead / (len(row) - 1)))
    return means_by_key(marks)
