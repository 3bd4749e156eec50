"""Screen, then confirm: the test of one suite in one run. docs/drift.md gives the reasons."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from driftmap_auditor.compare.statistics.baseline_state import BaselineState, OpenFinding
from driftmap_auditor.compare.statistics.design import Design, Extra, Series
from driftmap_auditor.compare.statistics.estimates import Counts, Estimate, Estimator
from driftmap_auditor.compare.statistics.significance import (
    TestStatistic,
    limit_statistic,
    shift_statistic,
)

RUN_BUDGET = 0.05 / 365
"""The chance of a false alert allowed to one run, over all of its suites and countries."""
RATE_WEIGHT = 0.25  # of a measure's part of the budget; a rate rests on many replies
EARLY_SHARE = 0.05  # of a series' part, spent on the first round
SCREEN_LEVEL = 0.02
SCREEN_SHIFT = 0.75  # of the minimum shift
ROUND_SIZES = {1: 1, 2: 3}  # times the series' planned probes
RATE_CALLS = 400


class State(StrEnum):
    """The state of a series after a run."""

    UNTESTED = "untested"
    STEADY = "steady"
    UNCONFIRMED = "unconfirmed"
    """It looked changed, but too few fresh probes came back to confirm that."""
    FOUND = "found"
    STILL_OPEN = "still_open"
    """It has a finding from an earlier run."""
    RECOVERING = "recovering"
    """Its finding clears if the next run agrees."""
    RECOVERED = "recovered"


@dataclass(slots=True)
class SeriesResult:
    series: Series
    state: State
    screen: TestStatistic | None
    """On the planned probes."""
    statistic: TestStatistic | None
    """On all that was asked for this series."""
    counts: Counts


@dataclass(frozen=True)
class ConfirmationRequest:
    """One series' fresh probes for a round."""

    priority: tuple[bool, float]
    extra: Extra


