"""Screen, then confirm: the test of one suite in one run. docs/drift.md gives the reasons."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np

from driftmap_auditor.drift.estimates import Counts, Estimate, Estimator
from driftmap_auditor.drift.looks import Look, look_at_limit, look_at_shift
from driftmap_auditor.drift.memory import Memory, Standing
from driftmap_auditor.drift.sheet import Extra, Series, Sheet
from driftmap_core.settings.audit import MinShift

RUN_BUDGET = 0.05 / 365
"""The chance of a false page that one run may spend, over all of its suites and countries."""
RATE_WEIGHT = 0.25  # of a measure's part of the budget; a rate rests on many replies
EARLY_SHARE = 0.05  # of a series' part, spent on the first round
SCREEN_LEVEL = 0.02
SCREEN_SHIFT = 0.75  # of the minimum shift
ROUND_SIZES = {1: 1, 2: 3}  # times the series' planned probes
RATE_CALLS = 400

State = Literal["untested", "steady", "unconfirmed", "found", "standing", "calm", "recovered"]


@dataclass(slots=True)
class Outcome:
    series: Series
    state: State
    screen: Look | None
    """On the planned probes."""
    look: Look | None
    """On all that was asked for this series."""
    counts: Counts


@dataclass(frozen=True)
class Want:
    """One series' fresh probes for a round."""

    urgency: tuple[bool, float]
    extra: Extra


