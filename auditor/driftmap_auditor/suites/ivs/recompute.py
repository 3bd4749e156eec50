"""The point estimates, recomputed from a bundle for `verify`.

This shares no code with scoring, and a released method never changes.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from driftmap_auditor.model.recomputation import Recomputed, Record, means_by_key

MAP_UNITS = 1e-5  # the most by which scoring rounds


def method_1(
    data: Any, probes: Sequence[Record], context: Record, reference: Record
) -> Iterator[Recomputed]:
    culture_map = context["fitted_map"] or reference["maps"][context["map"]]
    groups = defaultdict(list)
    for probe in probes:
        if probe["outcome"] == "answered":
            who = probe["country"] if probe["arm"] == "on" else probe["tags"]["language"]
            groups[probe["arm"], who].append(probe)
    for stated in data:
        country, arm = stated["country"], stated["policy"]
        off = arm == "off" and context["has_policy"]
        group = groups[("off", context["languages"][country]) if off else ("on", country)]
        point, target = _position(group, culture_map), culture_map["countries"].get(country)
        x, y = point or (None, None)
        distance = math.dist(point, (target["x"], target["y"])) if point and target else None
        for name, value in (("x", x), ("y", y), ("distance", distance)):
            yield Recomputed(f"{name} for {country}, policy {arm}", stated[name], value, MAP_UNITS)


def _position(answered: Sequence[Record], culture_map: Record) -> list[float] | None:
    """The projection of the item means, in which each wording counts alike."""
    by_wording = means_by_key(((p["item"], p["tags"]["wording"]), p["value"]) for p in answered)
    means = means_by_key((item, mean) for (item, _), mean in by_wording.items())
    weights = culture_map["coefficients"]
    if means.keys() != weights.keys():
        return None
    return [
        start + sum(weights[item][axis] * mean for item, mean in means.items())
        for axis, start in enumerate(culture_map["intercept"])
    ]
