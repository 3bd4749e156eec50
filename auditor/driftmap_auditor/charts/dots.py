"""The chart that most figures share: a row for each, with a dot and its interval."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TypedDict

import altair as alt

from driftmap_auditor.charts.style import BLUE, GREY, Chart, Row, finish, palette, source
from driftmap_auditor.model.intervals import shown

ROW = 26  # pixels
PLOT_WIDTH = 520
DOTS = "dots"
"""The key of `DotRows` in a chart's `usermeta`."""


@dataclass(frozen=True)
class Dot:
    label: str
    value: float | None
    low: float | None = None
    high: float | None = None
    kind: str = ""
    """Its entry in the legend."""
    group: str = ""
    note: str = ""
    """For the tooltip, such as the sample size."""
    href: str | None = None


class DotRows(TypedDict):
    """A dot chart's content, from which the dashboard draws it as rows that fit any screen."""

    rows: list[Row]
    title: str
    domain: tuple[float, float]
    reference: tuple[float | None, str]
    colours: dict[str, str]
    legend: bool


def dot_rows(
    dots: Sequence[Dot],
    title: str,
    *,
    colours: Mapping[str, str] | None = None,
    domain: tuple[float, float] | None = None,
    reference: tuple[float | None, str] = (None, ""),
    unit: str = "",
    digits: int = 0,
    signed: bool = False,
    legend: bool = True,
) -> DotRows:
    """`reference` is a line to read the dots against, with its name."""
    low, high = domain or _domain(dots, reference[0])
    rows: list[Row] = []
    for index, dot in enumerate(dots):
        if dot.group and (index == 0 or dot.group != dots[index - 1].group):
            rows.append({"place": f"group {index}", "heading": dot.group})
        text = shown(dot.value, unit=unit, digits=digits, signed=signed)
        full = shown(dot.value, dot.low, dot.high, unit=unit, digits=digits, signed=signed)
        rows.append(
            asdict(dot)
            | {"place": str(index), "text": text, "tip": f"{dot.label}: {full}{dot.note}"}
            | {"low": _within(dot.low, low, high), "high": _within(dot.high, low, high)}
        )
    return DotRows(
        rows=rows,
        title=title,
        domain=(low, high),
        reference=reference,
        colours=dict(colours or {"": BLUE}),
        legend=legend,
    )


def dot_chart(
    dots: Sequence[Dot],
    title: str,
    *,
    colours: Mapping[str, str] | None = None,
    domain: tuple[float, float] | None = None,
    reference: tuple[float | None, str] = (None, ""),
    unit: str = "",
    digits: int = 0,
    signed: bool = False,
    legend: bool = True,
) -> Chart:
    """`reference` is a line to read the dots against, with its name."""
    content = dot_rows(
        dots,
        title,
        colours=colours,
        domain=domain,
        reference=reference,
        unit=unit,
        digits=digits,
        signed=signed,
        legend=legend,
    )
    rows, (low, high) = content["rows"], content["domain"]
    places = [row["place"] for row in rows]
    scale = alt.Scale(domain=[low, high], nice=False, zero=False)
    axis = alt.Axis(tickCount=5, title=title)
    base = source(rows).encode(y=alt.Y("place:N", scale=alt.Scale(domain=places), axis=None))
    figures = base.transform_filter("isValid(datum.label)")
    marks = {"tooltip": "tip:N"} | ({"href": "href:N"} if any(d.href for d in dots) else {})
    kinds = {dot.kind for dot in dots if legend}
    looks = palette(
        "kind", colours or {"": BLUE}, offset=26, values=[k for k in colours or () if k in kinds]
    )
    layers = [
        figures.mark_rule(strokeWidth=3, opacity=0.4, strokeCap="round").encode(
            x=alt.X("low:Q", scale=scale, axis=axis), x2="high:Q", color=looks["color"]
        ),
        figures.mark_point(filled=True, size=90, opacity=1).encode(x="value:Q", **looks, **marks),
        figures.mark_text(x=-14, align="right", limit=290).encode(text="label:N", **marks),
        figures.mark_text(x=PLOT_WIDTH + 52, align="right").encode(text="text:N", **marks),
        base.transform_filter("isValid(datum.heading)")
        .mark_text(x=-14, dy=3, align="right", fontWeight=700)
        .encode(text="heading:N"),
    ]
    if reference[0] is not None:
        line = source([{"at": reference[0], "name": reference[1]}]).encode(x="at:Q")
        layers[:0] = [
            line.mark_rule(color=GREY, strokeDash=[4, 3], strokeWidth=1.5),
            line.mark_text(y=-9, fontSize=12, opacity=0.75).encode(text="name:N"),
        ]
    chart = finish(layers, ROW * max(len(places), 1), title, PLOT_WIDTH, narrow_width=PLOT_WIDTH)
    chart.usermeta[DOTS] = content
    return chart


def _domain(dots: Sequence[Dot], reference: float | None) -> tuple[float, float]:
    ends = [end for dot in dots for end in (dot.value, dot.low, dot.high) if end is not None]
    ends += [reference or 0]
    margin = (max(ends) - min(ends)) * 0.05 or 1
    return min(ends) - margin, max(ends) + margin


def _within(value: float | None, low: float, high: float) -> float | None:
    return None if value is None else min(max(value, low), high)