class Examination:
    def __init__(
        self,
        sheet: Sheet,
        memory: Memory,
        planned: Counts,
        *,
        min_shift: MinShift,
        suites: int,
        skipped: Collection[Series] = (),
        barred: Collection[Series] = (),
    ) -> None:
        """`suites` share the run's budget. A `barred` series can recover but not be found."""
        self.sheet, self.memory, self.planned = sheet, memory, planned
        self._min_shift, self._barred = min_shift, barred
        self._estimates: dict[tuple[Estimator, bool, tuple[str, ...], int], Estimate] = {}
        self._totals = [planned]
        weights = {
            series: RATE_WEIGHT if series.is_rate else 1
            for series in sheet.series
            if not series.limit or series.limit.bound is not None
        }
        unit = RUN_BUDGET / suites / sum(weights.values())
        self.levels = {series: unit * weight for series, weight in weights.items()}
        self._screens = {s: None if s in skipped else self._look(s, 0) for s in weights}
        self._suspects = [s for s, look in self._screens.items() if self._is_open(s, look)]

    def first_round(self) -> list[Want]:
        return [self._want(series, 1) for series in self._suspects]

    def second_round(self, first: Counts) -> list[Want]:
        self._add(first)
        return [self._want(series, 2) for series in self._suspects if self._needs_more(series)]

    def outcomes(self, first: Counts, second: Counts) -> list[Outcome]:
        self._add(first, second)
        found = []
        for series, screen in self._screens.items():
            state: State = "steady" if screen and series not in self._barred else "untested"
            turn = 0
            if series in self._suspects:
                state, turn = self._decide(series)
            elif series.id in self.memory.standing:
                state = "standing"
            look = self._look(series, turn) if turn else screen
            found.append(Outcome(series, state, screen, look, self._totals[turn]))
        return found

    def least(self, series: Series) -> float:
        """The smallest size that matters."""
        if series.limit:
            return 0
        is_point = series.measure.unit == "map units"
        return self._min_shift.distance if is_point else self._min_shift.points

    def level(self, series: Series, turn: int = 0) -> Estimate:
        """Of the run alone."""
        return self._estimate(series, turn, changes=False)

    def _add(self, *rounds: Counts) -> None:
        self._totals = [self.planned]
        if self._suspects:
            for counts in rounds:
                self._totals.append(self._totals[-1] + counts)
        self._estimates = {key: kept for key, kept in self._estimates.items() if key[-1] == 0}

    def _look(self, series: Series, turn: int) -> Look | None:
        if series.limit:
            return look_at_limit(series, self.level(series, turn))
        if not self.memory.baselines.get(series.id):
            return None
        return look_at_shift(series, self._estimate(series, turn, changes=True))

    def _estimate(self, series: Series, turn: int, changes: bool) -> Estimate:
        runs = self.memory.baselines.get(series.id, ()) if changes else ()
        if not changes and turn == 0:
            runs = tuple(self.memory.runs)  # which lend only their variance
        key = series.estimator, changes, runs, turn
        if key not in self._estimates:
            estimator = series.estimator
            now = estimator.moments(self._totals[turn])
            if runs:
                compare = estimator.change if changes else estimator.level
                self._estimates[key] = compare(now, self.memory.moments(estimator, runs))
            else:
                self._estimates[key] = estimator.level(now)
        return self._estimates[key]

    def _is_open(self, series: Series, look: Look | None) -> bool:
        """Whether fresh probes might change how the series stands."""
        if look is None:
            return False
        if standing := self.memory.standing.get(series.id):
            if series.limit:
                return look.size < look.error
            return look.size < min(0.6 * standing.size, max(3.5 * look.error, self.least(series)))
        return (
            look.p < SCREEN_LEVEL
            and look.size >= SCREEN_SHIFT * self.least(series)
            and series not in self._barred
        )

    def _needs_more(self, series: Series) -> bool:
        look = self._look(series, 1) if self._arrived(series, 1) else None
        return self._is_open(series, look) and not self._is_plain(series, look)

    def _is_plain(self, series: Series, look: Look | None) -> bool:
        """A new finding so clear that a second round would waste calls."""
        return (
            look is not None
            and series.id not in self.memory.standing
            and look.p < EARLY_SHARE * self.levels[series]
            and look.size - 2 * look.error >= self.least(series)
        )

    def _decide(self, series: Series) -> tuple[State, int]:
        """The state, and the last round that it rests on."""
        standing = self.memory.standing.get(series.id)
        if not self._arrived(series, 1):
            return "standing" if standing else "unconfirmed", 0
        if not self._needs_more(series):
            if self._is_plain(series, self._look(series, 1)):
                return "found", 1
            return "standing" if standing else "steady", 1
        if (look := self._look(series, 2)) is None:
            return "standing" if standing else "untested", 2
        if standing:
            return self._recovery(series, look, standing), 2
        if look.p < (1 - EARLY_SHARE) * self.levels[series] and look.size >= self.least(series):
            return "found", 2
        return "steady" if self._arrived(series, 2) else "unconfirmed", 2

    def _recovery(self, series: Series, look: Look, standing: Standing) -> State:
        """A return that is less than certain has to show in two runs in a row."""
        if series.limit:
            back, certain = look.size <= 0, look.size < -2 * look.error
        else:
            undone = (standing.size - look.size) / look.error
            near = min(0.4 * standing.size, max(3 * look.error, self.least(series) / 2))
            back, certain = look.size < near and undone > 2 and self._is_whole(series), undone > 5
        if not back:
            return "standing"
        return "recovered" if certain or standing.calm else "calm"

    def _is_whole(self, series: Series) -> bool:
        """A bot that no longer answers the items that moved has not moved back."""
        estimator = series.estimator
        rows = estimator.cells_of(series.measures)
        baseline = self.memory.pooled(self.memory.baselines[series.id])
        then, now = (
            set(estimator.group[rows][counts[series.cells] @ estimator.counted > 0].tolist())
            for counts in (baseline, self._totals[-1])
        )
        return then <= now

    def _calls(self, series: Series, turn: int) -> int:
        planned = int(self.sheet.repeats[series.cells].sum())
        calls = ROUND_SIZES[turn] * planned
        if not series.is_rate:
            return calls
        first = min(planned, RATE_CALLS // 2)
        return first if turn == 1 else min(calls, RATE_CALLS - first)

    def _arrived(self, series: Series, turn: int) -> bool:
        """Whether most of the round was asked and brought replies."""
        now, before = (self._totals[i][series.cells].sum() for i in (turn, turn - 1))
        return bool(2 * (now - before) > self._calls(series, turn))

    def _want(self, series: Series, turn: int) -> Want:
        estimator, weights = series.estimator, self.sheet.repeats[series.cells].astype(float)
        if turn == 2 and estimator.family.uneven:
            # Neyman's allocation: calls in proportion to each group's standard deviation.
            noise = self.level(series, 1).noise(estimator.rows[series.measure])
            weights *= np.sqrt(noise)[estimator.group[estimator.cells_of(series.measures)]]
        edges = np.round(np.cumsum(weights) * self._calls(series, turn) / weights.sum())
        extra = np.zeros(len(self.sheet.cells), np.int64)
        extra[series.cells] = np.diff(edges, prepend=0)
        screen = self._screens[series]
        return Want((series.id in self.memory.standing, screen.p if screen else 1), extra)
