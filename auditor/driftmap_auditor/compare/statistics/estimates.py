"""From counts of replies to a family's measures and their covariance.

Only the variance of replies within a cell is noise: every run asks the same cells, so differences
between cells cancel out.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from driftmap_auditor.model.measures import Family, Measure, Terms
from driftmap_auditor.model.probes import Probe

Floats = NDArray[np.float64]
Counts = NDArray[np.float64]
"""A row for each cell. The columns count its replies of each class; after them, each of the suite's
numbers has `NUMBER_COLUMNS`: the replies that have it, its sum, and its sum of squares."""
NUMBER_COLUMNS = 3
Moments = NDArray[np.float64]
"""A column for each of a family's cells: its replies, their scores' sums, and sums of products."""

MIN_VARIANCE = 0.01
"""Of one reply, averaged over a group: as if one reply in a hundred slipped by one step."""


@dataclass(frozen=True)
class Estimate:
    """Each list has a row for each axis of each measure."""

    value: list[float]
    before: list[float]
    """The baseline's value on the same cells."""
    covariance: Floats
    """Of `value - before`."""
    usable: list[bool]
    complete: list[bool]
    """False where a group has no replies, so that only the change means anything."""
    slopes: Floats
    """By row, group and score."""
    spread: Floats
    """The covariance of each group's mean scores."""

    def noise(self, rows: Sequence[int]) -> Floats:
        """Each group's part of these rows' variance."""
        slopes = self.slopes[rows]
        return np.asarray(np.einsum("rgk,gkl,rgl->g", slopes, self.spread, slopes))


@dataclass(frozen=True)
class Deviation:
    """A run's shift from the baseline, by measure. A measure with one axis gets a second of 0."""

    shift: Floats
    covariance: Floats
    usable: NDArray[np.bool_]


