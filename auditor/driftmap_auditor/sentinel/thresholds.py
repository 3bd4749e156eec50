"""How large a shift must be to call for another round, and to count as a change."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

from driftmap_auditor.model.sentinel import Signal
from driftmap_auditor.sentinel.reference import Reference

YEARLY_BUDGET = 0.01
"""The sentinel's part of a route's chance of any false page in a year."""
MIN_SHIFT = 0.4
"""No smaller share of unusual replies is a change: a date in the prompt can alter a few."""
MAX_WOBBLE_SHIFT = 0.8
"""So large a share is a change however much the bot has wobbled."""
WOBBLE_MARGIN = 2  # on its variance, since checks of one day can share one occasion
SCREEN_Z = 2.0
WOBBLE_PRIOR = 0.05**2  # the variance of a steady bot's mean shift, before any check
_NORMAL = NormalDist()


def critical_z(checks_per_year: float) -> float:
    return -_NORMAL.inv_cdf(YEARLY_BUDGET / checks_per_year / len(Signal))


@dataclass(frozen=True)
class Thresholds:
    """For one signal of one bot. The variances are of a shift."""

    z: float
    per_reply: float
    """The variance of one reply's score."""
    centre: float
    """A steady check's mean shift."""
    centre_error: float
    wobble: float
    """The variance between checks, beyond that of their replies."""

    @classmethod
    def learn(cls, reference: Reference, steady: Sequence[float], calls: int, z: float) -> Self:
        """`steady` holds the screened shifts of earlier steady checks, of `calls` replies each."""
        within, count = reference.variance / calls, len(steady)
        if count < 2:
            return cls(z, reference.variance, 0, reference.error, 0)
        mean = sum(steady) / count
        scatter = sum((shift - mean) ** 2 for shift in steady) / (count - 1)
        # Only what the replies' own variance cannot explain, by two standard errors, is wobble.
        wobble = max(scatter - within * (1 + 2 * math.sqrt(2 / (count - 1))), 0)
        # A lasting shift beyond chance means that whole prompts vary with the occasion, and then
        # their number varies as a binomial count does.
        lasting = max(mean - 2 * math.sqrt(reference.error + within / count), 0)
        wobble = WOBBLE_MARGIN * max(wobble, lasting * (1 - lasting) / len(reference.prompts))
        prior = reference.error + WOBBLE_PRIOR
        weight = prior / (prior + (within + wobble) / count)
        return cls(z, reference.variance, weight * mean, (1 - weight) * reference.error, wobble)

    def change(self, replies: int) -> float:
        noise = self.per_reply / replies + self.centre_error
        with_wobble = self.centre + self.z * math.sqrt(noise + self.wobble)
        return max(MIN_SHIFT, self.z * math.sqrt(noise), min(with_wobble, MAX_WOBBLE_SHIFT))

    def suspicion(self, replies: int, most_replies: int) -> float:
        """Under this, more replies are unlikely to show a change."""
        final = self.change(most_replies)
        chance = self.centre + SCREEN_Z * math.sqrt(self.per_reply / replies + self.wobble)
        return min(max(final / 2, chance), final)
