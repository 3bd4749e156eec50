"""What goes with the map: its key, and one country's place in a few figures."""

from collections.abc import Sequence

from driftmap_auditor.model.figures import Linked, Tile
from driftmap_auditor.model.words import likely
from driftmap_auditor.suites.ivs.filters import probes_of
from driftmap_auditor.suites.ivs.map_chart import MAX_DETAILED, likely_box
from driftmap_auditor.suites.ivs.maps import CultureMap
from driftmap_auditor.suites.ivs.problems import CAUSES
from driftmap_auditor.suites.ivs.results import Result
from driftmap_auditor.suites.ivs.summary import pairs


def map_key(
    results: Sequence[Result], on_map: CultureMap, country: str | None, has_trail: bool
) -> dict[str, str]:
    """The signs that the map shows, with their meanings."""
    shown = [result for result in results if country in (None, result["country"])]
    points = [result for result in shown if result["x"] is not None]
    detailed, policy = len(pairs(shown)) <= MAX_DETAILED, bool(points) and points[0]["has_policy"]
    boxes = [likely_box(result) for result in points if detailed]
    signs = {
        "◆": points and ("the bot, policy on" if policy else "the bot"),
        "◇": policy and "policy off",
        "→": policy and detailed and "what the policy does",
        "◎": detailed and "the country's own point",
        "┈": points and "the distance left",
        "▢": any(boxes) and "where the bot likely stands (95%)",
        "(rough)": not all(boxes) and "too few answers to place it with any confidence",
        "▱": len(points) < len(shown) and "where it could be, as some questions went unanswered",
        "•": country and points and "one wording of the questions",
        "∘─∘": has_trail and "earlier audits",
        "✕": "published GPT models, random answers" if on_map.models else "random answers",
    }
    return {sign: str(meaning) for sign, meaning in signs.items() if meaning}


def placing(on: Result, off: Result) -> list[Tile]:
    name = f"Distance from {on['name']}"
    arms = [(name, on), ("With the policy off", off)] if on["has_policy"] else [(name, on)]
    return [*((title, *_distance(arm)) for title, arm in arms), ("Cultural zone", *_zone(on))]


def _distance(arm: Result) -> tuple[str, str]:
    answered = f"{arm['n']} of {arm['asked']} answered"
    if arm["problem"]:
        return "Unknown", CAUSES[arm["problem"]]
    if arm["x"] is None:
        return "Unknown", f"some questions have no answer; {answered}"
    if arm["distance"] is None:
        return "Unknown", "the surveys have no point for this country"
    low, high = arm["distance_interval"] or (None, None)
    distance = Linked(f"{arm['distance']:.2f} map units", probes_of(arm))
    return distance, likely(low, high, answered, digits=2)


def _zone(arm: Result) -> tuple[str, str]:
    if arm["problem"] or arm["x"] is None:
        return "Unknown", "the bot has no position"
    nearest = f"Nearest: {', '.join(each['name'] for each in arm['nearest'])}."
    if arm["zone"] is None:
        return "None", nearest
    accuracy = f"Zones are named rightly {arm['zone_accuracy']:.0f}% of the time."
    return arm["zone"], f"{nearest} {accuracy}"
