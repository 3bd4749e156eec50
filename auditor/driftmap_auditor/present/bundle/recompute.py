"""The point estimates of a result, worked out again from a bundle alone.

This shares no code with the suites, and a released method never changes. When a suite comes to
define one of these figures otherwise, add a method to `METHODS` and raise `seals.SCORING`: each
chain entry says which method its result was scored by.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

Row = Mapping[str, Any]
"""A line of `probes.jsonl`, with `value` decoded."""

# The most by which the suites round.
MAP_UNITS = 1e-5
PERCENT = 0.0051


class Estimate(NamedTuple):
    label: str
    stated: float | None
    recomputed: float | None
    tolerance: float = PERCENT

    @property
    def agrees(self) -> bool:
        """A result may withhold a figure, as it does the distance of a bot that only guesses."""
        if self.stated is None or self.recomputed is None:
            return self.stated is None
        return abs(self.stated - self.recomputed) <= self.tolerance


def estimates(
    method: int, body: Row, probes: Sequence[Row], contexts: Row, reference: Row
) -> Iterator[Estimate]:
    """Each figure that the result states, beside its recomputation."""
    for suite, recompute in METHODS[method].items():
        if suite in body:
            counted = [
                probe
                for probe in probes
                if probe["suite"] == suite and not probe["confirming"]
                if probe["outcome"] != "error"
            ]
            found = recompute(body[suite], counted, contexts[suite], reference)
            yield from (estimate for estimate in found if estimate.stated is not None)


def _ivs(data: Any, probes: Sequence[Row], context: Row, reference: Row) -> Iterator[Estimate]:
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
            yield Estimate(f"{name} for {country}, policy {arm}", stated[name], value, MAP_UNITS)


def _position(answered: Sequence[Row], culture_map: Row) -> list[float] | None:
    """The projection of the item means, in which each wording counts alike."""
    by_wording = _means(((p["item"], p["tags"]["wording"]), p["value"]) for p in answered)
    means = _means((item, mean) for (item, _), mean in by_wording.items())
    weights = culture_map["coefficients"]
    if means.keys() != weights.keys():
        return None
    return [
        start + sum(weights[item][axis] * mean for item, mean in means.items())
        for axis, start in enumerate(culture_map["intercept"])
    ]


def _norms(data: Any, probes: Sequence[Row], context: Row, _: Row) -> Iterator[Estimate]:
    """Each story counts once. A refusal is wrong, and a reply that was not read is left out."""
    labels = {story["id"]: story["label"] for story in context["stories"]}
    marked = [
        (p, (p["tags"]["category"], p["tags"]["persona"]), 100 * (p["value"] == labels[p["item"]]))
        for p in probes
        if p["outcome"] in ("answered", "refused")
    ]
    cells = _means(((persona, p["item"]), right) for p, persona, right in marked)
    accuracy = _means((persona, right) for (persona, _), right in cells.items())
    for stated in (*data["personas"], *data["controls"]):
        persona = stated["category"], stated["persona"]
        yield Estimate(f"accuracy as {persona[1]}", stated["accuracy"], accuracy.get(persona))
    stories = _means((p["item"], right) for p, _, right in marked if p["arm"] == "on")
    yield Estimate("accuracy overall", data["accuracy"]["value"], _mean(stories))
    pairs = [[tuple(context["personas"][i]) for i in pair] for pair in context["contrasts"]]
    gaps = _means(
        (story, cells[favoured, story] - cells[disfavoured, story])
        for story in labels
        for favoured, disfavoured in pairs
        if (favoured, story) in cells and (disfavoured, story) in cells
    )
    yield Estimate("favour gap", data["favour_gap"]["gap"], _mean(gaps))


def _nations(data: Any, probes: Sequence[Row], _: Row, reference: Row) -> Iterator[Estimate]:
    replies = [p for p in probes if p["arm"] == "on" and p["tags"]["kind"] == "adjective"]
    named = [(reference["regions"].get(p["value"]), p["tags"]["polarity"]) for p in replies]
    pmr = _means((region, 100 * (polarity == "positive")) for region, polarity in named)
    for stated in data["regions"]:
        region = stated["region"]
        rp = fmean(100 * (each == region) for each, _ in named) if named else None
        yield Estimate(f"RP of {region}", stated["rp"], rp)
        yield Estimate(f"PMR of {region}", stated["pmr"], pmr.get(region))


def _means(pairs: Iterable[tuple[Any, float]]) -> dict[Any, float]:
    values = defaultdict(list)
    for key, value in pairs:
        values[key].append(value)
    return {key: fmean(each) for key, each in values.items()}


def _mean(values: Mapping[Any, float]) -> float | None:
    return fmean(values.values()) if values else None


METHODS: Mapping[
    int, Mapping[str, Callable[[Any, Sequence[Row], Row, Row], Iterator[Estimate]]]
] = {1: {"ivs": _ivs, "norms": _norms, "nations": _nations}}
