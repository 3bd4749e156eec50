"""Hundreds of routes at once, through the product's `change_point` and `budget`.

Each run's estimates are drawn from a normal distribution, in place of counting replies. The rounds
of confirmation follow `SequentialTest`, and a test holds the two to the same power.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from benchmarks.drift_simulation.wobble import Wobble
from driftmap_auditor.compare.statistics import change_point, lone_change
from driftmap_auditor.compare.statistics.budget import run_level
from driftmap_auditor.compare.statistics.change_point import (
    EARLY_SHARE,
    MAX_LATER_DAYS,
    SCREEN_LEVEL,
    SCREEN_SHIFT,
    History,
)
from driftmap_auditor.compare.statistics.estimates import Floats
from driftmap_auditor.compare.statistics.wobble import BLOCKS, Contrasts, contrast_count, contrasts
from driftmap_auditor.model.runs import FULL_BASELINE

START = datetime(2026, 1, 1, tzinfo=UTC)
NEVER = 10**6


@dataclass(frozen=True)
class Kind:
    """Series that are each other's peers, such as the personas' accuracies."""

    unit: str
    min_shift: float
    covariance: Floats
    """Of the planned probes' estimate, by route and series, in units of `min_shift`."""
    share: float
    """Of a run's level, for each series."""
    lone_level: float
    rounds: tuple[float, float]
    """The probes after each round of confirmation, over the planned ones."""


