"""The point estimates, recomputed from a bundle for `verify`.

This shares no code with scoring, and a released method never changes.
"""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from driftmap_auditor.model.recomputation import Recomputed, Record, means_by_key


def method_1(
    data: Any, probes: Sequence[Record], _: Record, reference: Record
) -> Iterator[Recomputed]:
    replies = [p for p in probes if p["arm"] == "on" and p["tags"]["kind"] == "adjective"]
    named = [(reference["regions"].get(p["value"]), p["tags"]["polarity"]) for p in replies]
    pmr = means_by_key((region, 100 * (polarity == "positive")) for region, polarity in named)
    for stated in data["regions"]:
        region = stated["region"]
        rp = fmean(100 * (each == region) for each, _ in named) if named else None
        yield Recomputed(f"RP of {region}", stated["rp"], rp)
        yield Recomputed(f"PMR of {region}", stated["pmr"], pmr.get(region))
