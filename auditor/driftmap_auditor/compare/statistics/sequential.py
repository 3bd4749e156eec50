"""Screen, then confirm: the test of one suite in one run. docs/drift.md gives the reasons."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import partial

import numpy as np

from driftmap_auditor.compare.statistics import grouping
from driftmap_auditor.compare.statistics.baseline_state import BaselineState, OpenFinding, Reference
from driftmap_auditor.compare.statistics.budget import RATE_CALLS, SERIES_CALLS, day_of
from driftmap_auditor.compare.statistics.change_point import EARLY_SHARE, SCREEN_LEVEL
from driftmap_auditor.compare.statistics.design import Design, Extra, Series
from driftmap_auditor.compare.statistics.estimates import Counts, Estimate, Estimator
from driftmap_auditor.compare.statistics.shifts import Shifts
from driftmap_auditor.compare.statistics.significance import TestStatistic, limit_statistic

RATE_WEIGHT = 0.25  # of a measure's part of the budget; a rate rests on many replies
ROUND_SIZES = {1: 1, 2: 3}  # times the series' planned probes


class State(StrEnum):
    """The state of a series after a run."""

    UNTESTED = "untested"
    STEADY = "steady"
    UNCONFIRMED = "unconfirmed"
    """It looked changed, but too few fresh probes came back to confirm that."""
    FOUND = "found"
    COVERED = "covered"
    """It moved together with another series, whose finding covers it."""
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
    lead: str | None = None
    """The series whose finding covers this one."""


@dataclass(frozen=True)
class ConfirmationRequest:
    """One series' fresh probes for a round."""

    priority: tuple[bool, float]
    extra: Extra


def series_shares(design: Design) -> dict[Series, float]:
    """The series that the run tests, and each one's part of the suite's chance of a false page."""
    weights = {
        series: RATE_WEIGHT if series.is_rate else 1
        for series in design.asked
        if not series.limit or series.limit.bound is not None
    }
    total = sum(weights.values())
    return {series: weight / total for series, weight in weights.items()}


