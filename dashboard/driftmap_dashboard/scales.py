"""The linear scale of a chart that is drawn in HTML."""

import math
from typing import NamedTuple

TICKS = 5


class Scale(NamedTuple):
    start: float
    end: float

    def percent(self, value: float) -> float:
        """How far along it the value lies."""
        return round(100 * (value - self.start) / (self.end - self.start), 2)

    def ticks(self) -> list[float]:
        """At most `TICKS` steps of 1, 2 or 5 times a power of ten."""
        low, high = sorted(self)
        least = (high - low) / TICKS
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * times for times in (1, 2, 5, 10) if power * times >= least)
        return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
