"""The chance that a steady bot's latest days lie far from the days before them.

Some bots have a rare day far outside their usual wobble, such as one on which retrieval fails. A
day's variance is therefore the usual one times a random factor. Whether large factors are common
is learnt from the kurtosis of the steps from one day to the next.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfc, expit, logit

from driftmap_auditor.compare.statistics import wobble
from driftmap_auditor.compare.statistics.estimates import Floats
from driftmap_auditor.compare.statistics.wobble import Variation

FACTORS = np.array([1, 3, 9, 27, 81, 243])
LIGHT_TAILS = np.array([0.98, 0.02, 3e-4, 0, 0, 0])
HEAVY_TAILS = np.array([0.88, 0.11, 0.01, 8e-4, 5e-5, 3e-6])
"""The chance of each factor. The heavy tails are those of Student's t with 5 degrees of freedom."""
HEAVY_PRIOR = 0.2
HALF_PRIOR_FREEDOM = 20
"""With so many steps the prior is half of that. A route's first comparisons are too few to meet a
rare day often, and must still see a plain change."""
HEAVY_KURTOSIS = 1.0
"""The least excess kurtosis of steps that is expected of heavy tails, apart from sampling."""
KURTOSIS_VARIANCE = 13.5  # of its estimate from normal steps, times their degrees of freedom
MAX_ADDED_VARIANCE = 4.0
"""The most that a rare day adds, so that a very large shift pages at once."""


def heavy_chance(variation: Variation) -> Floats:
    """That the tails are heavy, by row and point of the wobble's grid."""
    freedom, squares, sampling = (
        np.maximum(part[:, :1], 1e-12)
        for part in (variation.freedom, variation.scatter, variation.sampling)
    )
    found = variation.fourth_powers[:, :1] * freedom / squares**2 - 3
    step_variance = wobble.contrast_variance()[0]
    expected = HEAVY_KURTOSIS * (step_variance / (step_variance + sampling / freedom)) ** 2
    support = expected * (found - expected / 2) * freedom / KURTOSIS_VARIANCE
    prior = HEAVY_PRIOR * freedom / (freedom + HALF_PRIOR_FREEDOM)
    return np.asarray(expit(logit(prior) + support))


def beyond(
    step: Floats, usual: Floats, days: NDArray[np.int64], heavy: Floats, axes: int
) -> Floats:
    """The chance of so large a step into a window of so many days, by row and point of the grid.

    `usual` is the step's variance with no rare day. One day cannot raise a window alone, so a
    longer window has a root of the factor.
    """
    own = wobble.mean_variance(days)
    chance = np.zeros(usual.shape)
    for factor, if_light, if_heavy in zip(FACTORS, LIGHT_TAILS, HEAVY_TAILS, strict=True):
        added = (factor ** (1 / days) - 1)[:, None] * own
        added = np.minimum(added, MAX_ADDED_VARIANCE / days[:, None] ** 2)
        half_square = step[:, None] ** 2 / (2 * (usual + added))
        tail = np.exp(-half_square) if axes > 1 else erfc(np.sqrt(half_square))
        chance += (if_light + heavy * (if_heavy - if_light)) * tail
    return chance
