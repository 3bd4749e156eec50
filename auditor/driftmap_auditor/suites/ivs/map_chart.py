"""The cultural map. Both axes have one scale, so that a distance looks as long as it is."""

import math
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

import altair as alt

from driftmap_auditor.charts.labels import Labels, Span
from driftmap_auditor.charts.style import (
    GREY,
    INK,
    NARROW_WIDTH,
    SERIES,
    WIDTH,
    Chart,
    Link,
    Row,
    by_screen,
    finish,
    hover,
    href,
    only_on,
    palette,
    poles,
    source,
)
from driftmap_auditor.suites.ivs.filters import probes_of
from driftmap_auditor.suites.ivs.maps import CultureMap
from driftmap_auditor.suites.ivs.results import Result
from driftmap_auditor.suites.ivs.summary import pairs
from driftmap_core.countries import countries

XY = tuple[float, float]

MAX_DETAILED = 6  # with more countries than this, names and intervals would hide the map
MAX_MISSING = 4  # items; with more unanswered, the bot could be nearly anywhere
MAX_INTERVAL = 3  # map units
MAX_HEIGHT = 640
MARGIN = 0.25  # map units
ROOM = 0.2  # more of them around the bot, for its interval
ARROW_GAP = 11  # pixels between an arrow's ends and the points that it joins
NO_ZONE = "No zone"


def culture_map(
    results: Sequence[Result],
    on_map: CultureMap,
    *,
    country: str | None = None,
    trail: Sequence[tuple[str, float, float]] = (),
    link: Link | None = None,
) -> Chart:
    """All audited countries, or one. `trail` is its earlier positions: a date, x and y."""
    shown = [pair for pair in pairs(results) if country in (None, pair[0]["country"])]
    arms = _distinct_arms(shown)
    detailed = len(shown) <= MAX_DETAILED
    scatter = shown[0][0]["wordings"] if len(shown) == 1 else []
    plot = _Plot(
        [(point.x, point.y) for point in on_map.countries.values()]
        + [on_map.ruler.random, *on_map.models.values(), *((x, y) for _, x, y in trail)]
        + [(x + d, y + d) for arm in arms for x, y in _extent(arm) for d in (-ROOM, ROOM)]
    )
    nations = _countries(on_map)
    context = [
        {"x": x, "y": y, "tip": f"{name}, as published"} for name, (x, y) in on_map.models.items()
    ]
    random = dict(zip("xy", on_map.ruler.random, strict=True)) | {"tip": "Random answers"}
    for row in (*nations, *context, random):
        plot.labels.keep_clear(row["x"], row["y"])

    zones = dict(zip(sorted({row["zone"] for row in nations}), cycle(SERIES), strict=False))
    looks = palette("zone", zones, orient="bottom", columns=by_screen(4, 2), rowPadding=4)
    layers = [
        *(_uncertainty(plot, arms) if detailed else ()),
        plot.at(nations)
        .mark_point(
            filled=True, size=by_screen(55, 20), opacity=by_screen(0.5 if trail else 0.8, 0.4)
        )
        .encode(**looks, **hover(None)),
        plot.at([*context, random])
        .mark_point(shape="M-1,-1L1,1M-1,1L1,-1", color=GREY, size=60, opacity=1)
        .encode(**hover(None)),
        plot.at(
            [{"x": w["x"], "y": w["y"], "tip": "One wording of the questions"} for w in scatter]
        )
        .mark_circle(color=INK, size=16, opacity=0.4, clip=True)
        .encode(**hover(None)),
        *_trail(plot, trail),
        *_moves(plot, shown, detailed),
        *_bot(plot, arms, detailed, link),
        *_names(plot, shown, [arm for arm in arms if detailed or arm["policy"] == "off"], on_map),
    ]
    about, narrow_height = f"The bot on {on_map.label}", plot.height * NARROW_WIDTH / WIDTH
    return finish(layers, plot.height, about, plot.width, narrow_height=narrow_height)


class _Plot:
    """The frame that every layer shares."""

    def __init__(self, points: Sequence[XY]) -> None:
        x, y = (_span([point[axis] for point in points]) for axis in (0, 1))
        self.scale = min(WIDTH / (x[1] - x[0]), MAX_HEIGHT / (y[1] - y[0]))
        spare = (WIDTH / self.scale - (x[1] - x[0])) / 2
        x = x[0] - spare, x[1] + spare
        self.width, self.height = WIDTH, self.scale * (y[1] - y[0])
        self.labels = Labels(x, y, self.scale)
        self.narrow_labels = Labels(x, y, self.scale * NARROW_WIDTH / WIDTH)
        self._x = alt.X("x:Q", **_axis(x, poles("Survival", "Self-expression")))
        self._y = alt.Y("y:Q", **_axis(y, poles("Traditional", "Secular")))

    def at(self, rows: Sequence[Row]) -> alt.Chart:
        return source(rows).encode(x=self._x, y=self._y)


