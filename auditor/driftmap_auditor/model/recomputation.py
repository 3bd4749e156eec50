"""How `verify` recomputes a suite's point estimates from a bundle alone."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

Record = Mapping[str, Any]
"""A JSON object from the bundle."""


class Recomputed(NamedTuple):
    label: str
    stated: float | None
    """None where the result withholds the figure, which is then not checked."""
    recomputed: float | None
    tolerance: float = 0.0051
    """The default allows for rounding to two decimals."""

    @property
    def agrees(self) -> bool:
        if self.stated is None or self.recomputed is None:
            return self.stated is None
        return abs(self.stated - self.recomputed) <= self.tolerance


Method = Callable[[Any, Sequence[Record], Record, Record], Iterable[Recomputed]]
"""Gets `Scores.data`, the probes, the plan's context and the reference data.

The probes are the suite's planned ones, less failed calls. Each has the fields of `Probe`, with
`outcome`, `value` and `grades` as they stood at that revision of the result.
"""


@dataclass(frozen=True)
class Recomputation:
    """A method shares no code with the suite's scoring, and never changes once released."""

    methods: Mapping[int, Method]
    """By number, from 1. The chain records the highest with each result, and `verify` uses that
    one. When scoring comes to define a figure differently, add a method and keep the old ones."""
    reference: Callable[[], Record] = dict
    """JSON that the methods need besides the context. It is written into each bundle."""

    @property
    def current(self) -> int:
        return max(self.methods)


def means_by_key(pairs: Iterable[tuple[Any, float]]) -> dict[Any, float]:
    values = defaultdict(list)
    for key, value in pairs:
        values[key].append(value)
    return {key: fmean(each) for key, each in values.items()}
