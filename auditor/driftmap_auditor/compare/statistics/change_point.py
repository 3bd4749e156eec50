"""Whether a series has changed, given that a steady bot also varies from day to day.

The latest days, a window, are compared with all the days before them. How much days differ, the
wobble, is unknown: the p-value is averaged over its posterior distribution.

These are pure functions of arrays, whose leading axes are a batch of series. Every figure is a
shift from the baseline along one direction, in units of the measure's minimum shift.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from driftmap_auditor.compare.statistics import tails, wobble
from driftmap_auditor.compare.statistics.estimates import Floats
from driftmap_auditor.compare.statistics.wobble import Contrasts, Variation

WINDOWS = (1, 2, 3, 5, 7, 10, 15, 30, 60)  # days with an audit
SHORT_WINDOW = 2
LONG_WINDOW_FACTOR = 8
"""On the p-value of each longer window, since there are several of them."""
MAX_LATER_DAYS = 180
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
    history: History
    variation: Variation
    peers: int
    peer_variation: Variation
    across: Variation | None
    """Of a position and its peers, at right angles to the direction. None for one axis."""

    @property
    def wobble(self) -> Floats:
        """The posterior median, from all the earlier days."""
        first = np.broadcast_to(self.days == 1, self.reference.shape)
        return wobble.median_size(self._posterior(first)).reshape(first.shape[:-1])

    def evidence(
        self, shift: Floats, variance: Floats, least: float = 1, most: Floats | float = np.inf
    ) -> Evidence:
        """Adds today's run. A window counts if it is `least` from the baseline, and both today and
        its other days bear it out. The factor on its p-value is at `most` so much."""
        today = shift[..., None]
        mean = (self.earlier_sum + today) / self.days
        step = mean - self.reference
        others = self.earlier_sum - (self.days - 1) * (self.reference + step / 2)
        counts = (mean >= least) & (step >= least / 2)
        counts &= (today - self.reference >= step / 2) & (others >= 0)
        p = np.ones(counts.shape)
        p[counts] = self._p(counts, step, shift, variance)
        factors = np.minimum(np.where(self.days > SHORT_WINDOW, LONG_WINDOW_FACTOR, 1), most)
        p = np.where(counts, p * factors, 1)
        return Evidence(np.minimum(p.min(-1), 1), self.days[np.minimum(p, 1).argmin(-1)])

    def _p(
        self, chosen: NDArray[np.bool_], step: Floats, shift: Floats, variance: Floats
    ) -> Floats:
        """For each chosen series and window. A position's direction was chosen, so it has the
        wider tail of two axes."""
        *series, places = np.nonzero(chosen)
        days, days_before = self.days[places], self.days_before[places]

        def of_chosen(values: Floats) -> Floats:
            return np.broadcast_to(values[tuple(series)], places.shape)

        # Today and the day before agree closely after a change, and seldom do in a wide wobble.
        latest = wobble.one_step(
            of_chosen(shift - self.history.confirmed_shift[..., -1]),
            of_chosen(variance + self.history.confirmed_variance[..., -1]),
            counted=days > 1,
        )
        weights = wobble.posterior(self._posterior(chosen), latest)
        noise = (self.noise + variance[..., None] / self.days**2)[chosen]
        usual = noise[:, None] + wobble.mean_variance(days) + wobble.mean_variance(days_before)
        heavy = tails.heavy_chance((self.variation + self.peer_variation).rows(chosen))
        chances = tails.beyond(step[chosen], usual, days, heavy, axes=2 if self.across else 1)
        return np.asarray((weights * chances).sum(-1))

    def _posterior(self, chosen: NDArray[np.bool_]) -> Floats:
        """A row for each chosen series and window."""
        across = self.across.rows(chosen) if self.across else None
        prior = wobble.prior(self.peers, self.peer_variation.rows(chosen), across)
        return wobble.posterior(prior, self.variation.rows(chosen))


def windows(
    history: History, peers: Contrasts, across: Contrasts | None = None, *, today_only: bool = False
) -> Windows:
    """The longest window holds every day since the baseline, so that slow drift adds up."""
    longest = 1 if today_only else history.days - history.baseline_days + 1
    days = np.array([*(size for size in WINDOWS if size < longest), longest])
    before = history.days - days + 1
    in_window = (np.arange(history.days)[:, None] >= before).astype(float)
    in_reference = 1 - in_window
    noise = history.confirmed_variance @ in_window / days**2
    noise += history.variance @ in_reference / before**2
    squares = wobble.contrasts(history.shift) ** 2
    count = wobble.contrast_count(history.days)
    own = Contrasts(1, count, squares, squares[..., 0, :] ** 2, history.variance.mean(-1))
    return Windows(
        days=days,
        days_before=before,
        earlier_sum=history.confirmed_shift @ in_window,
        reference=history.shift @ in_reference / before,
        noise=noise,
        history=history,
        variation=own.variation(days),
        peers=peers.series,
        peer_variation=peers.variation(days),
        across=across.variation(days) if across else None,
    )