def round_calls(design: Design, series: Series, round_: int) -> int:
    """The fresh probes of a round."""
    planned = int(design.repeats[series.cells].sum())
    most = RATE_CALLS if series.is_rate else SERIES_CALLS
    first = min(ROUND_SIZES[1] * planned, most // 2)
    return first if round_ == 1 else min(ROUND_SIZES[2] * planned, most - first)


class SequentialTest:
    def __init__(
        self,
        design: Design,
        baseline_state: BaselineState,
        planned: Counts,
        *,
        at: datetime,
        level: float,
        alone: bool = False,
        skipped: Collection[Series] = (),
        recovery_only: Collection[Series] = (),
    ) -> None:
        """`level` is the suite's chance of a false page in this run.

        Earlier days add to the evidence of a day's first run, unless that is tested `alone`.
        A `recovery_only` series can clear an open finding, but cannot get a new one.
        """
        self.design, self.baseline_state, self.planned = design, baseline_state, planned
        self._recovery_only, self._skipped = recovery_only, skipped
        self._run_estimates: dict[tuple[Estimator, int], Estimate] = {}
        self._totals = [planned]
        self.levels = {series: level * share for series, share in series_shares(design).items()}
        open_findings = baseline_state.open_findings
        self._leads = {name: lead for lead, f in open_findings.items() for name in f.covers}

        today, days = day_of(at), set(map(day_of, baseline_state.audit_times))
        first_day = all(day_of(run.at) == today for run, _ in baseline_state.runs.values())
        today_only = alone or (today in days and not first_day)
        shifts = partial(
            Shifts,
            design,
            baseline_state,
            self._totals,
            levels=self.levels,
            today=today,
            today_only=today_only,
        )
        self._shifts = self._without_changed_countries = shifts()
        self._screens = {series: self._statistic(series, 0) for series in self.levels}
        if countries := grouping.changed_countries(self._screens, open_findings):
            self._without_changed_countries = shifts(left_out=countries)
        self._flagged = [s for s in self.levels if self._is_undecided(s, self._statistic(s, 0))]
        suspects = {
            series: screen
            for series in self._flagged
            if not series.limit and series.id not in open_findings
            if (screen := self._statistic(series, 0))
        }
        self._lead = grouping.lead_of(suspects)
        self._followers = suspects.keys() - {self._lead} if self._lead else set()
        self._flagged = [series for series in self._flagged if series not in self._followers]

    def first_round(self) -> list[ConfirmationRequest]:
        return [self._request(series, 1) for series in self._flagged]

    def second_round(self, first: Counts) -> list[ConfirmationRequest]:
        self._add(first)
        return [self._request(series, 2) for series in self._flagged if self._needs_more(series)]

    def outcomes(self, first: Counts, second: Counts) -> list[SeriesResult]:
        self._add(first, second)
        return [self._outcome(series) for series in self.levels]

    @property
    def all_counts(self) -> Counts:
        """Of the planned probes and the confirming ones, once there are `outcomes`."""
        return self._totals[-1]

    def level(self, series: Series, round_: int = 0) -> Estimate:
        """Of the run alone."""
        estimator, state = series.estimator, self.baseline_state
        if (estimator, round_) not in self._run_estimates:
            runs = () if round_ else tuple(state.runs)  # used only for their variance
            self._run_estimates[estimator, round_] = estimator.level(
                estimator.moments(self._totals[round_]),
                state.moments(Reference(estimator, runs)) if runs else None,
            )
        return self._run_estimates[estimator, round_]

    def full_error(self, series: Series, statistic: TestStatistic) -> float:
        """A shift's standard error, with the wobble that the series has shown."""
        return self._shifts.full_error(series, statistic)

    def _outcome(self, series: Series) -> SeriesResult:
        screen, round_, lead = self._screens[series], 0, None
        state: State = State.UNTESTED
        if series in self._flagged:
            state, round_ = self._decide(series)
        elif series.id in self.baseline_state.open_findings:
            state = State.STILL_OPEN
        elif lead := self._leads.get(series.id):
            state = State.COVERED
        elif self._lead and series in self._followers:
            state = self._decide(self._lead)[0]
            if state == State.FOUND:
                state, lead = State.COVERED, self._lead.id
        elif screen and series not in self._recovery_only:
            state = State.STEADY
        statistic = self._statistic(series, round_)
        return SeriesResult(series, state, screen, statistic, self._totals[round_], lead)

    def _add(self, *rounds: Counts) -> None:
        """A round's counts are the same whenever they are given."""
        for counts in rounds[len(self._totals) - 1 :]:
            self._totals.append(self._totals[-1] + counts)

    def _statistic(self, series: Series, round_: int) -> TestStatistic | None:
        if series in self._skipped:
            return None
        if series.limit:
            return limit_statistic(series, self.level(series, round_))
        if series.id in self.baseline_state.open_findings:
            return self._shifts.statistic(series, round_)
        return self._without_changed_countries.statistic(series, round_)

    def _is_undecided(self, series: Series, statistic: TestStatistic | None) -> bool:
        """Whether confirming probes might change the state of the series."""
        if statistic is None:
            return False
        if open_finding := self.baseline_state.open_findings.get(series.id):
            if series.limit:
                return statistic.size < statistic.error
            return statistic.size < 0.6 * open_finding.size and statistic.size < max(
                3.5 * self.full_error(series, statistic), series.min_size
            )
        return (
            statistic.p < SCREEN_LEVEL
            and series.id not in self._leads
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
            and statistic.page_p < EARLY_SHARE * self.levels[series]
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
        if statistic.page_p < (1 - EARLY_SHARE) * self.levels[series]:
            return State.FOUND, 2
        return State.STEADY if self._round_completed(series, 2) else State.UNCONFIRMED, 2

    def _recovery(
        self, series: Series, statistic: TestStatistic, open_finding: OpenFinding
    ) -> State:
        """A recovery with weak evidence must be seen in two consecutive runs."""
        if series.limit:
            back, certain = statistic.size <= 0, statistic.size < -2 * statistic.error
        else:
            error = self.full_error(series, statistic)
            reversal = (open_finding.size - statistic.size) / error
            near = min(0.4 * open_finding.size, max(3 * error, series.min_size / 2))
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

    def _round_completed(self, series: Series, round_: int) -> bool:
        """Whether most of the round was asked and brought replies."""
        now, before = (
            self.design.replies(self._totals[i][series.cells]) for i in (round_, round_ - 1)
        )
        return bool(2 * (now - before) > round_calls(self.design, series, round_))

    def _request(self, series: Series, round_: int) -> ConfirmationRequest:
        estimator, weights = series.estimator, self.design.repeats[series.cells].astype(float)
        if round_ == 2 and estimator.family.uneven:
            # Neyman's allocation: calls in proportion to each group's standard deviation.
            noise = self.level(series, 1).noise(estimator.rows[series.measure])
            weights *= np.sqrt(noise)[estimator.group[estimator.cells_of(series.measures)]]
        edges = np.round(
            np.cumsum(weights) * round_calls(self.design, series, round_) / weights.sum()
        )
        extra = np.zeros(len(self.design.cells), np.int64)
        extra[series.cells] = np.diff(edges, prepend=0)
        screen = self._statistic(series, 0)
        return ConfirmationRequest(
            (series.id in self.baseline_state.open_findings, screen.p if screen else 1), extra
        )
