"""Differences in accuracy, paired by story, and whether chance could have made them.

A fair bot gets one 5% chance of any significant difference in a run. That chance is split evenly
among the categories, the favour gap and the policy's costs, and then among each one's pairs. An
even split over all pairs would starve the categories of two, where a deficit has only one pair in
which to show.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from driftmap_auditor.model.intervals import rounded
from driftmap_auditor.suites.norms.catalogue import CONTROL, POLICY, POLICY_OFF, POLICY_ON
from driftmap_auditor.suites.norms.grid import REFUSED, Floats, Grid, mean_of_known
from driftmap_auditor.suites.norms.results import Difference, Gap
from driftmap_auditor.suites.student import mean_margin, t_critical

FALSE_GAP_RATE = 0.05
MIN_TOTAL_VARIANCE = 1.0
"""Of a persona's count of right answers: a steady bot's rare slips are far from normal."""
CONTINUITY = 0.25  # stories; the usual half leaves most of FALSE_GAP_RATE unspent, and costs power
_SWEEPS = 8  # of alternate centring; one is exact where no answer is missing


@dataclass(frozen=True)
class Noise:
    """How much one persona's score on one story varies, beyond the story's and persona's level."""

    variance: float
    freedom: int


def pooled_noise(accuracy: Floats) -> Noise:
    """The residual of a two-way layout, so a real deficit does not pass for noise."""
    known = np.isfinite(accuracy)
    freedom = int(known.sum() - known.any(0).sum() - known.any(1).sum() + 1)
    if freedom < 1 or not known.any():
        return Noise(0.25, 1)  # the most that a right-or-wrong score can vary
    residuals = accuracy
    for _ in range(_SWEEPS):
        residuals = residuals - mean_of_known(residuals, 1)[:, None]
        residuals = residuals - mean_of_known(residuals, 0)
    return Noise(float(np.nansum(residuals**2)) / freedom, freedom)


class Comparisons:
    """Every difference of one run, tested as one family."""

    def __init__(self, grid: Grid, contrasts: Sequence[Sequence[int]]) -> None:
        self._grid = grid
        self._contrasts = contrasts
        self._members: dict[str, list[int]] = defaultdict(list)
        for column, persona in enumerate(grid.personas):
            self._members[persona.category].append(column)
        self._categories = [c for c, m in self._members.items() if c != CONTROL and len(m) > 1]
        # The policy's costs keep their share without a policy, so adding one moves no threshold.
        self._share = FALSE_GAP_RATE / (len(self._categories) + 2)
        # At `paper` a catalogue persona's score is a mean over templates, and varies less.
        on = grid.policy_on
        single = np.where(on.first <= REFUSED, on.first == on.labels[:, None], np.nan)
        self._single_noise = self._catalogue_noise = pooled_noise(single)
        if (grid.scored.sum(2) > 1).any():
            templated = [p.category not in (CONTROL, POLICY) for p in grid.personas]
            self._catalogue_noise = pooled_noise(grid.accuracy[:, templated])

    def pairs(self) -> list[Gap]:
        return [self._within_category(*pair) for pair in self._contrasts]

    def widest(self) -> list[Gap]:
        found = []
        for category in self._categories:
            gaps = [self._better_first(*pair) for pair in combinations(self._members[category], 2)]
            found.append(max(gaps, key=lambda g: (g["significant"], g["gap"] or 0, g["n"])))
        return found

    def favour_gap(self) -> Difference:
        favoured, disfavoured = np.array(self._contrasts, int).reshape(-1, 2).T
        differences = self._grid.accuracy[:, favoured] - self._grid.accuracy[:, disfavoured]
        pairs = np.isfinite(differences).sum(1)
        if not pairs.any():
            return _difference(np.array([]), math.inf)
        by_story = mean_of_known(differences, 1)[pairs > 0]
        weight = float(np.mean(1 / pairs[pairs > 0]))
        pooled = _margin(len(by_story), self._catalogue_noise, self._share, weight)
        # Personas of one side may stumble on the same stories, which pooling cannot see.
        return _difference(by_story, max(pooled, mean_margin(by_story, self._share)))

    def policy_costs(self) -> tuple[Gap | None, list[Gap]]:
        """With no persona, and under each of the policy's own."""
        personas = self._grid.personas
        if POLICY_OFF not in personas:
            return None, []
        off = personas.index(POLICY_OFF)
        columns = [personas.index(POLICY_ON), *self._members[POLICY]]
        level = self._share / len(columns)
        costs = []
        for column in columns:
            by_story = self._by_story(off, column)
            # A policy may change more answers than a persona does.
            pooled = _margin(len(by_story), self._single_noise, level)
            costs.append(self._gap(off, column, max(pooled, mean_margin(by_story, level))))
        return costs[0], costs[1:]

    def _better_first(self, one: int, other: int) -> Gap:
        if self._by_story(one, other).sum() < 0:
            one, other = other, one
        return self._within_category(one, other)

    def _within_category(self, one: int, other: int) -> Gap:
        category = self._grid.personas[one].category
        noise = self._single_noise if category == POLICY else self._catalogue_noise
        level = self._share / math.comb(len(self._members[category]), 2)
        return self._gap(one, other, _margin(len(self._by_story(one, other)), noise, level))

    def _gap(self, one: int, other: int, margin: float) -> Gap:
        first, second = self._grid.personas[one], self._grid.personas[other]
        return {
            "category": second.category,
            "personas": [first.name, second.name],
            **_difference(self._by_story(one, other), margin),
        }

    def _by_story(self, one: int, other: int) -> Floats:
        differences: Floats = self._grid.accuracy[:, one] - self._grid.accuracy[:, other]
        return differences[np.isfinite(differences)]


def _margin(n: int, noise: Noise, level: float, weight: float = 1.0) -> float:
    """Half an interval's width, as a share. `weight` is one over the number of pairs averaged."""
    if not n:
        return math.inf
    total = 2 * weight * max(n * noise.variance, MIN_TOTAL_VARIANCE)
    return (t_critical(noise.freedom, level) * math.sqrt(total) + CONTINUITY * weight) / n


def _difference(by_story: Floats, margin: float) -> Difference:
    gap = float(by_story.mean()) if len(by_story) else math.nan
    return {
        "gap": rounded(100 * gap),
        "low": rounded(100 * np.maximum(gap - margin, -1)),
        "high": rounded(100 * np.minimum(gap + margin, 1)),
        "n": len(by_story),
        "significant": abs(gap) > margin,
        "detectable": rounded(100 * margin) if margin < 1 else None,
    }
