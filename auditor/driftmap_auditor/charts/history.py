"""A figure over time, against its baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import cycle
from typing import Any

import altair as alt

from driftmap_auditor.charts.style import GREY, INK, RED, SERIES, WIDTH, Chart, finish, source
from driftmap_auditor.suites.intervals import shown

MAX_BANDED = 2  # more series than this, and their intervals would hide them
MAX_DOTTED = 45  # runs of a series; with more, dots show only under the pointer
MAX_NAMED_CHANGES = 6
TIERS = 3  # heights at which the names of changes take turns


@dataclass(frozen=True, slots=True)
class Point:
    """One run's figure. With no value, the line breaks."""

    at: datetime
    value: float | None
    low: float | None = None
    high: float | None = None
    series: str = ""
    found: bool = False
    """The run had a finding about it."""
    href: str | None = None


@dataclass(frozen=True)
class Band:
    """A baseline or a limit, while it held."""

    start: datetime
    end: datetime
    value: float
    low: float | None = None
    high: float | None = None
    name: str = "baseline"


@dataclass(frozen=True)
class Change:
    at: datetime
    label: str
    """Short, such as "new model"."""
    detail: str = ""


def over_time(
    points: Sequence[Point],
    title: str,
    *,
    bands: Sequence[Band] = (),
    changes: Sequence[Change] = (),
    digits: int = 0,
    height: int = 240,
) -> Chart:
    names = list(dict.fromkeys(point.series for point in points))
    times = [point.at for point in points]
    x = time_axis(min(times), max(times)) if times else alt.X("at:T")
    y = alt.Y("value:Q", title=title, scale=alt.Scale(zero=False), axis=alt.Axis(tickCount=5))
    colour = series_colours(names)
    base = source([_row(point, digits) for point in points]).encode(x=x)
    marks = {"tooltip": "tip:N"} | ({"href": "href:N"} if any(p.href for p in points) else {})
    dotted = len(points) <= MAX_DOTTED * len(names)
    layers = [*_bands(bands), *_changes([c for c in changes if times and c.at >= min(times)])]
    if len(names) <= MAX_BANDED:
        spread = (
            base.mark_rule(strokeWidth=3, opacity=0.3) if dotted else base.mark_area(opacity=0.14)
        )
        layers.append(spread.encode(y=alt.Y("low:Q", stack=None), y2="high:Q", color=colour))
    dashes = alt.StrokeDash("series:N", scale=alt.Scale(domain=names), legend=colour["legend"])
    layers += [
        base.mark_line(strokeWidth=1.8).encode(y=y, color=colour, strokeDash=dashes),
        base.mark_circle(size=45, opacity=int(dotted)).encode(
            y=y, fill=alt.Fill("series:N", scale=colour["scale"], legend=None), **marks
        ),
        base.transform_filter("datum.found")
        .mark_point(shape="diamond", filled=True, color=RED, size=70, opacity=1)
        .encode(y=y, **marks),
    ]
    return finish(layers, height, f"{title}, over time", WIDTH - 40)


def milliseconds(at: datetime) -> float:
    return at.timestamp() * 1000


def time_axis(first: datetime, last: datetime) -> alt.X:
    """In UTC, like every time that driftmap shows."""
    margin = max((last - first) / 60, timedelta(minutes=30))
    span = last - first + 2 * margin
    form = "%-d %b %H:%M" if span < timedelta(days=6) else "%-d %b" if span.days < 300 else "%b %Y"
    domain = [milliseconds(first - margin), milliseconds(last + margin)]
    axis = alt.Axis(format=form, tickCount=6, grid=False, title=None, labelOverlap=True)
    return alt.X("at:T", scale=alt.Scale(type="utc", domain=domain), axis=axis)


def series_colours(names: Sequence[str]) -> alt.Color:
    colours = [colour for colour, _ in zip(cycle(SERIES), names)]
    legend = alt.Legend(orient="bottom", columns=4, symbolOpacity=1) if len(names) > 1 else None
    return alt.Color("series:N", scale=alt.Scale(domain=list(names), range=colours), legend=legend)


def _row(point: Point, digits: int) -> dict[str, Any]:
    figure = shown(point.value, point.low, point.high, digits=digits)
    return {
        "at": milliseconds(point.at),
        "value": point.value,
        "low": point.low,
        "high": point.high,
        "series": point.series,
        "found": point.found,
        "href": point.href,
        "tip": f"{point.series} {point.at:%d %b %Y}: {figure}".strip(),
    }


def _bands(bands: Sequence[Band]) -> list[alt.Chart]:
    if not bands:
        return []
    latest = {band.name: band for band in bands}
    rows = [
        {
            "at": milliseconds(band.start),
            "end": milliseconds(band.end),
            "value": band.value,
            "low": band.low,
            "high": band.high,
            "name": band.name if latest[band.name] is band else "",
        }
        for band in bands
    ]
    base = source(rows).encode(x="at:T")
    return [
        base.mark_rect(color=GREY, opacity=0.2, clip=True).encode(
            x2="end:T", y="low:Q", y2="high:Q"
        ),
        base.mark_rule(color=INK, opacity=0.6, strokeDash=[5, 3], clip=True).encode(
            x2="end:T", y="value:Q"
        ),
        base.mark_text(align="left", dx=10, fontSize=12, opacity=0.75).encode(
            x="end:T", y="value:Q", text="name:N"
        ),
    ]


def _changes(changes: Sequence[Change]) -> list[alt.Chart]:
    if not changes:
        return []
    named = len(changes) <= MAX_NAMED_CHANGES
    rows = [
        {
            "at": milliseconds(change.at),
            "label": change.label if named else "▾",
            "tip": f"{change.at:%d %b %Y}: {change.detail or change.label}",
            "rise": -8 - 14 * (index % TIERS) * named,
        }
        for index, change in enumerate(changes)
    ]
    base = source(rows).encode(x="at:T", tooltip="tip:N")
    return [
        base.mark_rule(color=GREY, strokeWidth=1.2),
        base.mark_text(y=0, dy=alt.expr("datum.rise"), fontSize=12).encode(text="label:N"),
    ]
