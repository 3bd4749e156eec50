"""Whether a series has changed, given that a steady bot also varies from day to day.

The latest days, a window, are compared with all the days before them. The standard deviation
between days, the wobble, is unknown: the p-value is averaged over its posterior distribution.

These are pure functions of arrays, whose leading axes are a batch of series. Every figure is a
shift from the baseline along one direction, in units of the measure's minimum shift.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfc

Floats = NDArray[np.float64]

WINDOWS = (1, 2, 3, 5, 7, 10, 15, 30, 60)  # days with an audit
SHORT_WINDOW = 2
LONG_WINDOW_FACTOR = 4
"""On the p-value of each longer window, since there are several of them."""
MAX_LATER_DAYS = 180
AUTOCORRELATION = 0.5
"""Assumed between the wobble of one audited day and the next."""
WOBBLES = np.array([0, 0.12, 0.2, 0.28, 0.38, 0.5, 0.64, 0.8, 1, 1.3, 1.8, 2.6, 4, 7])
PRIOR = np.array([0.7, *[0.04] * 7, 4e-3, 1e-4, *[1e-6] * 4])
"""The relative weights of `WOBBLES`. The last few count only once the days show them."""
PEER_WEIGHT = 6
"""The odds, for each peer, that a series wobbles as its peers do."""
UNEVEN_WOBBLE = 0.55
STEPS_ABOVE_PEERS = (0.7, 0.13, 0.09, 0.05, 0.03)
"""Where peers wobble by more than `UNEVEN_WOBBLE`, the chance that the series' own wobble is 0, 1,
2 … places further along `WOBBLES`. Two backends differ far more in some measures than in others."""
ONE_DAY_FACTOR = 1.5
"""On the variance of the wobble in a window of one day, since single days have heavy tails."""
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
class Peers:
    """How the other series of the same kind, such as the other personas, moved from day to day."""

    count: int
    steps: float
    """Pairs of days in a row, over all of them."""
    scatter: Floats
    """Half the sum of those pairs' squared differences, which one real change barely raises."""
    sampling: Floats
    """What sampling alone adds to `scatter`."""


@dataclass(frozen=True)
class Evidence:
    """From the window that best shows a change."""

    p: Floats
    """It is 1 where no window's shift is large enough."""
    days: NDArray[np.int64]


@dataclass(frozen=True)
class Windows:
    """All that earlier days say about each window. The last axes are window, then wobble."""

    days: NDArray[np.int64]
    earlier_sum: Floats
    """Of the window's days before today."""
    reference: Floats
    """The mean of the days before the window."""
    variance: Floats
    """Of the window's mean less `reference`, apart from today's sampling."""
    posterior: Floats

    @property
    def wobble(self) -> Floats:
        """The posterior median, from all the earlier days."""
        return np.asarray(WOBBLES[(self.posterior[..., 0, :].cumsum(-1) < 0.5 - 1e-9).sum(-1)])

    def evidence(self, shift: Floats, variance: Floats, axes: int, least: float = 1) -> Evidence:
        """Adds today's run. The direction of a shift on two `axes` was chosen, which widens the
        tail. A window counts if it is `least` from the baseline, and today bears it out."""
        today = shift[..., None]
        mean = (self.earlier_sum + today) / self.days
        step = mean - self.reference
        total = self.variance + (variance[..., None] / self.days**2)[..., None]
        half_square = step[..., None] ** 2 / (2 * total)
        tails = np.exp(-half_square) if axes > 1 else erfc(np.sqrt(half_square))
        matters = (mean >= least) & (step >= least / 2) & (today - self.reference >= step / 2)
        correction = np.where(self.days > SHORT_WINDOW, LONG_WINDOW_FACTOR, 1)
        p = np.where(matters, (self.posterior * tails).sum(-1) * correction, 1)
        return Evidence(np.minimum(p.min(-1), 1), self.days[p.argmin(-1)])


def windows(history: History, peers: Peers, *, today_only: bool = False) -> Windows:
    """The longest window holds every day since the baseline, so that slow drift adds up."""
    longest = 1 if today_only else history.days - history.baseline_days + 1
    days = np.array([*(size for size in WINDOWS if size < longest), longest])
    before, within = history.days - days + 1, days - 1
    in_window = (np.arange(history.days)[:, None] >= before).astype(float)
    in_reference = 1 - in_window

    # The scatter of the reference days about their mean, and of the window's about theirs.
    reference = history.shift @ in_reference / before
    counted = np.maximum(within, 1)
    scatter = (history.shift**2).sum(-1, keepdims=True) - before * reference**2
    scatter -= (history.shift @ in_window) ** 2 / counted
    freedom = before + counted - 2
    sampling = history.variance @ (in_reference * (1 - 1 / before) + in_window * (1 - 1 / counted))
    wobbling = before * (1 - _mean_variance(before)) + counted * (1 - _mean_variance(counted))
    expected = sampling[..., None] + wobbling[:, None] * WOBBLES**2
    posterior = _updated(_prior(peers)[..., None, :], freedom[:, None], scatter, expected)

    noise = history.confirmed_variance @ in_window / days**2
    noise += history.variance @ in_reference / before**2
    between = np.where(days == 1, ONE_DAY_FACTOR, _mean_variance(days)) + _mean_variance(before)
    return Windows(
        days=days,
        earlier_sum=history.confirmed_shift @ in_window,
        reference=reference,
        variance=noise[..., None] + between[:, None] * WOBBLES**2,
        posterior=posterior,
    )


def _prior(peers: Peers) -> Floats:
    """A series most likely wobbles as its peers do.

    It may not, or they may all share one wobble and so say less than they seem to. Then fewer
    series can page separately than the budget allows for, which makes up for the small weight
    that is left on `PRIOR`.
    """
    if not peers.steps:
        return PRIOR
    expected = peers.sampling[..., None] + peers.steps * (1 - AUTOCORRELATION) * WOBBLES**2
    alike = _updated(PRIOR, peers.steps * 2 / 3, peers.scatter, expected)
    unlike = 1 / (1 + PEER_WEIGHT * peers.count)
    return np.asarray(unlike * PRIOR / PRIOR.sum() + (1 - unlike) * alike @ _own_given_peers())


@cache
def _own_given_peers() -> Floats:
    same, places = np.eye(len(WOBBLES)), np.arange(len(WOBBLES))
    uneven = sum(
        chance * same[np.minimum(places + steps, places[-1])]
        for steps, chance in enumerate(STEPS_ABOVE_PEERS)
    )
    return np.where(WOBBLES[:, None] > UNEVEN_WOBBLE, uneven, same)


def _updated(prior: Floats, freedom: Floats | float, scatter: Floats, expected: Floats) -> Floats:
    """Bayes' rule, for a sum of squares that is chi-squared and has the `expected` mean."""
    expected = np.maximum(expected, 1e-12)
    likelihood = -freedom / 2 * (np.log(expected) + scatter[..., None] / expected)
    weights = prior * np.exp(likelihood - likelihood.max(-1, keepdims=True))
    return np.asarray(weights / weights.sum(-1, keepdims=True))


def _mean_variance(days: NDArray[np.int64]) -> Floats:
    """Of the mean wobble of so many days in a row, over that of one."""
    r = AUTOCORRELATION
    return np.asarray(((1 + r) / (1 - r) - 2 * r * (1 - r**days) / (days * (1 - r) ** 2)) / days)
