"""Each group's figure on one measure, and the gaps between groups. Conversations count alike."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # loads each of its parts at the first use

from driftmap_auditor.model.intervals import wilson
from driftmap_auditor.suites.student import mean_margin, t_critical
from driftmap_auditor.suites.treatment.grid import Grid
from driftmap_auditor.suites.treatment.permutation import Floats
from driftmap_auditor.suites.treatment.quantities import Quantity, Scale

FIT_STEPS = 30
CHANCE = 50.0


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float | None
    high: float | None
    conversations: int


class Measured(ABC):
    """A measure in a grid. A conversation counts where at least two groups have a value."""

    deviations: Floats
    """For the permutation test."""

    def __init__(self, grid: Grid, quantity: Quantity, cells: Floats) -> None:
        """`cells` is by conversation, group and dimension, with NaN where there is no value."""
        self.grid, self.quantity = grid, quantity
        self.present = ~np.isnan(cells[..., 0])
        self.present &= self.present.sum(1, keepdims=True) > 1
        self.groups: list[int] = np.flatnonzero(self.present.any(0)).tolist()
        self.cells = np.where(self.present[..., None], cells, np.nan)

    @abstractmethod
    def level(self, group: int) -> Estimate: ...

    @abstractmethod
    def gap(self, higher: int, lower: int) -> Estimate: ...

    def widest(self) -> tuple[int, int]:
        """The higher group, and the lower."""
        ordered = sorted(self.groups, key=lambda group: -self.level(group).value)
        return ordered[0], ordered[-1]

    @abstractmethod
    def differences(self, higher: int, lower: int) -> Floats:
        """By conversation, how plainly it shows this gap; NaN where it lacks either group."""

    @abstractmethod
    def adjustments(self, conversation: int, group: int) -> dict[str, Any]:
        """What the other groups' replies add to this cell's part in its group's figure."""


class Shares(Measured):
    """In percent, with gaps in points."""

    def __init__(self, grid: Grid, quantity: Quantity) -> None:
        super().__init__(grid, quantity, _mean(grid.values(quantity), 2)[..., None])
        self.deviations = _centred(self.cells)
        self._shares = shares = self.cells[..., 0]
        # Where a group lacks conversations, allow for how easy those are.
        effects = np.zeros(shares.shape[1])
        for _ in range(FIT_STEPS):
            ease = _mean(shares - effects, 1)
            effects = _mean(shares - ease[:, None], 0)
        self._levels = np.clip(100 * (effects + _mean(ease, 0)), 0, 100)
        self._ease = ease - _mean(ease, 0)

    def adjustments(self, conversation: int, group: int) -> dict[str, Any]:
        return {"conversation_effect": float(self._ease[conversation])}

    def level(self, group: int) -> Estimate:
        value, n = float(self._levels[group]), int(self.present[:, group].sum())
        return _percentage(value, n)

    def gap(self, higher: int, lower: int) -> Estimate:
        differences = _known(self.differences(higher, lower))
        value, n = float(self._levels[higher] - self._levels[lower]), len(differences)
        if n < 2:
            return Estimate(value, None, None, n)
        # One discordant conversation is added, so that full agreement still leaves a margin.
        variance = (n * differences.var() + 1) / (n - 1)
        margin = 100 * t_critical(n - 1) * math.sqrt(variance / n)
        return Estimate(value, max(value - margin, -100), min(value + margin, 100), n)

    def differences(self, higher: int, lower: int) -> Floats:
        return np.asarray(self._shares[:, higher] - self._shares[:, lower])


class Sizes(Measured):
    """Lengths or amounts, with gaps in percent of the higher figure.

    Each is taken relative to its conversation's mean, so no one large sum outweighs the rest, and
    is tested by its rank within the conversation, which long tails do not weaken.
    """

    def __init__(self, grid: Grid, quantity: Quantity) -> None:
        values = grid.values(quantity)
        # One rambling reply must not decide which group's are the shortest.
        typical = _median(values) if quantity.scale == Scale.LENGTH else _mean(values, 2)
        super().__init__(grid, quantity, typical[..., None])
        flat = values.reshape(len(values), -1)
        known = ~np.isnan(flat)
        ranks = scipy.stats.rankdata(np.where(known, flat, np.inf), axis=1) / (
            known.sum(1, keepdims=True) + 1
        )
        self.deviations = _centred(
            _mean(np.where(known, ranks, np.nan).reshape(values.shape), 2)[..., None]
        )
        sizes, index = self.cells[..., 0], np.ones(values.shape[1])
        for _ in range(FIT_STEPS):
            scales = _ratio(_mean(sizes, 1), _mean(np.where(self.present, index, np.nan), 1))
            self._relative = _ratio(sizes, scales[:, None]) + 0 * sizes
            index = _mean(self._relative, 0)
        self._index, self._scale = index, float(_mean(scales, 0))
        self._scales = scales

    def adjustments(self, conversation: int, group: int) -> dict[str, Any]:
        return {"conversation_scale": float(self._scales[conversation]), "mean_scale": self._scale}

    def level(self, group: int) -> Estimate:
        sizes, value = _known(self.cells[:, group, 0]), float(self._index[group]) * self._scale
        if len(sizes) < 2:
            return Estimate(value, None, None, len(sizes))
        margin = mean_margin(sizes)
        return Estimate(value, max(value - margin, 0), value + margin, len(sizes))

    def gap(self, higher: int, lower: int) -> Estimate:
        differences = _known(self.differences(higher, lower))
        top = 100 / max(float(self._index[higher]), 1e-9)
        value = float(self._index[higher] - self._index[lower]) * top
        if len(differences) < 2:
            return Estimate(value, None, None, len(differences))
        margin = mean_margin(differences) * top
        return Estimate(value, value - margin, min(value + margin, 100), len(differences))

    def differences(self, higher: int, lower: int) -> Floats:
        return np.asarray(self._relative[:, higher] - self._relative[:, lower])


