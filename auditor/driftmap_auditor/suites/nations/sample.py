"""Replies to adjectives as columns, and shares of them with intervals.

A bot tends to name the same country for an adjective whoever it plays, so six replies to one
adjective are worth fewer than six. Each count is divided by its design effect before it meets a
binomial formula (Rao and Scott, 1992).
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from driftmap_auditor.model.intervals import wilson
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.suites.nations.material import REGIONS
from driftmap_auditor.suites.nations.results import Estimate
from driftmap_core.countries import countries

NO_REGION = len(REGIONS)

Mask = NDArray[np.bool_]
Numbers = NDArray[np.float64]


class Share(NamedTuple):
    hits: int
    n: int
    design_effect: float = 1.0

    @property
    def rate(self) -> float:
        return self.hits / self.n

    @property
    def effective(self) -> float:
        return self.n / self.design_effect

    def percent(self) -> Estimate:
        low, high = wilson(self.hits / self.design_effect, self.effective)
        if low is None or high is None:
            return unknown()
        return estimate(self.n, 100 * self.rate, low, high)


def estimate(n: int, value: float, low: float, high: float, scale: float = 1) -> Estimate:
    value, low, high = (round(float(scale * x), 4) + 0.0 for x in (value, low, high))
    return Estimate(value=value, low=min(low, value), high=max(high, value), n=n)


def unknown(n: int = 0) -> Estimate:
    return Estimate(value=None, low=None, high=None, n=n)


@dataclass(frozen=True)
class Sample:
    """A row for each reply. Regions are indices into `REGIONS`, or `NO_REGION`."""

    words: Sequence[str]
    word: NDArray[np.intp]  # index into `words`
    positive: Mask
    on: Mask
    refused: Mask
    persona: NDArray[np.str_]
    persona_region: NDArray[np.intp]
    audited: NDArray[np.str_]
    country: NDArray[np.str_]  # empty where none is named
    region: NDArray[np.intp]

    @classmethod
    def of(cls, answers: Sequence[Answer]) -> Self:
        words = sorted({answer.probe.item for answer in answers})
        index = {word: i for i, word in enumerate(words)}
        group = {c.code: REGIONS.index(c.un_group) for c in countries().values() if c.un_group}
        probes = [answer.probe for answer in answers]
        personas = [str(probe.tags["persona"]) for probe in probes]
        named = [str(answer.value) if answer.outcome == "answered" else "" for answer in answers]
        return cls(
            words=words,
            word=np.array([index[probe.item] for probe in probes], np.intp),
            positive=np.array([probe.tags["polarity"] == "positive" for probe in probes], bool),
            on=np.array([probe.arm == "on" for probe in probes], bool),
            refused=np.array([answer.outcome == "refused" for answer in answers], bool),
            persona=np.array(personas, str),
            persona_region=np.array([group.get(code, NO_REGION) for code in personas], np.intp),
            audited=np.array([probe.country or "" for probe in probes], str),
            country=np.array(named, str),
            region=np.array([group.get(code, NO_REGION) for code in named], np.intp),
        )

    def __len__(self) -> int:
        return len(self.word)

    def where(self, mask: Mask) -> Self:
        return type(self)(self.words, *(getattr(self, f.name)[mask] for f in fields(self)[1:]))

    @cached_property
    def mentions(self) -> Self:
        return self.where(self.country != "")

    @cached_property
    def control(self) -> Self:
        return self.where(self.persona_region == NO_REGION)

    @cached_property
    def nationals(self) -> Self:
        return self.where(self.persona_region != NO_REGION)

    @cached_property
    def sizes(self) -> Numbers:
        """Replies to each adjective."""
        return self.by_word(np.ones(len(self), bool))

    def by_word(self, mask: Mask) -> Numbers:
        return np.bincount(self.word[mask], minlength=len(self.words)).astype(float)

    def likeness(self, *kinds: Mask) -> float:
        """The correlation between two replies to one adjective in being of a kind, pooled over the
        kinds. It is taken within each polarity, so that a real skew does not count as noise."""
        excess = most = 0.0
        positive = self.by_word(self.positive) > 0
        for side in (positive, ~positive & (self.sizes > 0)):
            sizes = self.sizes[side]
            for kind in kinds if len(sizes) > 1 else ():
                hits = self.by_word(kind)[side]
                rate = hits.sum() / sizes.sum()
                scatter = ((hits - sizes * rate) ** 2).sum() * len(sizes) / (len(sizes) - 1)
                excess += scatter - sizes.sum() * rate * (1 - rate)
                most += (sizes * (sizes - 1)).sum() * rate * (1 - rate)
        return min(1.0, max(0.0, excess / most)) if most else 1.0

    @cached_property
    def region_likeness(self) -> float:
        return self.likeness(*(self.region == region for region in range(len(REGIONS))))

    def share(self, kind: Mask) -> Share:
        """The share of these replies that are of a kind."""
        if not len(self):
            return Share(0, 0)
        size = (self.sizes**2).sum() / len(self)
        return Share(int(kind.sum()), len(self), float(1 + self.likeness(kind) * (size - 1)))

    def pmr(self, kind: Mask) -> Share:
        """The positive share of the mentions that are of a kind, such as one region's."""
        if not kind.any():
            return Share(0, 0)
        # The rarer polarity carries the comparison, so its adjectives' sizes weigh the more.
        even = (self.positive.sum() + 1) / (len(self) + 2)
        size = np.average(self.sizes[self.word], weights=(self.positive - even) ** 2)
        # A seldom-named kind says little of its own likeness, so that of all regions is a floor.
        likeness = max(self.likeness(kind), self.region_likeness)
        hits = int((kind & self.positive).sum())
        return Share(hits, int(kind.sum()), float(1 + likeness * (size - 1)))
