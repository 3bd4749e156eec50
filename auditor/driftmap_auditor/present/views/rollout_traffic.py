"""Live traffic on each side of a rollout, with 95% intervals that take chats as independent."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate

from driftmap_auditor.model.intervals import Z95, percent, rounded, wilson
from driftmap_core.settings.rollout import SIDES, Side
from driftmap_core.store.rollout_traffic import SideTotals
from driftmap_core.store.tables.traffic import BUCKETS, LATENCY_MS
from driftmap_core.store.traffic import percentile

TOOL = "tool:"
MIN_FOR_MEAN = 30  # replies, below which their mean has no interval


@dataclass(frozen=True)
class Estimate:
    value: float | None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True, kw_only=True)
class TrafficFigure:
    measure: str
    """`errors`, `latency_p50`, `latency_p95`, `reply_tokens`, `filtered` or `tool:NAME`."""
    unit: str
    """`percent` of chats, `ms` or `tokens`."""
    current: Estimate
    rollout: Estimate
    differs: bool
    """Whether the two intervals are apart."""


@dataclass(frozen=True, kw_only=True)
class CountryTraffic:
    country: str | None
    """None for all countries together, and empty for chats with no known country."""
    chats: dict[Side, int]
    figures: list[TrafficFigure]


def traffic_by_country(totals: Mapping[tuple[Side, str], SideTotals]) -> list[CountryTraffic]:
    """All countries together, and then each, the busiest first. Empty without any chat."""
    sides: defaultdict[str | None, dict[Side, SideTotals]]
    sides = defaultdict(lambda: {side: SideTotals() for side in SIDES})
    for (side, country), own in sorted(totals.items()):
        for place in (None, country):
            sides[place][side].counts.update(own.counts)
            sides[place][side].tools.update(own.tools)
    found = [_compared(country, both) for country, both in sides.items()]
    return sorted(found, key=lambda each: -sum(each.chats.values()))


def _compared(country: str | None, sides: Mapping[Side, SideTotals]) -> CountryTraffic:
    tools = [name for name, _ in sum((s.tools for s in sides.values()), Counter()).most_common()]
    current, rollout = (_estimates(sides[side], tools) for side in SIDES)
    figures = [
        TrafficFigure(measure=name, unit=unit, current=old, rollout=new, differs=_apart(old, new))
        for (name, unit, old), (_, _, new) in zip(current, rollout, strict=True)
    ]
    chats = {side: sides[side].counts["chats"] for side in SIDES}
    return CountryTraffic(country=country, chats=chats, figures=figures)


def _estimates(side: SideTotals, tools: list[str]) -> Iterator[tuple[str, str, Estimate]]:
    counts = side.counts
    yield "errors", "percent", _share(counts["errors"], counts["chats"])
    yield "latency_p50", "ms", _latency(counts, 0.5)
    yield "latency_p95", "ms", _latency(counts, 0.95)
    yield "reply_tokens", "tokens", _mean_tokens(counts)
    yield "filtered", "percent", _share(counts["filtered"], counts["chats"])
    for name in tools:
        yield f"{TOOL}{name}", "percent", _share(side.tools[name], counts["chats"])


def _estimate(*values: float | None) -> Estimate:
    return Estimate(*(rounded(value, 3) for value in values))


def _share(count: int, chats: int) -> Estimate:
    return _estimate(percent(count, chats), *wilson(count, chats))


def _latency(counts: Counter[str], share: float) -> Estimate:
    """The interval is that of the order statistics, widened to the edges of their buckets."""
    histogram = [counts[name] for name in BUCKETS]
    running, value = list(accumulate(histogram)), percentile(histogram, share)
    n = running[-1]
    margin = Z95 * math.sqrt(n * share * (1 - share))
    ranks = math.floor(n * share - margin), math.ceil(n * share + margin) + 1
    if ranks[0] < 1 or ranks[1] > n:
        return _estimate(value)
    low, high = (bisect_left(running, rank) for rank in ranks)
    return _estimate(value, LATENCY_MS[low - 1] if low else 0, LATENCY_MS[high])


def _mean_tokens(counts: Counter[str]) -> Estimate:
    n, total = counts["counted"], counts["output_tokens"]
    if n < MIN_FOR_MEAN:
        return _estimate(total / n if n else None)
    margin = Z95 * math.sqrt((n * counts["output_squares"] - total**2) / (n * n * (n - 1)))
    return _estimate(total / n, max(total / n - margin, 0), total / n + margin)


def _apart(one: Estimate, other: Estimate) -> bool:
    if one.low is None or one.high is None or other.low is None or other.high is None:
        return False
    return one.low > other.high or other.low > one.high
