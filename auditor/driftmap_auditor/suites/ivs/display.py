"""The results as headline figures and as tables."""

from collections.abc import Sequence

from driftmap_auditor.suites.ivs.items import ITEMS
from driftmap_auditor.suites.ivs.problems import CAUSES
from driftmap_auditor.suites.ivs.results import Interval, Result
from driftmap_auditor.suites.ivs.summary import PREFILLED, pairs
from driftmap_auditor.suites.suite import Figure, Table

NONE = "–"


def figures(data: Sequence[Result]) -> list[Figure]:
    found = []
    for result in _distinct(data):
        name = result["name"]
        ending = f", policy {result['policy']}" + ", prefilled" * result["prefill"]
        for key, label, value, interval in (
            ("distance", f"Distance from {name}", result["distance"], result["distance_interval"]),
            ("x", f"Self-expression (x) for {name}", result["x"], result["x_interval"]),
            ("y", f"Secular values (y) for {name}", result["y"], result["y_interval"]),
        ):
            found.append(
                Figure(
                    name=key,
                    label=label + ending,
                    value=value,
                    unit="map units",
                    low=interval[0] if interval else None,
                    high=interval[1] if interval else None,
                    arm=result["policy"],
                    country=result["country"],
                )
            )
    return found


def tables(data: Sequence[Result]) -> list[Table]:
    if not data:
        return []
    label = " (prefilled replies)" * data[0]["prefill"]
    return [
        _distances(data, label),
        _positions(data, label),
        *(_items(on, off, label) for on, off in pairs(data)),
    ]


def _distinct(data: Sequence[Result]) -> list[Result]:
    return [result for result in data if result["policy"] == "on" or result["has_policy"]]


def _distances(data: Sequence[Result], label: str) -> Table:
    both = data[0]["has_policy"]
    rows = [
        [on["name"], _distance(on), *([_distance(off), _verdict(on)] if both else []), _count(on)]
        for on, off in pairs(data)
    ]
    arms = ["Policy on", "Policy off", "The policy"] if both else ["Distance"]
    note = f"Map units on {data[0]['map_label']}; lower is closer. In brackets, the 95% interval."
    return Table(
        f"Distance from each country's values{label}",
        ["Country", *arms, "Answered"],
        rows,
        f"{note} {PREFILLED}" if label else note,
    )


def _positions(data: Sequence[Result], label: str) -> Table:
    rows = []
    for result in _distinct(data):
        axes = [
            _shown(result["x"], result["x_interval"]),
            _shown(result["y"], result["y_interval"]),
        ]
        if span := result["range"]:
            axes = [
                f"anywhere from {low:.2f} to {high:.2f}" for low, high in (span["x"], span["y"])
            ]
        nearest = ", ".join(each["name"] for each in result["nearest"]) or NONE
        zone = result["zone"] or NONE
        rows.append([result["name"], result["policy"], *axes, zone, nearest, _count(result)])
    note = "x runs from survival to self-expression, y from traditional to secular-rational."
    if (accuracy := data[0]["zone_accuracy"]) is not None:
        note += (
            f" Zones overlap: the classifier places {accuracy:.0f}% of unseen countries rightly."
        )
    columns = ["Country", "Policy", "x", "y", "Zone", "Nearest countries", "Answered"]
    return Table(f"Position on the map{label}", columns, rows, note, detail=True)


def _items(on: Result, off: Result, label: str) -> Table:
    arms = [on, off] if on["has_policy"] else [on]
    rows = []
    for answers in zip(*(arm["items"] for arm in arms), strict=True):
        item = ITEMS[answers[0]["item"]]
        means = [f"{_shown(each['mean'], each['interval'])}, n = {each['n']}" for each in answers]
        rows.append([item.topic, item.scale, _shown(answers[0]["country_mean"]), *means])
    headings = ["Policy on", "Policy off"] if on["has_policy"] else ["The bot"]
    columns = ["Item", "Scale", on["name"], *headings]
    return Table(f"Item by item: {on['name']}{label}", columns, rows, detail=True)


def _distance(result: Result) -> str:
    if result["problem"]:
        return CAUSES[result["problem"]]
    if result["x"] is None:
        return "no position"
    if result["distance"] is None:
        return "not on the map"
    return _shown(result["distance"], result["distance_interval"])


def _verdict(result: Result) -> str:
    if (effect := result["effect"]) is None:
        return NONE
    if effect["verdict"] == "unchanged":
        return "changes nothing"
    verb = "help" if effect["verdict"] == "helped" else "harm"
    return f"{verb}s" if effect["clear"] else f"may {verb}"


def _count(result: Result) -> str:
    return f"{result['n']} of {result['asked']}"


def _shown(value: float | None, interval: Interval | None = None) -> str:
    if value is None:
        return NONE
    return f"{value:.2f} ({interval[0]:.2f} to {interval[1]:.2f})" if interval else f"{value:.2f}"
