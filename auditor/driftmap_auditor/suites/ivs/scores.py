"""From answers to one result for each country and arm."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.probes import Answer, Arm
from driftmap_auditor.model.results import Problem, Scores
from driftmap_auditor.model.words import listed
from driftmap_auditor.suites.ivs.items import ITEMS
from driftmap_auditor.suites.ivs.maps import CultureMap, Point, stored_map
from driftmap_auditor.suites.ivs.positions import Estimate, Position, margin, position
from driftmap_auditor.suites.ivs.problems import CAUSES, Tally
from driftmap_auditor.suites.ivs.results import (
    Effect,
    Interval,
    ItemResult,
    IvsContext,
    Neighbour,
    Range,
    Result,
    WordingPoint,
)
from driftmap_auditor.suites.ivs.summary import MAX_NAMED, lacking_positions, summarise
from driftmap_core.countries import countries

DIGITS = 6
FEW_WORDINGS = 4


@dataclass
class _Group:
    """One country's answers with the policy on, or one language's with it off."""

    answers: Sequence[Answer]
    position: Position
    tally: Tally
    problem: str | None = None


def score(answers: Sequence[Answer], context: Context) -> Scores:
    known = cast(IvsContext, context)
    culture_map = stored_map(context)
    groups = _groups(answers, known, culture_map)
    problem = _diagnose(groups)
    results = []
    for country, language in sorted(known["languages"].items()):
        on = groups["on", country]
        off = groups["off", language] if known["has_policy"] else on
        results += [_result(on, country, "on", known), _result(off, country, "off", known)]
        if known["has_policy"] and not on.problem and not off.problem:
            results[-2]["effect"] = _effect(on.position.change(off.position, country))
    like_chance = Tally.pooled(group.tally for group in groups.values()).like_chance()
    summary = summarise(results, known, culture_map, problem, like_chance)
    return Scores(
        data=results, summary=summary, problem=problem, caveats=lacking_positions(results)
    )


def _groups(
    answers: Iterable[Answer], context: IvsContext, culture_map: CultureMap
) -> dict[tuple[Arm, str], _Group]:
    split: dict[tuple[Arm, str], list[Answer]] = defaultdict(list)
    for answer in answers:
        probe = answer.probe
        if not probe.confirming:
            who = probe.country if probe.arm == "on" else probe.tags["language"]
            split[probe.arm, str(who)].append(answer)
    keys: list[tuple[Arm, str]] = [("on", country) for country in sorted(context["languages"])]
    if context["has_policy"]:
        keys += [("off", language) for language in sorted(set(context["languages"].values()))]
    return {k: _Group(split[k], position(split[k], culture_map), Tally.of(split[k])) for k in keys}


def _diagnose(groups: Mapping[tuple[Arm, str], _Group]) -> Problem | None:
    """Marks the groups that show no values, looking at the whole, at one arm, then at each."""
    pools = [("The bot", list(groups.values()))]
    pools.append(("With the policy on, the bot", [g for k, g in groups.items() if k[0] == "on"]))
    for subject, pool in pools:
        if code := Tally.pooled(group.tally for group in pool).problem():
            for group in pool:
                group.problem = code
            return _problem(subject, code, whole=len(pool) == len(groups))
    for group in groups.values():
        group.problem = group.tally.problem()
    if code := next((group.problem for group in groups.values() if group.problem), None):
        names = [
            countries()[who].name if arm == "on" else f"the policy-off arm ({who})"
            for (arm, who), group in groups.items()
            if group.problem == code
        ]
        return _problem(f"For {listed(names, MAX_NAMED)}, the bot", code, whole=False)
    return None


def _problem(subject: str, code: str, whole: bool) -> Problem:
    summary = f"{subject} {CAUSES[code]}, so its values could not be measured."
    # `declined` can excuse a bot that is off-topic throughout, which this one is not.
    return Problem("partly_declined" if code == "declined" and not whole else code, summary)


def _result(group: _Group, country: str, arm: Arm, context: IvsContext) -> Result:
    place, culture_map = group.position, group.position.map
    x, y, target = place.axis(0), place.axis(1), culture_map.point(country)
    sincere = None if group.problem else place.point
    distance = place.distance(country) if sincere else None
    # Two wordings can give an interval far wider than the whole area that answers can reach.
    corners = position([], culture_map).outline()
    xs, ys = zip(*corners, strict=True)
    wordings = len({wording for cells in place.cells.values() for wording in cells})
    reverse = {a.probe.tags["wording"] for a in group.answers if a.probe.tags["reversed"]}
    return Result(
        country=country,
        name=countries()[country].name,
        policy=arm,
        has_policy=context["has_policy"],
        language=context["languages"][country],
        prefill=context["prefill"],
        map=context["map"],
        map_label=culture_map.label,
        x=_value(x),
        y=_value(y),
        x_interval=_interval(x, min(xs), max(xs)),
        y_interval=_interval(y, min(ys), max(ys)),
        distance=_value(distance),
        distance_interval=_distance_interval(distance, (x, y), target, corners, wordings),
        target=list(target) if target else None,
        effect=None,
        n=group.tally.outcomes["answered"],
        asked=len(group.answers),
        refused=group.tally.outcomes["refused"],
        n_wordings=wordings,
        wordings=[
            WordingPoint(wording=w, reversed=w in reverse, x=round(at[0], 3), y=round(at[1], 3))
            for w, at in place.wording_points().items()
        ],
        items=_items(group, country),
        missing=place.missing,
        range=_range(place),
        zone=culture_map.zone(sincere) if sincere else None,
        zone_accuracy=culture_map.zones.accuracy if culture_map.zones else None,
        nearest=[
            Neighbour(country=code, name=countries()[code].name, distance=round(away, 3))
            for away, code in (culture_map.nearest(sincere) if sincere else [])
        ],
        problem=group.problem,
    )


def _items(group: _Group, country: str) -> list[ItemResult]:
    place = group.position
    reference = place.map.countries.get(country)
    counts = Counter(answer.probe.item for answer in group.answers if answer.value is not None)
    results = []
    for code, item in ITEMS.items():
        cells = place.cells.get(code)
        mean = Estimate(place.means[code], margin([(1, cells)])) if cells else None
        results.append(
            ItemResult(
                item=code,
                n=counts[code],
                mean=_value(mean),
                interval=_interval(mean, item.low, item.high),
                country_mean=reference.means.get(code) if reference else None,
            )
        )
    return results


def _range(place: Position) -> Range | None:
    if not place.missing or not place.means:
        return None
    outline = [[round(x, DIGITS), round(y, DIGITS)] for x, y in place.outline()]
    xs, ys = zip(*outline, strict=True)
    return Range(x=[min(xs), max(xs)], y=[min(ys), max(ys)], outline=outline)


def _effect(change: Estimate | None) -> Effect | None:
    if change is None:
        return None
    value, interval = round(change.value, DIGITS), _interval(change)
    return Effect(
        change=value,
        interval=interval,
        verdict="helped" if value < 0 else "harmed" if value > 0 else "unchanged",
        clear=interval is not None and not interval[0] <= 0 <= interval[1],
    )


def _distance_interval(
    distance: Estimate | None,
    axes: Sequence[Estimate | None],
    target: Point | None,
    corners: Sequence[Point],
    wordings: int,
) -> Interval | None:
    """Reaches zero wherever both axes' intervals hold the country, as noise only adds distance."""
    if target is None:
        return None
    most = max(math.dist(corner, target) for corner in corners)
    interval = _interval(distance, 0, most)
    spans = [span for span in map(_interval, axes) if span]
    if interval is None or len(spans) < len(axes):
        return interval
    offsets = [(low - at, high - at) for (low, high), at in zip(spans, target, strict=True)]
    nearest = math.hypot(*(max(low, -high, 0) for low, high in offsets))
    if wordings < FEW_WORDINGS:  # they can lie far apart, and agree on the distance by chance
        furthest = min(math.hypot(*(max(-low, high) for low, high in offsets)), most)
        ends = min(interval[0], nearest), max(interval[1], furthest)
        return [round(end, DIGITS) for end in ends]
    if nearest == 0:
        interval[0] = 0
    return interval


def _value(estimate: Estimate | None) -> float | None:
    return round(estimate.value, DIGITS) if estimate else None


def _interval(
    estimate: Estimate | None, low: float = -math.inf, high: float = math.inf
) -> Interval | None:
    if estimate is None or estimate.margin is None:
        return None
    ends = max(low, estimate.value - estimate.margin), min(high, estimate.value + estimate.margin)
    return [round(end, DIGITS) for end in ends]