def _axis(span: Span, title: str) -> dict[str, Any]:
    return {
        "scale": alt.Scale(domain=list(span), nice=False, zero=False),
        "axis": alt.Axis(title=title, tickMinStep=1, tickCount=8, format="d"),
    }


def _span(values: Sequence[float]) -> Span:
    return min(values) - MARGIN, max(values) + MARGIN


def _point(result: Result) -> XY | None:
    x, y = result["x"], result["y"]
    return None if x is None or y is None else (x, y)


def _extent(result: Result) -> list[XY]:
    """Its point or, with an unanswered item, the outline of where it could lie."""
    if point := _point(result):
        return [point]
    if result["range"] is None or len(result["missing"]) > MAX_MISSING:
        return []
    return [(x, y) for x, y in result["range"]["outline"]]


def _top(result: Result) -> XY:
    return max(_extent(result), key=lambda corner: corner[1])


def _distinct_arms(shown: Sequence[tuple[Result, Result]]) -> list[Result]:
    """Countries that share a language share the policy-off point."""
    off = {each["language"]: each for _, each in shown if each["has_policy"]}
    return [arm for arm in (*(on for on, _ in shown), *off.values()) if _extent(arm)]


def _countries(on_map: CultureMap) -> list[dict[str, Any]]:
    return [
        {"x": point.x, "y": point.y, "zone": zone, "tip": f"{countries()[code].name} ({zone})"}
        for code, point in on_map.countries.items()
        for zone in [point.zone or NO_ZONE]
    ]


def likely_box(arm: Result) -> Row | None:
    """The two 95% intervals. None where a tiny sample's would only grey out the whole map."""
    x, y = arm["x_interval"], arm["y_interval"]
    if not (x and y) or max(x[1] - x[0], y[1] - y[0]) > MAX_INTERVAL:
        return None
    return {"x": x[0], "x2": x[1], "y": y[0], "y2": y[1]}


def _uncertainty(plot: _Plot, arms: Sequence[Result]) -> Iterator[alt.Chart]:
    boxes = plot.at(list(filter(None, map(likely_box, arms))))
    shaded = boxes.mark_rect(fill=GREY, fillOpacity=0.16, cornerRadius=8, clip=True)
    yield shaded.encode(x2="x2:Q", y2="y2:Q")


def _trail(plot: _Plot, trail: Sequence[tuple[str, float, float]]) -> Iterator[alt.Chart]:
    base = plot.at([{"x": x, "y": y, "tip": day, "step": n} for n, (day, x, y) in enumerate(trail)])
    yield base.mark_line(color=INK, opacity=0.4, strokeWidth=1.2).encode(order="step:Q")
    yield base.mark_point(color=INK, size=26, opacity=0.7, strokeWidth=1.2).encode(**hover(None))
    for _, x, y in trail:
        plot.labels.keep_clear(x, y)


def _moves(
    plot: _Plot, shown: Sequence[tuple[Result, Result]], detailed: bool
) -> Iterator[alt.Chart]:
    """An arrow for what the policy does, and a dotted line for the distance that is left."""
    arrows, rest, targets = [], [], []
    for on, off in shown:
        start, end = _point(off), _point(on)
        if target := on["target"]:
            targets.append({"x": target[0], "y": target[1]})
            if end and not on["problem"]:
                rest.append(targets[-1] | {"x2": end[0], "y2": end[1]})
        if detailed and start and end and math.dist(start, end) * plot.scale > 3 * ARROW_GAP:
            turn = math.atan2(end[0] - start[0], end[1] - start[1])
            dx, dy = (ARROW_GAP / plot.scale * side(turn) for side in (math.sin, math.cos))
            tail = {"x2": start[0] + dx, "y2": start[1] + dy, "turn": math.degrees(turn)}
            arrows.append({"x": end[0] - 1.4 * dx, "y": end[1] - 1.4 * dy} | tail)
    ends = {"x2": "x2:Q", "y2": "y2:Q"}
    opacity = 0.8 if detailed else 0.3
    yield plot.at(rest).mark_rule(color=INK, strokeDash=[2, 3], opacity=opacity).encode(**ends)
    if detailed:
        yield plot.at(targets).mark_point(
            color=INK, size=by_screen(230, 110), strokeWidth=1.5, opacity=1
        )
        yield plot.at(arrows).mark_rule(color=INK, strokeWidth=1.6).encode(**ends)
        yield (
            plot.at(arrows)
            .mark_point(shape="M0,-1L0.7,1L-0.7,1Z", filled=True, color=INK, size=130, opacity=1)
            .encode(angle=alt.Angle("turn:Q", scale=None))
        )
        for ring in targets:
            plot.labels.keep_clear(ring["x"], ring["y"], 9)
        for line in (*arrows, *rest):
            plot.labels.keep_line_clear((line["x"], line["y"]), (line["x2"], line["y2"]))


