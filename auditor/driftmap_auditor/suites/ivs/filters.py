"""The probes behind a result, and the map's figures that a download needs beside them."""

from collections.abc import Sequence
from typing import Any

from driftmap_auditor.model.filters import Derived, ProbeFilter
from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.suites.ivs.maps import stored_map
from driftmap_auditor.suites.ivs.results import Result

OFF = "off/"


def probes_of(result: Result, item: str | None = None) -> ProbeFilter:
    """The answers behind a position or one item's mean. With no position, all that were asked."""
    shared = result["policy"] == "off" and result["has_policy"]
    return ProbeFilter(
        arm="off" if shared else "on",
        country=None if shared else result["country"],
        tags={"language": result["language"]} if shared else {},
        item=item,
        outcome="answered" if item or result["x"] is not None else None,
    )


def probes_by_arm(results: Sequence[Result]) -> dict[str, ProbeFilter]:
    """The answers behind these positions, by words that tell the two arms apart."""
    on = tuple(r["country"] for r in results if r["policy"] == "on")
    off = tuple(dict.fromkeys(OFF + r["language"] for r in results if r["policy"] == "off"))
    arms = {"with the policy": on, "without it": off} if off else {"": on}
    return {
        words: ProbeFilter(outcome="answered", tags={"position": positions})
        for words, positions in arms.items()
    }


def effect_probes(on: Result) -> ProbeFilter:
    """The answers behind a country's position with the policy on, and with it off."""
    return ProbeFilter(outcome="answered", tags={"position": (on["country"], OFF + on["language"])})


def position_of(answer: Answer) -> str:
    return answer.probe.country or f"{OFF}{answer.probe.tags['language']}"


def derived(answers: Sequence[Answer], context: Context) -> Derived:
    """A position is `origin` plus each item's mean times its `weight`. A distance is from there to
    one of the `country_points`."""
    on_map = stored_map(context)
    points: dict[str, dict[str, Any]] = {}
    for country, language in context["languages"].items():
        if point := on_map.point(country):
            for position in (country, OFF + language):
                points.setdefault(position, {})[country] = list(point)
    return {
        answer.probe.key: {
            **dict(zip(("origin_x", "origin_y"), on_map.intercept, strict=True)),
            **dict(zip(("weight_x", "weight_y"), weights, strict=True)),
            "country_points": points.get(position_of(answer), {}),
        }
        for answer in answers
        for weights in [on_map.coefficients[answer.probe.item]]
    }
