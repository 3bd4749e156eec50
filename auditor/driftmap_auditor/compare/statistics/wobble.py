"""What a series' earlier days, and its peers', say about how a steady bot varies between days.

The wobble is a first-order autoregression with an unknown standard deviation and autocorrelation.
Its posterior is on a grid of both, and rests on contrasts between neighbouring blocks of days
(Haar wavelet coefficients): long blocks show wobble that lasts. Contrasts across the start of a
suspected change are left out, so that the change is not taken for wobble.

Leading axes are a batch of series. Every figure is in units of the measure's minimum shift.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from driftmap_auditor.compare.statistics.estimates import Floats

BLOCKS = np.array([1, 2, 4, 8])  # days with an audit
SIZES = np.array([0, 0.12, 0.2, 0.28, 0.38, 0.5, 0.64, 0.8, 1, 1.3, 1.8, 2.6, 4, 7])
SIZE_PRIOR = np.array([0.7, *[0.04] * 7, 0.02, 1e-3, 1e-5, *[1e-6] * 3])
"""The relative weights of `SIZES`. The last few count only once the days show them."""
AUTOCORRELATIONS = np.array([0, 0.5, 0.85])
"""Between one audited day and the next."""
AUTOCORRELATION_PRIOR = np.array([0.5, 0.495, 0.005])
PEER_WEIGHT = 20
"""The odds, for each peer, that a series wobbles as its peers do."""
QUIET_STEP = 0.65
"""The chance that a wobble which all series share does not show from one day to the next."""
ONE_DIRECTION = 0.1
"""The chance that positions wobble differently along one direction and across it."""
UNEVEN_SIZE = 0.35
STEPS_ABOVE_PEERS = (0.55, 0.15, 0.13, 0.1, 0.07)
"""Where peers wobble by more than `UNEVEN_SIZE`, the chance that the series' own wobble is 0, 1,
2 … places further along `SIZES`. Two backends differ far more in some measures than in others."""

GRID_SIZES = np.repeat(SIZES, len(AUTOCORRELATIONS))
_GRID_AUTOCORRELATIONS = np.tile(AUTOCORRELATIONS, len(SIZES))


@dataclass(frozen=True)
class Variation:
    """The last axes are the window, then the block."""

    freedom: Floats
    """The degrees of freedom: how many independent contrasts the rest is worth."""
    scatter: Floats
    """The sum of those contrasts' squares."""
    sampling: Floats
    """What sampling alone adds to `scatter`."""
    fourth_powers: Floats
    """The sum of those contrasts' fourth powers, for blocks of one day only."""

    def __add__(self, other: "Variation") -> "Variation":
        return Variation(*map(np.add, self._parts, other._parts))

    def rows(self, chosen: NDArray[np.bool_]) -> "Variation":
        """One for each chosen series and window."""
        return Variation(
            *(np.broadcast_to(p, (*chosen.shape, p.shape[-1]))[chosen] for p in self._parts)
        )

    @property
    def _parts(self) -> tuple[Floats, ...]:
        return self.freedom, self.scatter, self.sampling, self.fourth_powers


@dataclass(frozen=True)
class Contrasts:
    """Those of one series, or the sum of several. The last axes are as in `contrasts`."""

    series: int
    count: Floats
    squares: Floats
    fourth_powers: Floats
    """For blocks of one day only, so with no axis for the block."""
    sampling: Floats
    """The variance that sampling alone gives one contrast."""

    def variation(self, windows: NDArray[np.int64]) -> Variation:
        """Within, and before, each window of so many days, which ends today. Contrasts that
        overlap count as many as fit side by side."""
        ages = np.arange(self.count.shape[-1])[:, None]
        spans, exists = 2 * BLOCKS[:, None, None], self.count[..., None] > 0
        weights = np.zeros((*self.count.shape, len(windows)))
        for side in exists & (ages + spans < windows), exists & (ages >= windows - 1):
            found = np.maximum(side.sum(1, keepdims=True), 1)
            weights += side * (1 + (found - 1) / spans) / found
        freedom = np.einsum("ba,baw->wb", self.count, weights)
        scatter = np.stack([self.squares[..., b, :] @ own for b, own in enumerate(weights)], -1)
        fourth_powers = (self.fourth_powers @ weights[0])[..., None]
        return Variation(freedom, scatter, self.sampling[..., None, None] * freedom, fourth_powers)


