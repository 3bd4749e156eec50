"""Whether a series has changed, given that a steady bot also varies from day to day.

The latest days, a window, are compared with all the days before them. How much days differ, the
wobble, is unknown: the p-value is averaged over its posterior distribution.

These are pure functions of arrays, whose leading axes are a batch of series. Every figure is a
shift from the baseline along one direction, in units of the measure's minimum shift.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfc

from driftmap_auditor.compare.statistics import wobble
from driftmap_auditor.compare.statistics.estimates import Floats
from driftmap_auditor.compare.statistics.wobble import Contrasts, Variation

WINDOWS = (1, 2, 3, 5, 7, 10, 15, 30, 60)  # days with an audit
SHORT_WINDOW = 2
LONG_WINDOW_FACTOR = 8
"""On the p-value of each longer window, since there are several of them."""
MAX_LATER_DAYS = 180
RARE_DAYS = ((2.5, 0.04), (7, 1e-3))
"""Wobble has heavier tails than a normal distribution: a factor on the variance of one day's, and
its chance."""
MAX_RARE_VARIANCE = 2.0
"""The most that a rare day adds, so that a very large shift pages at once."""
SCREEN_LEVEL = 0.02
SCREEN_SHIFT = 0.75
EARLY_SHARE = 0.05  # of a series' level, spent on the first round of confirmation


@dataclass(frozen=True)
class History:
    """A series' earlier days along the last axis, the oldest first."""

    shift: Floats
    variance: Floats
    """From sampling. Both are of the planned probes."""
    confirmed_shift: Floats
    confirmed_variance: Floats
    """With the probes of any confirmation."""
    baseline_days: int
    """So many of the first days are the baseline's, which no window includes."""

    @property
    def days(self) -> int:
        return int(self.shift.shape[-1])


@dataclass(frozen=True)
class Evidence:
    """From the window that best shows a change."""

    p: Floats
    """It is 1 where no window's shift is large enough."""
    days: NDArray[np.int64]


@dataclass(frozen=True)
class Windows:
    """All that earlier days say about each window. Windows are the last axis of each mean."""

    days: NDArray[np.int64]
    days_before: NDArray[np.int64]
    earlier_sum: Floats
    """Of the window's days before today."""
    reference: Floats
    """The mean of the days before the window."""
    noise: Floats
    """The sampling variance of the window's mean less `reference`, apart from today's."""
    variation: Variation
    peers: int
    peer_variation: Variation

    @property
    def wobble(self) -> Floats:
        """The posterior median, from all the earlier days."""
        first = np.broadcast_to(self.days == 1, self.reference.shape)
        return wobble.median_size(self._posterior(first)).reshape(first.shape[:-1])

    def evidence(self, shift: Floats, variance: Floats, axes: int, least: float = 1) -> Evidence:
        """Adds today's run. The direction of a shift on two `axes` was chosen, which widens the
        tail. A window counts if it is `least` from the baseline, and both today and its other
        days bear it out."""
        today = shift[..., None]
        mean = (self.earlier_sum + today) / self.days
        step = mean - self.reference
        others = self.earlier_sum - (self.days - 1) * (self.reference + step / 2)
        counts = (mean >= least) & (step >= least / 2)
        counts &= (today - self.reference >= step / 2) & (others >= 0)
        noise = self.noise + variance[..., None] / self.days**2
        tails = self._tails(np.nonzero(counts)[-1], step[counts], noise[counts], axes)
        p = np.ones(counts.shape)
        p[counts] = (self._posterior(counts) * tails).sum(-1)
        p *= np.where(self.days > SHORT_WINDOW, LONG_WINDOW_FACTOR, 1)
        return Evidence(np.minimum(p.min(-1), 1), self.days[np.minimum(p, 1).argmin(-1)])

    def _posterior(self, chosen: NDArray[np.bool_]) -> Floats:
        """A row for each chosen series and window."""
        prior = wobble.prior(self.peers, self.peer_variation.rows(chosen))
        return wobble.posterior(prior, self.variation.rows(chosen))

    def _tails(self, places: NDArray[np.intp], step: Floats, noise: Floats, axes: int) -> Floats:
        """For each point of the wobble's grid, the chance of so large a step in these windows."""
        own = wobble.mean_variance(self.days)
        usual = noise[:, None] + (own + wobble.mean_variance(self.days_before))[places]
        tails = np.zeros(usual.shape)
        for factor, chance in ((1, 1 - sum(chance for _, chance in RARE_DAYS)), *RARE_DAYS):
            added = np.minimum((factor - 1) * own, MAX_RARE_VARIANCE) / self.days[:, None] ** 2
            half_square = step[:, None] ** 2 / (2 * (usual + added[places]))
            tails += chance * (np.exp(-half_square) if axes > 1 else erfc(np.sqrt(half_square)))
        return tails


def windows(history: History, peers: Contrasts, *, today_only: bool = False) -> Windows:
    """The longest window holds every day since the baseline, so that slow drift adds up."""
    longest = 1 if today_only else history.days - history.baseline_days + 1
    days = np.array([*(size for size in WINDOWS if size < longest), longest])
    before = history.days - days + 1
    in_window = (np.arange(history.days)[:, None] >= before).astype(float)
    in_reference = 1 - in_window
    noise = history.confirmed_variance @ in_window / days**2
    noise += history.variance @ in_reference / before**2
    squares = wobble.contrasts(history.shift) ** 2
    own = Contrasts(1, wobble.contrast_count(history.days), squares, history.variance.mean(-1))
    return Windows(
        days=days,
        days_before=before,
        earlier_sum=history.confirmed_shift @ in_window,
        reference=history.shift @ in_reference / before,
        noise=noise,
        variation=own.variation(days),
        peers=peers.series,
        peer_variation=peers.variation(days),
    )
