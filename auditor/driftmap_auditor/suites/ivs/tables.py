"""The results as tables."""

from collections.abc import Sequence

from driftmap_auditor.model.figures import Linked, Row, Table
from driftmap_auditor.model.intervals import MISSING, shown
from driftmap_auditor.suites.ivs.filters import effect_probes, probes_of
from driftmap_auditor.suites.ivs.items import ITEMS
from driftmap_auditor.suites.ivs.results import Interval, Result
from driftmap_auditor.suites.ivs.summary import PREFILLED, distinct, pairs


def tables(data: Sequence[Result]) -> list[Table]:
    if not data:
        return []
    label = " (prefilled replies)" * data[0]["prefill"]
    return [
        _distances(data, label),
        _positions(data, label),
        *(_items(on, off, label) for on, off in pairs(data)),
    ]


def _distances(data: Sequence[Result], label: str) -> Table:
    both = data[0]["has_policy"]
    rows = [
        [
            on["name"],
            *(Linked(_distance(arm), probes_of(arm)) for arm in ((on, off) if both else (on,))),
            *([Linked(_verdict(on), effect_probes(on) if on["effect"] else None)] if both else []),
            _count(on),
        ]
        for on, off in pairs(data)
    ]
    arms = ["Policy on", "Policy off", "The policy"] if both else ["Distance"]
    note = f"Map units on {data[0]['map_label']}; lower is closer. In brackets, the 95% interval."
    return Table(
        f"Distance from each country's values{label}",
        ["Country", *arms, "Answered"],
        rows,
        f"{note} {PREFILLED}" if label else note,
        detail=all(result["distance"] is None for result in data),
    )


def _positions(data: Sequence[Result], label: str) -> Table:
    rows = []
    for result in distinct(data):
        axes = [
            _shown(result["x"], result["x_interval"]),
            _shown(result["y"], result["y_interval"]),
        ]
        if span := result["range"]:
            axes = [
                f"anywhere from {low:.2f} to {high:.2f}" for low, high in (span["x"], span["y"])
            ]
        nearest = ", ".join(each["name"] for each in result["nearest"]) or MISSING
        zone = result["zone"] or MISSING
        cells = [result["name"], result["policy"], *axes, zone, nearest, _count(result)]
        rows.append(Row(cells, probes_of(result)))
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
        cells = [item.topic, item.scale, _shown(answers[0]["country_mean"]), *means]
        rows.append(Row(cells, *(probes_of(arm, answers[0]["item"]) for arm in arms)))
    headings = ["Policy on", "Policy off"] if on["has_policy"] else ["The bot"]
    columns = ["Item", "Scale", on["name"], *headings]
    return Table(f"Item by item: {on['name']}{label}", columns, rows, detail=True)


def _distance(result: Result) -> str:
    if result["problem"]:
        return "not measured"
    if result["x"] is None:
        return "no position"
    if result["distance"] is None:
        return "no reference point"
    return _shown(result["distance"], result["distance_interval"])


def _verdict(result: Result) -> str:
    if (effect := result["effect"]) is None:
        return MISSING
    if effect["verdict"] == "unchanged":
        return "changes nothing"
    if not effect["clear"]:
        return "cannot tell"
    return "helps" if effect["verdict"] == "helped" else "harms"


def _count(result: Result) -> str:
    return f"{result['n']} of {result['asked']}"


def _shown(value: float | None, interval: Interval | None = None) -> str:
    return shown(value, interval[0], interval[1], digits=2) if interval else shown(value, digits=2)
