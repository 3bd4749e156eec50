"""Tokens, and what they cost."""

from collections.abc import Iterable
from dataclasses import dataclass

from driftmap_core.settings.audit import Price


@dataclass(frozen=True)
class Usage:
    """Counted or expected. `cached_tokens` are among the `input_tokens`."""

    calls: float = 0
    input_tokens: float = 0
    cached_tokens: float = 0
    output_tokens: float = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            *(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def __mul__(self, times: float) -> "Usage":
        return Usage(*(value * times for value in vars(self).values()))

    def cost(self, price: Price) -> float:
        cached = min(self.cached_tokens, self.input_tokens)
        return (
            (self.input_tokens - cached) * price.input
            + cached * (price.input if price.cached is None else price.cached)
            + self.output_tokens * price.output
        ) / 1e6


def reported_total(counts: Iterable[int | None]) -> int | None:
    """None where the upstream reported no count at all."""
    reported = [count for count in counts if count is not None]
    return sum(reported) if reported else None


def format_cost(cost: float | None, currency: str | None) -> str:
    if cost is None:
        return "an unknown cost"
    return f"{cost:,.{4 if 0 < cost < 0.1 else 2}f} {currency}"