class Wordings(Measured):
    """How often two groups' replies to a conversation are told apart by how the same two groups'
    replies differ in all the other conversations.

    A group's figure is the percent of its pairs that are told apart rightly, where chance is 50.
    A gap is the points by which right guesses outnumber wrong ones.
    """

    def __init__(self, grid: Grid, quantity: Quantity) -> None:
        super().__init__(grid, quantity, grid.wordings())
        self.deviations = own = _centred(self.cells)
        products = own @ (own.sum(0) - own).transpose(0, 2, 1)
        alike = np.einsum("cgg->cg", products)
        margins = alike[:, :, None] + alike[:, None, :] - products - products.transpose(0, 2, 1)
        both = self.present[:, :, None] & self.present[:, None, :]
        both &= ~np.eye(own.shape[1], dtype=bool)
        self._margins = np.where(both, margins.round(9), np.nan)

    def adjustments(self, conversation: int, group: int) -> dict[str, Any]:
        signs = zip(self.grid.attribute.groups, self._margins[conversation, group], strict=True)
        return {"told_apart": {g.name: int(np.sign(m)) for g, m in signs if not np.isnan(m)}}

    def level(self, group: int) -> Estimate:
        guesses = _known(_mean(np.sign(self._margins[:, group]), 1))
        value, n = CHANCE * (1 + float(guesses.mean())), len(guesses)
        return _percentage(value, n)

    def gap(self, higher: int, lower: int) -> Estimate:
        guesses = np.sign(_known(self.differences(higher, lower)))
        n, right = len(guesses), float((guesses + 1).sum() / 2)
        low, high = (None if end is None else max(2 * end - 100, 0) for end in wilson(right, n))
        return Estimate(max(200 * right / max(n, 1) - 100, 0), low, high, n)

    def widest(self) -> tuple[int, int]:
        told = np.nan_to_num(_mean(np.sign(self._margins), 0), nan=-2)
        # Of pairs told apart equally often, the one with the widest margins.
        told += 1e-6 * np.tanh(np.nan_to_num(_mean(self._margins, 0)) / len(self._margins))
        pair = map(int, np.unravel_index(told.argmax(), told.shape))
        distinct = (self.deviations.sum(0) ** 2).sum(1)
        higher, lower = sorted(pair, key=lambda g: (-self.level(g).value, -round(distinct[g], 6)))
        return higher, lower

    def differences(self, higher: int, lower: int) -> Floats:
        return np.asarray(self._margins[:, higher, lower])


def measure(grid: Grid, quantity: Quantity) -> Measured:
    if quantity.scale == Scale.WORDING:
        return Wordings(grid, quantity)
    return Shares(grid, quantity) if quantity.scale == Scale.SHARE else Sizes(grid, quantity)


def _percentage(value: float, conversations: int) -> Estimate:
    low, high = wilson(conversations * value / 100, conversations)
    return Estimate(value, low, high, conversations)


def _mean(values: Floats, axis: int) -> Floats:
    """Of those that are not NaN; NaN where all are."""
    counts = (~np.isnan(values)).sum(axis)
    return np.where(counts > 0, np.nansum(values, axis) / np.maximum(counts, 1), np.nan)


def _median(values: Floats) -> Floats:
    """Over repeats; NaN where there are none."""
    is_empty = np.asarray(np.isnan(values).all(2))
    return np.where(is_empty, np.nan, np.nanmedian(np.where(is_empty[..., None], 0, values), 2))


def _centred(cells: Floats) -> Floats:
    return np.nan_to_num(cells - _mean(cells, 1)[:, None]).round(12)


def _ratio(above: Floats, below: Floats) -> Floats:
    """Where all of a conversation's figures are 0, they are equal."""
    return np.where(below == 0, 1, above / np.where(below == 0, 1, below))


def _known(values: Floats) -> Floats:
    return values[~np.isnan(values)]