class Estimator:
    """Estimates a family's measures from counts over a plan's cells."""

    def __init__(
        self,
        family: Family,
        cells: Sequence[Probe],
        classes: Sequence[str],
        numbers: Sequence[str] = (),
    ) -> None:
        self.family = family
        names = {index: name for index, cell in enumerate(cells) if (name := family.group(cell))}
        sums = [(m, axis) for m in family.measures for axis in range(len(m.axes))]
        named = {group for m, axis in sums for group, _ in m.axes[axis]}
        self._groups = {name: i for i, name in enumerate(sorted({*names.values(), *named}))}
        in_order = sorted(names, key=names.__getitem__)
        self.cells = np.array(in_order, np.intp)
        self.group = np.array([self._groups[names[cell]] for cell in in_order], np.intp)
        self._filled, self._starts = np.unique(self.group, return_index=True)
        self._width = width = 1 if family.number else len(next(iter(family.scores.values())))
        self._powers = _powers(family, classes, numbers, width)
        self.counted, self.scores = self._powers[0], self._powers[1 : 1 + width].T
        self._min_variance = MIN_VARIANCE * (family.number.step**2 if family.number else 1)

        self.rows = {m: [i for i, (one, _) in enumerate(sums) if one is m] for m in family.measures}
        self.places = {measure: place for place, measure in enumerate(self.rows)}
        self._axes = np.array([(rows[0], rows[-1]) for rows in self.rows.values()], np.intp)
        self._has_axis = np.array([(1, len(rows) > 1) for rows in self.rows.values()], float)
        self.countries = np.array([cells[cell].country or "" for cell in in_order])
        self._numerator = np.array([self._weights(m.axes[axis]) for m, axis in sums])
        self._denominator = np.array([self._weights(m.over or {}) for m, _ in sums])
        self._plain = np.array([m.over is None for m, _ in sums], float)
        self._origin = np.array([m.origin[axis] for m, axis in sums])
        self._least = np.array([max(m.least, 1e-9) for m, _ in sums])
        weighted = (self._numerator != 0) | (self._denominator != 0)
        self._uses = weighted.reshape(len(sums), -1, width).any(2)

    def _weights(self, terms: Terms) -> Floats:
        weights = np.zeros((len(self._groups), self._width))
        for (group, place), weight in terms.items():
            weights[self._groups[group], place] = weight
        return weights.ravel()

    def cells_of(self, measures: Sequence[Measure]) -> NDArray[np.bool_]:
        """A mask of the `cells` that the measures use."""
        used = self._uses[[row for measure in measures for row in self.rows[measure]]].any(0)
        return np.asarray(used[self.group])

    def moments(self, counts: Counts) -> Moments:
        return np.asarray(self._powers @ counts.take(self.cells, axis=0).T)

    def change(self, now: Moments, baseline: Moments) -> Estimate:
        """Over the cells that both have. Their replies are pooled for the variance, which is then
        that of a permutation test: a few outlying replies cannot be significant."""
        return self._compare(now, baseline, with_baseline_error=True)

    def deviation(self, now: Moments, baseline: Moments) -> Deviation:
        """Like `change`, but the covariance is that of `now` alone."""
        return self.by_measure(self._compare(now, baseline, with_baseline_error=False))

    def by_measure(self, estimate: Estimate) -> Deviation:
        rows, has = self._axes, self._has_axis
        return Deviation(
            np.subtract(estimate.value, estimate.before)[rows] * has,
            estimate.covariance[rows[:, :, None], rows[:, None]] * has[:, :, None] * has[:, None],
            np.array(estimate.usable)[rows[:, 0]],
        )

    def _compare(self, now: Moments, baseline: Moments, with_baseline_error: bool) -> Estimate:
        shared = (now[0] > 0) & (baseline[0] > 0)
        per_now, per_baseline = (shared / np.maximum(side[0], 1) for side in (now, baseline))
        means = self._sums(now) * per_now, self._sums(baseline) * per_baseline
        share = per_now + per_baseline * with_baseline_error
        return self._combine(shared, *means, share, self._cell_covariance(now + baseline))

    def level(self, now: Moments, baseline: Moments | None = None) -> Estimate:
        """A cell with one reply takes its variance from the baseline, else from its group."""
        present = now[0] > 0
        pooled = now if baseline is None else now + baseline * (now[0] < 2)
        scatter, known = self._cell_covariance(pooled), pooled[0] > 1
        if not known.all():
            typical = self._by_group(scatter) / np.maximum(self._by_group(1.0 * known[None]), 1)
            scatter = np.where(known, scatter, typical.T[:, self.group])
        per_reply = present / np.maximum(now[0], 1)
        means = self._sums(now) * per_reply
        return self._combine(present, means, means, per_reply, scatter)

    def _by_group(self, rows: Floats) -> Floats:
        totals = np.zeros((len(self._groups), len(rows)))
        totals[self._filled] = np.add.reduceat(rows, self._starts, axis=1).T
        return totals

    def _sums(self, moments: Moments) -> Floats:
        return moments[1 : 1 + self._width]

    def _cell_covariance(self, moments: Moments) -> Floats:
        n, sums = moments[0], self._sums(moments)
        products = (sums[:, None] * sums).reshape(self._width**2, -1)
        scatter = moments[1 + self._width :] - products / np.maximum(n, 1)
        return np.asarray(scatter / np.maximum(n - 1, 1))

    def _combine(
        self, kept: NDArray[np.bool_], now: Floats, before: Floats, share: Floats, scatter: Floats
    ) -> Estimate:
        """`share` is the variance of a cell's figure, over that of one reply."""
        width, diagonal = self._width, np.arange(self._width)
        totals = self._by_group(np.concatenate([[kept, share], now, before, scatter * share]))
        present, size = totals[:, 0] > 0, np.maximum(totals[:, :1], 1)
        means = [(totals[:, at : at + width] / size).ravel() for at in (2, 2 + width)]
        spread = (totals[:, 2 + 2 * width :] / size**2).reshape(-1, width, width)
        floor = self._min_variance * totals[:, 1:2] / size**2
        spread[:, diagonal, diagonal] = np.maximum(spread[:, diagonal, diagonal], floor)

        points = np.column_stack([*means, (means[0] + means[1]) / 2])
        divisors = self._denominator @ points + self._plain[:, None]
        enough = divisors.min(1) >= self._least
        divisors = np.maximum(divisors, 1e-9)
        ratios = self._numerator @ points / divisors
        flat = (self._numerator - ratios[:, 2:] * self._denominator) / divisors[:, 2:]
        slopes = flat.reshape(len(flat), -1, width)
        carried = (slopes[..., None] * spread).sum(2)
        return Estimate(
            value=(ratios[:, 0] + self._origin).tolist(),
            before=(ratios[:, 1] + self._origin).tolist(),
            covariance=carried.reshape(flat.shape) @ flat.T,
            usable=(enough & (self._uses @ present)).tolist(),
            complete=(enough & ~(self._uses @ ~present)).tolist(),
            slopes=slopes,
            spread=spread,
        )


def _powers(family: Family, classes: Sequence[str], numbers: Sequence[str], width: int) -> Floats:
    """The matrix that turns a row of `Counts` into a column of `Moments`."""
    powers = np.zeros((1 + width + width**2, len(classes) + NUMBER_COLUMNS * len(numbers)))
    if family.number:
        start = len(classes) + NUMBER_COLUMNS * numbers.index(family.number.name)
        powers[:, start : start + NUMBER_COLUMNS] = np.eye(NUMBER_COLUMNS)
    for column, name in enumerate(classes):
        if (scores := family.scores.get(name)) is not None:
            powers[:, column] = [1, *scores, *np.outer(scores, scores).ravel()]
    return powers