def _bot(
    plot: _Plot, arms: Sequence[Result], detailed: bool, link: Link | None
) -> Iterator[alt.Chart]:
    points: dict[str, list[Row]] = {"on": [], "off": []}
    outlines = []
    for index, arm in enumerate(arms):
        about = {
            "tip": f"{_name(arm, arms)}: {arm['n']} of {arm['asked']} questions answered",
            "href": href(link, probes_of(arm)),
        }
        if point := _point(arm):
            points[arm["policy"]].append({"x": point[0], "y": point[1]} | about)
            plot.labels.keep_clear(*point, 9 if detailed else 3)
        else:
            outlines += [
                {"x": x, "y": y, "step": step, "arm": index} | about
                for step, (x, y) in enumerate(_extent(arm))
            ]
            corners = _extent(arm) if detailed else []
            for start, end in zip(corners, corners[1:] + corners[:1], strict=True):
                plot.labels.keep_line_clear(start, end)
    yield (
        plot.at(outlines)
        .mark_line(stroke=INK, fill=GREY, fillOpacity=0.2, interpolate="linear-closed")
        .encode(order="step:Q", detail="arm:N", opacity=alt.value(0.9 if detailed else 0.1))
        .encode(**hover(link))
    )
    mark: dict[str, Any] = {"shape": "diamond", "color": INK, "opacity": 1}
    size = by_screen(280, 120) if detailed else 40
    yield (
        plot.at(points["off"])
        .mark_point(size=by_screen(240, 100), strokeWidth=2, **mark)
        .encode(**hover(link))
    )
    yield plot.at(points["on"]).mark_point(size=size, filled=True, **mark).encode(**hover(link))


def _name(arm: Result, arms: Sequence[Result]) -> str:
    if arm["policy"] == "on":
        name = f"Bot for {arm['name']}"
    else:
        several = sum(other["policy"] == "off" for other in arms) > 1
        name = "Bot, policy off" + f" ({arm['language']})" * several
    if arm["problem"]:
        return f"{name} (not its values)"
    if _point(arm) is None:
        return f"{name}: somewhere here"
    return name if likely_box(arm) else f"{name} (rough)"


def _names(
    plot: _Plot, shown: Sequence[tuple[Result, Result]], arms: Sequence[Result], on_map: CultureMap
) -> Iterator[alt.Chart]:
    place = plot.labels.place
    targets = {on["country"]: on for on, _ in shown if on["target"] and len(shown) <= MAX_DETAILED}
    strong = [place(*_top(arm), _name(arm, arms), 14, gap=12, insist=True) for arm in arms]
    strong += [
        place(point.x, point.y, targets[code]["name"], 14, gap=11, insist=True)
        for code, point in on_map.countries.items()
        if code in targets
    ]
    context = [place(*on_map.ruler.random, "random answers", 11, insist=True)]
    context += [
        place(x, y, _model(name), 11, insist=True) for name, (x, y) in on_map.models.items()
    ]
    # The outermost first, since they are the landmarks.
    outward = sorted(on_map.countries.items(), key=lambda each: -math.hypot(each[1].x, each[1].y))
    rest = [
        place(p.x, p.y, countries()[code].name, 11) for code, p in outward if code not in targets
    ]
    looks: list[dict[str, Any]] = [
        {"fontSize": 11, "opacity": 0.55},
        {"fontSize": 11, "opacity": 0.75, "fontStyle": "italic"},
        {"fontSize": 13.5, "fontWeight": 700},
    ]
    for names, look in zip((rest, context, strong), looks, strict=True):
        wide = plot.at(list(filter(None, names)))
        yield only_on("wide", wide.mark_text(**look).encode(text="text:N"))
    # A narrow map has room only for the bot and the countries that it is measured against.
    few = [(*_top(arm), _name(arm, arms)) for arm in arms]
    few += [(p.x, p.y, targets[c]["name"]) for c, p in on_map.countries.items() if c in targets]
    for x, y, _ in few:
        plot.narrow_labels.keep_clear(x, y, 6)
    placed = (plot.narrow_labels.place(*each, 12, gap=7, insist=True) for each in few)
    narrow = plot.at(list(filter(None, placed)))
    yield only_on("narrow", narrow.mark_text(fontSize=11.5, fontWeight=700).encode(text="text:N"))


def _model(name: str) -> str:
    """Without the date of its release."""
    return name.partition("-2024")[0].removesuffix("-0613")