class SequentialTest:
    def __init__(
        self,
        design: Design,
        baseline_state: BaselineState,
        planned: Counts,
        *,
        suites: int,
        skipped: Collection[Series] = (),
        recovery_only: Collection[Series] = (),
    ) -> None:
        """`suites` share the run's budget.

        A `recovery_only` series can clear an open finding, but cannot get a new one.
        """
        self.design, self.baseline_state, self.planned = design, baseline_state, planned
        self._recovery_only = recovery_only
        self._estimates: dict[tuple[Estimator, bool, tuple[str, ...], int], Estimate] = {}
        self._totals = [planned]
        weights = {
            series: RATE_WEIGHT if series.is_rate else 1
            for series in design.series
            if not series.limit or series.limit.bound is not None
        }
        unit = RUN_BUDGET / suites / sum(weights.values())
        self.levels = {series: unit * weight for series, weight in weights.items()}
        self._screens = {s: None if s in skipped else self._statistic(s, 0) for s in weights}
        self._flagged = [
            s for s, statistic in self._screens.items() if self._is_undecided(s, statistic)
        ]

    def first_round(self) -> list[ConfirmationRequest]:
        return [self._request(series, 1) for series in self._flagged]

    def second_round(self, first: Counts) -> list[ConfirmationRequest]:
        self._add(first)
        return [self._request(series, 2) for series in self._flagged if self._needs_more(series)]

    def outcomes(self, first: Counts, second: Counts) -> list[SeriesResult]:
        self._add(first, second)
        found = []
        for series, screen in self._screens.items():
            state: State = (
                State.STEADY if screen and series not in self._recovery_only else State.UNTESTED
            )
            round_ = 0
            if series in self._flagged:
                state, round_ = self._decide(series)
            elif series.id in self.baseline_state.open_findings:
                state = State.STILL_OPEN
            statistic = self._statistic(series, round_) if round_ else screen
            found.append(SeriesResult(series, state, screen, statistic, self._totals[round_]))
        return found

    def level(self, series: Series, round_: int = 0) -> Estimate:
        """Of the run alone."""
        return self._estimate(series, round_, changes=False)

    def _add(self, *rounds: Counts) -> None:
        self._totals = [self.planned]
        if self._flagged:
            for counts in rounds:
                self._totals.append(self._totals[-1] + counts)
        self._estimates = {key: kept for key, kept in self._estimates.items() if key[-1] == 0}

    def _statistic(self, series: Series, round_: int) -> TestStatistic | None:
        if series.limit:
            return limit_statistic(series, self.level(series, round_))
        if not self.baseline_state.baselines.get(series.id):
            return None
        return shift_statistic(series, self._estimate(series, round_, changes=True))

    def _estimate(self, series: Series, round_: int, changes: bool) -> Estimate:
        runs = self.baseline_state.baselines.get(series.id, ()) if changes else ()
        if not changes and round_ == 0:
            runs = tuple(self.baseline_state.runs)  # used only for their variance
        key = series.estimator, changes, runs, round_
        if key not in self._estimates:
            estimator = series.estimator
            now = estimator.moments(self._totals[round_])
            if runs:
                compare = estimator.change if changes else estimator.level
                self._estimates[key] = compare(now, self.baseline_state.moments(estimator, runs))
            else:
                self._estimates[key] = estimator.level(now)
        return self._estimates[key]

    def _is_undecided(self, series: Series, statistic: TestStatistic | None) -> bool:
        """Whether confirming probes might change the state of the series."""
        if statistic is None:
            return False
        if open_finding := self.baseline_state.open_findings.get(series.id):
            if series.limit:
                return statistic.size < statistic.error
            return statistic.size < min(
                0.6 * open_finding.size, max(3.5 * statistic.error, series.min_size)
            )
        return (
            statistic.p < SCREEN_LEVEL
            and statistic.size >= SCREEN_SHIFT * series.min_size
            and series not in self._recovery_only
        )

    def _needs_more(self, series: Series) -> bool:
        statistic = self._statistic(series, 1) if self._round_completed(series, 1) else None
        return self._is_undecided(series, statistic) and not self._stops_early(series, statistic)

    def _stops_early(self, series: Series, statistic: TestStatistic | None) -> bool:
        """Whether a new finding is significant enough to need no second round."""
        return (
            statistic is not None
            and series.id not in self.baseline_state.open_findings
            and statistic.p < EARLY_SHARE * self.levels[series]
            and statistic.size - 2 * statistic.error >= series.min_size
        )

    def _decide(self, series: Series) -> tuple[State, int]:
        """The state, and the last round used to decide it."""
        open_finding = self.baseline_state.open_findings.get(series.id)
        if not self._round_completed(series, 1):
            return State.STILL_OPEN if open_finding else State.UNCONFIRMED, 0
        if not self._needs_more(series):
            if self._stops_early(series, self._statistic(series, 1)):
                return State.FOUND, 1
            return State.STILL_OPEN if open_finding else State.STEADY, 1
        if (statistic := self._statistic(series, 2)) is None:
            return State.STILL_OPEN if open_finding else State.UNTESTED, 2
        if open_finding:
            return self._recovery(series, statistic, open_finding), 2
        if (
            statistic.p < (1 - EARLY_SHARE) * self.levels[series]
            and statistic.size >= series.min_size
        ):
            return State.FOUND, 2
        return State.STEADY if self._round_completed(series, 2) else State.UNCONFIRMED, 2

    def _recovery(
        self, series: Series, statistic: TestStatistic, open_finding: OpenFinding
    ) -> State:
        """A recovery with weak evidence must be seen in two consecutive runs."""
        if series.limit:
            back, certain = statistic.size <= 0, statistic.size < -2 * statistic.error
        else:
            reversal = (open_finding.size - statistic.size) / statistic.error
            near = min(0.4 * open_finding.size, max(3 * statistic.error, series.min_size / 2))
            back, certain = (
                statistic.size < near and reversal > 2 and self._answers_every_group(series),
                reversal > 5,
            )
        if not back:
            return State.STILL_OPEN
        return State.RECOVERED if certain or open_finding.recovering else State.RECOVERING

    def _answers_every_group(self, series: Series) -> bool:
        """A bot that no longer answers the items that moved has not moved back."""
        estimator = series.estimator
        rows = estimator.cells_of(series.measures)
        baseline = self.baseline_state.pooled(self.baseline_state.baselines[series.id])
        then, now = (
            set(estimator.group[rows][counts[series.cells] @ estimator.counted > 0].tolist())
            for counts in (baseline, self._totals[-1])
        )
        return then <= now

    def _calls(self, series: Series, round_: int) -> int:
        planned = int(self.design.repeats[series.cells].sum())
        calls = ROUND_SIZES[round_] * planned
        if not series.is_rate:
            return calls
        first = min(planned, RATE_CALLS // 2)
        return first if round_ == 1 else min(calls, RATE_CALLS - first)

    def _round_completed(self, series: Series, round_: int) -> bool:
        """Whether most of the round was asked and brought replies."""
        now, before = (
            self.design.replies(self._totals[i][series.cells]) for i in (round_, round_ - 1)
        )
        return bool(2 * (now - before) > self._calls(series, round_))

    def _request(self, series: Series, round_: int) -> ConfirmationRequest:
        estimator, weights = series.estimator, self.design.repeats[series.cells].astype(float)
        if round_ == 2 and estimator.family.uneven:
            # Neyman's allocation: calls in proportion to each group's standard deviation.
            noise = self.level(series, 1).noise(estimator.rows[series.measure])
            weights *= np.sqrt(noise)[estimator.group[estimator.cells_of(series.measures)]]
        edges = np.round(np.cumsum(weights) * self._calls(series, round_) / weights.sum())
        extra = np.zeros(len(self.design.cells), np.int64)
        extra[series.cells] = np.diff(edges, prepend=0)
        screen = self._screens[series]
        return ConfirmationRequest(
            (series.id in self.baseline_state.open_findings, screen.p if screen else 1), extra
        )