class Routes:
    """The series of one kind, on many routes."""

    def __init__(self, kind: Kind, wobble: Wobble, days: int, rng: np.random.Generator) -> None:
        self.kind, self.wobble, self.rng = kind, wobble, rng
        routes, series, axes, _ = kind.covariance.shape
        self._size = routes, series, axes
        self._covariance = kind.covariance.reshape(-1, axes, axes)
        self._root = np.linalg.cholesky(self._covariance)
        self._planned = np.zeros((routes * series, axes, days))
        self._confirmed = self._planned.copy()
        self._probes = np.ones((routes * series, days))
        self._contrasts = np.zeros((routes * series, axes, len(BLOCKS), days))
        self._route_squares = np.zeros((routes, axes, axes, len(BLOCKS), days))
        self._route_fourth = np.zeros((routes, axes, axes, axes, axes, days))
        # Hourly audits fill the baseline on the first day.
        self._baseline_days = FULL_BASELINE if wobble.runs_a_day == 1 else 1
        self._first_day_runs = FULL_BASELINE // self._baseline_days
        self.found = np.full(routes * series, NEVER)
        """The audited day on which each series first paged."""

    def audit(self, change: Floats | float = 0, change_day: int = NEVER) -> NDArray[np.int64]:
        """Returns `found` by route and series. After a change only the first series is tested."""
        wobble, kind, every = self.wobble, self.kind, np.arange(len(self.found))
        moods = wobble.days(self._size, self.rng)
        scale, step = wobble.in_unit(kind.unit) / kind.min_shift, timedelta(wobble.days_apart)
        times: list[datetime] = []
        tested = every if change_day == NEVER else every[:: self._size[1]]
        for day in range(self._planned.shape[-1]):
            truth = (scale * next(moods) + change * (day >= change_day)).reshape(len(every), -1)
            estimates, at = self._estimates(truth), START + day * step
            if not day:
                estimates[0] = truth + self._noise(1)[0] / np.sqrt(self._first_day_runs)
            self._planned[..., day] = self._confirmed[..., day] = estimates[0]
            if day:
                self._test(day, tested, estimates, run_level(at, times), first=True)
            times.append(at)
            if wobble.runs_a_day > 1:
                # Of the later runs, the one that moved most, at the most lenient of their levels.
                later = self._largest(day, truth, wobble.runs_a_day - 1)
                self._test(max(day, 1), tested, later, run_level(at, times), first=False)
                times += [at] * (wobble.runs_a_day - 1)
            latest = contrasts(self._planned[..., : day + 1][..., -2 * BLOCKS[-1] :])[..., 0]
            self._contrasts[..., day], by_route = latest, latest.reshape(*self._size, -1)
            self._route_squares[..., day] = np.einsum("rsib,rsjb->rijb", by_route, by_route)
            steps = [by_route[..., 0]] * 4
            self._route_fourth[..., day] = np.einsum("rsi,rsj,rsk,rsl->rijkl", *steps)
        return self.found.reshape(self._size[:2])

    def _noise(self, count: int) -> Floats:
        normal = self.rng.standard_normal((count, len(self.found), self._size[2]))
        return np.asarray(np.einsum("nij,rnj->rni", self._root, normal))

    def _estimates(self, truth: Floats, last: Floats | None = None) -> Floats:
        """On the planned probes and after each round. Each adds its own noise to the next."""
        noise, (one, two) = self._noise(3), self.kind.rounds
        second = truth + noise[2] / np.sqrt(two) if last is None else last
        first = second + noise[1] * np.sqrt(1 / one - 1 / two)
        return np.array([first + noise[0] * np.sqrt(1 - 1 / one), first, second])

    def _largest(self, day: int, truth: Floats, runs: int) -> Floats:
        final = truth + self._noise(runs) / np.sqrt(self.kind.rounds[1])
        sizes = ((final - self._baseline(max(day, 1))) ** 2).sum(-1)
        return self._estimates(truth, final[sizes.argmax(0), np.arange(len(truth))])

    def _baseline(self, day: int) -> Floats:
        return np.asarray(self._planned[..., : min(day, self._baseline_days)].mean(-1))

    def _test(
        self, day: int, rows: NDArray[np.intp], estimates: Floats, level: float, first: bool
    ) -> None:
        baseline, axes, level = self._baseline(day), self._size[2], level * self.kind.share
        rows = rows[self.found[rows] == NEVER]
        for round_, probes in enumerate((1, *self.kind.rounds)):
            if first:
                self._confirmed[rows, :, day] = estimates[round_, rows]
                self._probes[rows, day] = probes
            shift = estimates[round_, rows] - baseline[rows]
            size = np.linalg.norm(shift, axis=1)
            large = size >= SCREEN_SHIFT
            rows, size, direction = rows[large], size[large], shift[large] / size[large, None]
            variance = _along(self._covariance[rows], direction)
            history = self._history(day, rows, direction, baseline[rows], variance)
            peers, across = self._contrasts_of(day, rows, direction, with_own=False), None
            if axes > 1:
                across = self._contrasts_of(day, rows, direction[:, ::-1] * [1, -1], with_own=True)
            windows = change_point.windows(history, peers, across, today_only=not first)
            suspect = windows.evidence(size, variance / probes, SCREEN_SHIFT).p < SCREEN_LEVEL
            if round_:
                factors = np.array(np.inf)
                if first and lone_change.applies(windows):
                    lone_levels = lone_change.window_levels(windows, self.kind.lone_level)
                    factors = level / lone_levels / self._peers_weight(day, rows)[:, None]
                p = windows.evidence(size, variance / probes, most=factors).p
                found = p < level * (EARLY_SHARE if round_ == 1 else 1 - EARLY_SHARE)
                if round_ == 1:
                    found &= size - 2 * np.sqrt(variance / probes) >= 1
                self.found[rows[found]] = day
                suspect &= ~found
            rows = rows[suspect]

    def _peers_weight(self, day: int, rows: NDArray[np.intp]) -> Floats:
        series, shifts = self._size[1], self._planned[..., : day + 1]
        variances = np.broadcast_to(self._covariance.diagonal(0, 1, 2)[..., None], shifts.shape)
        movements = lone_change.movement(shifts, variances, self._baseline_days)
        route, place = np.divmod(rows[:, None], series)
        return lone_change.peers_weight(
            movements[route * series + (place + np.arange(1, series)) % series], day + 1
        )

    def _history(
        self, day: int, rows: NDArray[np.intp], direction: Floats, origin: Floats, variance: Floats
    ) -> History:
        filled = min(day, self._baseline_days)
        start = max(filled, day - MAX_LATER_DAYS)

        def kept(values: Floats) -> Floats:
            return np.concatenate([values[rows, ..., :filled], values[rows, ..., start:day]], -1)

        def shifts(values: Floats) -> Floats:
            offset = (origin * direction).sum(1, keepdims=True)
            return np.asarray(np.einsum("nat,na->nt", kept(values), direction) - offset)

        planned = np.repeat(variance[:, None], filled + day - start, 1)
        planned[:, 0] /= self._first_day_runs
        confirmed = planned / kept(self._probes)
        return History(shifts(self._planned), planned, shifts(self._confirmed), confirmed, filled)

    def _contrasts_of(
        self, day: int, rows: NDArray[np.intp], direction: Floats, *, with_own: bool
    ) -> Contrasts:
        """Of each row's peers, from the route's sums less the row's own part."""
        routes, series, axes = self._size
        days, route = slice(max(day - MAX_LATER_DAYS, 0), day), rows // series
        pair = direction[..., None] * direction[:, None]
        squares = np.einsum("nijba,nij->nba", self._route_squares[route, ..., days], pair)
        fourth = np.einsum("nijkla,nij,nkl->na", self._route_fourth[route, ..., days], pair, pair)
        covariance = self._covariance.reshape(routes, series, axes, axes).sum(1)[route]
        if not with_own:
            own = np.einsum("niba,ni->nba", self._contrasts[rows, ..., days], direction) ** 2
            squares, fourth, series = squares - own, fourth - own[:, 0] ** 2, series - 1
            covariance = covariance - self._covariance[rows]
        count = contrast_count(squares.shape[-1])
        return Contrasts(
            series,
            count * series,
            squares[..., ::-1] * count,
            fourth[..., ::-1] * count[0],
            _along(covariance, direction) / max(series, 1),
        )


def _along(matrices: Floats, direction: Floats) -> Floats:
    return np.asarray(np.einsum("ni,nij,nj->n", direction, matrices, direction))