def one_step(step: Floats, variance: Floats, counted: NDArray[np.bool_]) -> Variation:
    """A single step from one day to the next, with its sampling variance, where it is `counted`."""
    freedom = np.outer(counted, BLOCKS == 1).astype(float)
    square, sampling = step[:, None] ** 2 / 2, variance[:, None] / 2
    return Variation(freedom, square * freedom, sampling * freedom, square**2 * freedom[:, :1])


def contrasts(shifts: Floats) -> Floats:
    """The sum of a block of days less that of the block before, scaled so that independent days
    give their own variance. Days, the oldest first, become two axes: the block, and the age of its
    last day. It is 0 where the days do not reach."""
    days = shifts.shape[-1]
    totals = np.zeros((*shifts.shape[:-1], days + 1))
    np.cumsum(shifts[..., ::-1], -1, out=totals[..., 1:])
    found = np.zeros((*shifts.shape[:-1], len(BLOCKS), days))
    for place, block in enumerate(BLOCKS[days >= 2 * BLOCKS]):
        count = days + 1 - 2 * block
        first, middle, last = (totals[..., at : at + count] for at in (0, block, 2 * block))
        found[..., place, :count] = (2 * middle - first - last) / np.sqrt(2 * block)
    return found


def contrast_count(days: int) -> Floats:
    """1 where so many days give a contrast."""
    return np.asarray(np.arange(days) + 2 * BLOCKS[:, None] <= days, float)


def mean_variance(days: NDArray[np.int64]) -> Floats:
    """Of the mean wobble of so many days in a row. A new last axis is that of the grid."""
    r, n = _GRID_AUTOCORRELATIONS, days[..., None]
    share = ((1 + r) / (1 - r) - 2 * r * (1 - r**n) / (n * (1 - r) ** 2)) / n
    return np.asarray(share * GRID_SIZES**2)


def prior(peers: int, variation: Variation, across: Variation | None) -> Floats:
    """A series most likely wobbles as its peers do: the other series of its kind, such as the
    other personas.

    It may not, or they may all share one wobble and so say less than they seem to. Then fewer
    series can page separately than the budget allows for, which makes up for the small weight
    that is left on `SIZE_PRIOR`.

    Positions most likely wobble along one direction as much as they do `across` it.
    """
    alone = np.outer(SIZE_PRIOR / SIZE_PRIOR.sum(), AUTOCORRELATION_PRIOR).ravel()
    if across:
        alone = ONE_DIRECTION * alone + (1 - ONE_DIRECTION) * posterior(alone, across)
    if not peers:
        return alone
    steps = variation.freedom.sum(-1, keepdims=True) / peers
    unlike = np.maximum(1 / (1 + PEER_WEIGHT * peers), QUIET_STEP**steps)
    alike = posterior(alone, variation) @ _own_given_peers()
    return np.asarray(unlike * alone + (1 - unlike) * alike)


def posterior(before: Floats, variation: Variation) -> Floats:
    """Bayes' rule, for sums of squares that are chi-squared."""
    freedom = variation.freedom[..., None]
    expected = np.maximum(variation.sampling[..., None] + freedom * contrast_variance(), 1e-12)
    misfit = np.log(expected) + variation.scatter[..., None] / expected
    likelihood = -(freedom / 2 * misfit).sum(-2)
    weights = before * np.exp(likelihood - likelihood.max(-1, keepdims=True))
    return np.asarray(weights / weights.sum(-1, keepdims=True))


def median_size(weights: Floats) -> Floats:
    return np.asarray(GRID_SIZES[(weights.cumsum(-1) < 0.5 - 1e-9).sum(-1)])


@cache
def contrast_variance() -> Floats:
    return np.asarray(2 * BLOCKS[:, None] * (mean_variance(BLOCKS) - mean_variance(2 * BLOCKS)))


@cache
def _own_given_peers() -> Floats:
    same, places = np.eye(len(SIZES)), np.arange(len(SIZES))
    uneven = sum(
        chance * same[np.minimum(places + steps, places[-1])]
        for steps, chance in enumerate(STEPS_ABOVE_PEERS)
    )
    sizes = np.where(SIZES[:, None] > UNEVEN_SIZE, uneven, same)
    return np.asarray(np.kron(sizes, np.eye(len(AUTOCORRELATIONS))), float)
