"""Each series' earlier days, worked out from the counts of the route's runs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from driftmap_auditor.compare.statistics import wobble
from driftmap_auditor.compare.statistics.baseline_state import BaselineState, Reference
from driftmap_auditor.compare.statistics.budget import day_of
from driftmap_auditor.compare.statistics.change_point import History
from driftmap_auditor.compare.statistics.design import Series
from driftmap_auditor.compare.statistics.estimates import Floats
from driftmap_auditor.compare.statistics.wobble import BLOCKS, Contrasts


@dataclass(frozen=True)
class Days:
    """One series, in units of its minimum shift. The arrays are by day, then by axis."""

    shift: Floats
    covariance: Floats
    confirmed_shift: Floats
    confirmed_covariance: Floats
    baseline_days: int

    def along(self, direction: Floats) -> History:
        return History(
            self.shift @ direction,
            self.covariance @ direction @ direction,
            self.confirmed_shift @ direction,
            self.confirmed_covariance @ direction @ direction,
            self.baseline_days,
        )

    @cached_property
    def contrasts(self) -> Floats:
        """By axis, block and age."""
        return wobble.contrasts(self.shift.T)


def peers_along(peers: Sequence[Days], direction: Floats) -> Contrasts:
    longest = max((len(peer.shift) for peer in peers), default=0)
    count, squares = np.zeros((2, len(BLOCKS), longest))
    fourth_powers, sampling = np.zeros(longest), np.zeros((2, 2))
    for peer in peers:
        days, (x, y) = len(peer.shift), peer.contrasts
        count[:, :days] += wobble.contrast_count(days)
        own = (direction[0] * x + direction[1] * y) ** 2
        squares[:, :days] += own
        fourth_powers[:days] += own[0] ** 2
        sampling += peer.covariance.sum(0)
    total = max(sum(len(peer.shift) for peer in peers), 1)
    variance = direction @ sampling @ direction / total
    return Contrasts(len(peers), count, squares, fourth_powers, variance)


def earlier_days(
    series: Series,
    state: BaselineState,
    reference: Reference,
    *,
    today: date,
    run_covariance: Floats,
    disturbed_by: Collection[str],
) -> Days:
    """Runs on one day share its wobble, so a day counts once: as the mean of its runs in the
    baseline, or else by its first run. On the baseline's first day each run counts.

    `run_covariance` is that of one of the baseline's runs. A day on which any of the series
    `disturbed_by` had a finding is left out, as are the days that led up to it.
    """
    place = series.estimator.places[series.measure]
    table = state.deviations(reference)
    in_baseline = len(reference.runs)
    times = [state.runs[run][0].at for run in reference.runs]
    days = table.days if day_of(times[0]) < today else np.arange(len(table.days))
    usable = table.usable[:, place].copy()
    found = [False] * in_baseline + [not run.found.isdisjoint(disturbed_by) for run in table.later]
    usable &= np.logical_not(found)
    for first in np.flatnonzero(np.diff(np.array(found, int)) > 0) + 1:
        usable[first - _lead_in(table.shift[-1, in_baseline : first + 1, place]) : first] = False

    own = np.flatnonzero(usable[:in_baseline])
    filled = np.unique(days[own])
    weights = (days[own] == filled[:, None]).astype(float)
    counts = weights.sum(1)
    shift = weights @ table.shift[0, own, place] / counts[:, None]
    covariance = run_covariance / counts[:, None, None]

    usable &= (days > days[in_baseline - 1]) & (days != today.toordinal())
    later = np.flatnonzero(usable)[np.unique(days[usable], return_index=True)[1]]
    shifts, covariances = (
        [
            np.concatenate([first, rest[side, later, place]]) / series.min_size**power
            for side in (0, 1)
        ]
        for first, rest, power in ((shift, table.shift, 1), (covariance, table.covariance, 2))
    )
    return Days(shifts[0], covariances[0], shifts[1], covariances[1], len(filled))


def _lead_in(shifts: Floats) -> int:
    """How many runs before the last one most likely had its shift already."""
    last = shifts[-1]
    support = shifts[-2::-1] @ last - last @ last / 2
    return int(np.append(0, support.cumsum()).argmax())
