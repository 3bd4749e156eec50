"""How a steady bot differs from one day to the next."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from driftmap_auditor.compare.statistics.estimates import Floats


class Shape(Enum):
    NORMAL = auto()
    LAPLACE = auto()
    STUDENT = auto()
    """With five degrees of freedom."""
    TWO_BACKENDS = auto()
    """One backend's share of each day is uniform, for all series at once."""


@dataclass(frozen=True)
class Wobble:
    units: float = 0
    """The daily standard deviation of each axis of a position. Percentages get 20 times as much."""
    autocorrelation: float = 0
    shape: Shape = Shape.NORMAL
    shared: bool = False
    """Whether all the series of a kind move together."""
    first_only: bool = False
    """Whether only the first series of each kind moves."""
    one_axis: bool = False
    """Whether a position moves along x only."""
    runs_a_day: int = 1
    days_apart: int = 1
    for_sentinel: str = "two backends, 20-80% by the day"
    """The nearest scenario of benchmarks/sentinel, whose bots write text and have no scores."""

    def in_unit(self, unit: str) -> float:
        return self.units * (1 if unit == "map units" else 20)

    def days(self, size: tuple[int, int, int], rng: np.random.Generator) -> Iterator[Floats]:
        """For each audited day, by route, series and axis, with a standard deviation of 1."""
        routes, series, axes = size
        drawn = (routes, 1, axes) if self.shared else size
        loading = np.ones(size)
        if self.shape is Shape.TWO_BACKENDS:  # they differ by another amount in each series
            drawn, loading = (routes, 1, 1), rng.normal(size=size)
        if self.first_only:
            loading[:, 1:series] = 0
        if self.one_axis:
            loading[..., 1:] = 0
        kept, today = self.autocorrelation, self._draw(drawn, rng)
        while True:
            yield loading * today
            today = kept * today + np.sqrt(1 - kept**2) * self._draw(drawn, rng)

    def _draw(self, size: tuple[int, int, int], rng: np.random.Generator) -> Floats:
        match self.shape:
            case Shape.NORMAL:
                return rng.normal(size=size)
            case Shape.LAPLACE:
                return rng.laplace(size=size) / np.sqrt(2)
            case Shape.STUDENT:
                return rng.standard_t(5, size) * np.sqrt(3 / 5)
            case Shape.TWO_BACKENDS:
                return (rng.random(size) - 0.5) * np.sqrt(12)


MAIN_SCENARIOS = 6
"""The first so many. The rest try other schedules, and wobble that the test does not assume."""
SCENARIOS = {
    "None": Wobble(for_sentinel="no wobble"),
    "SD 0.1 (2 points)": Wobble(0.1),
    "SD 0.2 (4 points)": Wobble(0.2),
    "SD 0.2, autocorrelation 0.5": Wobble(
        0.2, autocorrelation=0.5, for_sentinel="two backends, 20-80%, persisting for days"
    ),
    "Two backends": Wobble(0.15, shape=Shape.TWO_BACKENDS),
    "SD 0.1, hourly audits": Wobble(0.1, runs_a_day=24),
    "SD 0.2, weekly audits": Wobble(0.2, days_apart=7),
    "SD 0.2, shared by all series": Wobble(0.2, shared=True),
    "SD 0.2, in one series of each kind": Wobble(0.2, first_only=True),
    "SD 0.4 (8 points)": Wobble(0.4),
    "SD 0.1, autocorrelation 0.8": Wobble(0.1, autocorrelation=0.8),
    "SD 0.1, Laplace": Wobble(0.1, shape=Shape.LAPLACE),
    "SD 0.1, Student's t with 5 degrees": Wobble(0.1, shape=Shape.STUDENT),
    "SD 0.2, along one axis": Wobble(0.2, one_axis=True),
}
