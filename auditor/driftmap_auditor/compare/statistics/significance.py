"""Test statistics for a shift from the baseline, and for an excess over a limit."""

import math
from dataclasses import dataclass
from itertools import permutations

from driftmap_auditor.compare.statistics.design import Series
from driftmap_auditor.compare.statistics.estimates import Estimate
from driftmap_auditor.model.measures import Measure


@dataclass(slots=True)
class TestStatistic:
    size: float
    """The length of the shift, or the excess over the limit."""
    error: float
    """The standard error of `size`."""
    p: float
    """For the screen. That of a shift is 1 unless it is near the minimum shift, or beyond."""
    page_p: float
    """That of a shift is 1 unless it reaches the minimum shift."""
    shift: list[float]
    estimate: Estimate
    between: tuple[Measure, Measure] | None = None
    """For a limit on a gap, the higher and the lower measure."""
    days: int = 1
    """The audited days that `page_p` rests on, this one included."""


def shift_statistic(series: Series, estimate: Estimate) -> TestStatistic | None:
    """Without p-values, which need the series' earlier days."""
    rows = series.estimator.rows[series.measure]
    if not estimate.usable[rows[0]]:
        return None
    shift = [estimate.value[row] - estimate.before[row] for row in rows]
    error = _error_along(shift, rows, estimate)
    return TestStatistic(math.hypot(*shift), error, 1, 1, shift, estimate)


def limit_statistic(series: Series, estimate: Estimate) -> TestStatistic | None:
    limit, rows = series.limit, series.estimator.rows
    known = [measure for measure in series.measures if estimate.complete[rows[measure][0]]]
    if limit is None or limit.bound is None or not known:
        return None
    if len(series.measures) > 1:
        return _widest_gap(series, known, limit.bound, estimate)
    own = rows[series.measure]
    away = [estimate.value[row] - at for row, at in zip(own, limit.target or [0], strict=True)]
    excess, error = math.hypot(*away) - limit.bound, _error_along(away, own, estimate)
    # Noise across the line to the target also adds distance, so a point gets the wider tail.
    p = math.exp(-(max(excess / error, 0) ** 2) / 2) if limit.target else _tail(excess / error)
    return TestStatistic(excess, error, p, p, [excess], estimate)


def _widest_gap(
    series: Series, known: list[Measure], bound: float, estimate: Estimate
) -> TestStatistic | None:
    """The pair that is most surely past the limit, allowing for the number of pairs."""
    covariance, pairs = estimate.covariance.item, []
    for pair in permutations(known, 2):
        (i,), (j,) = (series.estimator.rows[measure] for measure in pair)
        error = _root(covariance(i, i) + covariance(j, j) - 2 * covariance(i, j))
        pairs.append((estimate.value[i] - estimate.value[j] - bound, error, (pair[0], pair[1])))
    if not pairs:
        return None
    excess, error, between = max(pairs, key=lambda pair: pair[0] / pair[1])
    p = min(1, len(pairs) * _tail(excess / error))
    return TestStatistic(excess, error, p, p, [excess], estimate, between)


def _error_along(direction: list[float], rows: list[int], estimate: Estimate) -> float:
    covariance = estimate.covariance.item
    if len(rows) == 1:
        return _root(covariance(rows[0], rows[0]))
    angle, (i, j) = math.atan2(direction[1], direction[0]), rows
    x, y = math.cos(angle), math.sin(angle)
    return _root(x * x * covariance(i, i) + 2 * x * y * covariance(i, j) + y * y * covariance(j, j))


def _root(variance: float) -> float:
    """The square root, kept above 0: missing replies can make a ratio's variance 0."""
    return math.sqrt(max(variance, 1e-12))


def _tail(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2
