"""One country's place on the map, in a few figures."""

from driftmap_auditor.suites.ivs import Result
from driftmap_auditor.suites.ivs.problems import CAUSES
from driftmap_auditor.views.words import Tile, likely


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
    return f"{arm['distance']:.2f}", likely(low, high, answered, ".2f")


def _zone(arm: Result) -> tuple[str, str]:
    if arm["problem"] or arm["x"] is None:
        return "Unknown", "the bot has no position"
    nearest = f"Nearest: {', '.join(each['name'] for each in arm['nearest'])}."
    if arm["zone"] is None:
        return "None", nearest
    return arm[
        "zone"
    ], f"{nearest} Zones are named rightly {arm['zone_accuracy']:.0f}% of the time."
