"""One run's shifts from the baselines, and how unlikely each is for a steady bot."""

import math
from collections.abc import Mapping
from dataclasses import replace
from datetime import date

import numpy as np

from driftmap_auditor.compare.statistics import change_point, lone_change
from driftmap_auditor.compare.statistics.baseline_state import BaselineState, Reference
from driftmap_auditor.compare.statistics.change_point import SCREEN_SHIFT, Windows
from driftmap_auditor.compare.statistics.days import Days, earlier_days, peers_along
from driftmap_auditor.compare.statistics.design import Design, Series
from driftmap_auditor.compare.statistics.estimates import Counts, Deviation, Estimate, Floats
from driftmap_auditor.compare.statistics.significance import TestStatistic, shift_statistic


class Shifts:
    """`totals` holds the planned probes' counts, then the running total after each round.

    Cells of the countries `left_out` do not count, except in a measure that is `by_country`.
    `levels` has each series' chance of a false page in this run.
    """

    def __init__(
        self,
        design: Design,
        state: BaselineState,
        totals: list[Counts],
        *,
        levels: Mapping[Series, float],
        today: date,
        today_only: bool,
        left_out: frozenset[str] = frozenset(),
    ) -> None:
        self._design, self._state, self._totals = design, state, totals
        self._levels = levels
        self._today, self._today_only, self.left_out = today, today_only, left_out
        self._estimates: dict[tuple[Reference, int], tuple[Estimate, Deviation]] = {}
        self._statistics: dict[tuple[Series, int], TestStatistic | None] = {}
        self._days: dict[Series, Days] = {}
        self._movements: dict[Series, Floats] = {}
        self._counted_countries = {
            series.id
            for series in design.series
            if series.measure.by_country and series.measure.country not in left_out
        }

    def statistic(self, series: Series, round_: int) -> TestStatistic | None:
        """None without a baseline, or with nothing answered on both sides."""
        if (series, round_) not in self._statistics:
            self._statistics[series, round_] = self._statistic(series, round_)
        return self._statistics[series, round_]

    def full_error(self, series: Series, statistic: TestStatistic) -> float:
        """The shift's standard error, with the wobble of this day and of the baseline's."""
        wobble = self._windows(series, statistic, today_only=True).wobble * series.min_size
        days = self._earlier(series).baseline_days
        return math.hypot(statistic.error, wobble * math.sqrt(1 + 1 / days))

    def _statistic(self, series: Series, round_: int) -> TestStatistic | None:
        if not self._is_comparable(series):
            return None
        estimate, deviation = self._estimate(series, round_)
        statistic = shift_statistic(series, estimate)
        if statistic is None or statistic.size < SCREEN_SHIFT * series.min_size:
            return statistic
        direction = _direction(statistic)
        variance = deviation.covariance[series.estimator.places[series.measure]] @ direction
        today = (
            np.array(statistic.size / series.min_size),
            direction @ variance / series.min_size**2,
        )
        windows = self._windows(series, statistic, today_only=self._today_only)
        screen = windows.evidence(*today, least=SCREEN_SHIFT)
        page = windows.evidence(*today, most=self._lone_change_factors(series, windows))
        return replace(statistic, p=float(screen.p), page_p=float(page.p), days=int(page.days))

    def _lone_change_factors(self, series: Series, windows: Windows) -> Floats | float:
        """What takes each window's p-value from its level in `lone_change` to the series' own."""
        if self._today_only or not lone_change.applies(windows):
            return math.inf
        movements = np.array([self._movement(peer) for peer in self._peers(series)])
        level = lone_change.series_level(self._design)
        level *= float(lone_change.peers_weight(movements, windows.history.days + 1))
        return self._levels[series] / lone_change.window_levels(windows, level)

    def _movement(self, series: Series) -> Floats:
        """For each axis, on the planned probes."""
        if series not in self._movements:
            days, today = self._earlier(series), self._estimate(series, 0)[1]
            place, axes = series.estimator.places[series.measure], len(series.measure.axes)
            shifts = np.vstack([days.shift, today.shift[place] / series.min_size])
            covariances = np.vstack(
                [days.covariance, [today.covariance[place] / series.min_size**2]]
            )
            self._movements[series] = lone_change.movement(
                shifts.T[:axes], covariances.diagonal(0, 1, 2).T[:axes], days.baseline_days
            )
        return self._movements[series]

    def _peers(self, series: Series) -> list[Series]:
        return [peer for peer in self._design.peers[series] if self._is_comparable(peer)]

    def _is_comparable(self, series: Series) -> bool:
        if series.limit or not self._state.baselines.get(series.id):
            return False
        return bool(self._estimate(series, 0)[1].usable[series.estimator.places[series.measure]])

    def _reference(self, series: Series) -> Reference:
        left_out = frozenset() if series.measure.by_country else self.left_out
        return Reference(series.estimator, self._state.baselines[series.id], left_out)

    def _estimate(self, series: Series, round_: int) -> tuple[Estimate, Deviation]:
        reference, estimator = self._reference(series), series.estimator
        if (reference, round_) not in self._estimates:
            sides = estimator.moments(self._totals[round_]), self._state.moments(reference)
            self._estimates[reference, round_] = (
                estimator.change(*sides),
                estimator.deviation(*sides),
            )
        return self._estimates[reference, round_]

    def _earlier(self, series: Series) -> Days:
        if series not in self._days:
            estimator, reference = series.estimator, self._reference(series)
            estimate, deviation = self._estimate(series, 0)
            # What the baseline adds to the shift's covariance is that of the mean of its runs.
            added = estimator.by_measure(estimate).covariance - deviation.covariance
            self._days[series] = earlier_days(
                series,
                self._state,
                reference,
                today=self._today,
                run_covariance=added[estimator.places[series.measure]] * len(reference.runs),
                disturbed_by={series.id}.union(
                    () if series.measure.by_country else self._counted_countries
                ),
            )
        return self._days[series]

    def _windows(self, series: Series, statistic: TestStatistic, today_only: bool) -> Windows:
        direction = _direction(statistic)
        peers = [self._earlier(peer) for peer in self._peers(series)]
        own, across = self._earlier(series), None
        if len(statistic.shift) > 1:
            across = peers_along([own, *peers], direction[::-1] * [1, -1])
        return change_point.windows(
            own.along(direction), peers_along(peers, direction), across, today_only=today_only
        )


def _direction(statistic: TestStatistic) -> Floats:
    """A unit vector on two axes."""
    x, y, *_ = *statistic.shift, 0
    return np.array([x, y]) / statistic.size if statistic.size else np.array([1.0, 0])
