"""A figure over time, against its baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import cycle, pairwise
from typing import Any

import altair as alt

from driftmap_auditor.charts.style import (
    GREY,
    INK,
    NARROW_WIDTH,
    RED,
    SERIES,
    WIDTH,
    Chart,
    finish,
    only_on,
    source,
)
from driftmap_auditor.model.intervals import shown

EPOCH = datetime.fromtimestamp(0, UTC)
MAX_SERIES = len(SERIES)  # lines in one chart: the colours that stay apart
MAX_BANDED = 2  # more series than this, and their intervals would hide them
MAX_DOTTED = 45  # runs of a series; with more, the dots are unseen, but still take a click
NAMED_WIDTH = WIDTH - 190  # pixels, leaving room for the names of several series
LINE_HEIGHT = 20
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
    first, last = (min(times), max(times)) if times else (EPOCH, EPOCH)
    x = time_axis(first, last)
    y = alt.Y(
        "value:Q",
        title=title,
        scale=alt.Scale(zero=False, nice=False, padding=14),
        axis=alt.Axis(tickCount=5),
    )
    colour = series_colours(names)
    base = source([_row(point, digits) for point in points]).encode(x=x)
    marks = {"tooltip": "tip:N"} | ({"href": "href:N"} if any(p.href for p in points) else {})
    dotted = len(points) <= MAX_DOTTED * len(names)
    within = [change for change in changes if first <= change.at <= last]
    layers = [*_bands(bands), *_changes(within, last - first)]
    if len(names) <= MAX_BANDED and any(point.low is not None for point in points):
        spread = (
            base.mark_area(opacity=0.14) if len(set(times)) > 2 else base.mark_rule(opacity=0.4)
        )
        layers.append(spread.encode(y=alt.Y("low:Q", stack=None), y2="high:Q", color=colour))
    # Dashes tell the lines apart as well as colour does; each line is named at its end.
    dashes = alt.StrokeDash("series:N", scale=alt.Scale(domain=names), legend=None)
    layers += [
        base.mark_line(strokeWidth=1.8).encode(y=y, color=colour, strokeDash=dashes),
        base.mark_circle(size=45, opacity=int(dotted), aria=dotted).encode(
            y=y, color=colour, **marks
        ),
        source(_row(point, digits) for point in points if point.found)
        .mark_point(shape="diamond", filled=True, color=RED, size=110, opacity=1)
        .encode(x=x, y=y, **marks),
    ]
    if len(names) == 1:
        return finish(
            layers, height, f"{title}, over time", WIDTH - 40, narrow_width=NARROW_WIDTH - 40
        )
    ends = source(line_ends(points, height)).encode(y=alt.Y("value:Q"))
    below = source({"series": name, "line": line} for line, name in enumerate(names))
    top = alt.expr(f"height + {LINE_HEIGHT} * (datum.line + 2)")
    line: dict[str, Any] = {"color": colour, "strokeDash": dashes}
    wide = (
        ends.mark_rule(x=NAMED_WIDTH + 8, x2=NAMED_WIDTH + 28, strokeWidth=2).encode(**line),
        ends.mark_text(x=NAMED_WIDTH + 33, align="left", limit=200).encode(text="series:N"),
    )
    narrow = (
        below.mark_rule(x=0, x2=20, y=top, y2=top, strokeWidth=2).encode(**line),
        below.mark_text(x=25, y=top, align="left", limit=NARROW_WIDTH).encode(text="series:N"),
    )
    layers += [*(only_on("wide", each) for each in wide), *(only_on("narrow", e) for e in narrow)]
    return finish(layers, height, f"{title}, over time", NAMED_WIDTH)


def line_ends(points: Sequence[Point], height: int) -> list[dict[str, Any]]:
    """Each series' last value, nudged until the names there clear each other."""
    valued = [(point.series, point.value) for point in points if point.value is not None]
    values = [value for _, value in valued]
    line = (max(values, default=0) - min(values, default=0) or 1) * LINE_HEIGHT / height
    ends: list[dict[str, Any]] = []
    for name, value in sorted(dict(valued).items(), key=lambda each: each[1]):
        floor = ends[-1]["value"] + line if ends else value
        ends.append({"series": name, "value": max(value, floor)})
    return ends


def milliseconds(at: datetime) -> float:
    return at.timestamp() * 1000


def time_domain(first: datetime, last: datetime) -> tuple[datetime, datetime]:
    """With a margin, so that no point lies on the edge."""
    margin = max((last - first) / 60, timedelta(minutes=30))
    return first - margin, last + margin


def time_axis(first: datetime, last: datetime) -> alt.X:
    """In UTC, like every time that driftmap shows."""
    start, end = time_domain(first, last)
    span = end - start
    form = "%-d %b %H:%M" if span < timedelta(days=6) else "%-d %b" if span.days < 300 else "%b %Y"
    domain = [_instant(start), _instant(end)]
    axis = alt.Axis(
        format=form,
        tickCount=5 if span.days < 6 else 7,
        grid=False,
        title=None,
        labelOverlap=True,
        labelSeparation=8,
    )
    return alt.X("at:T", scale=alt.Scale(type="utc", domain=domain), axis=axis)


def _instant(at: datetime) -> alt.DateTime:
    at = at.astimezone(UTC)
    return alt.DateTime(
        year=at.year, month=at.month, date=at.day, hours=at.hour, minutes=at.minute, utc=True
    )


def series_colours(names: Sequence[str]) -> alt.Color:
    colours = [colour for colour, _ in zip(cycle(SERIES), names)]
    return alt.Color("series:N", scale=alt.Scale(domain=list(names), range=colours), legend=None)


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
            "name": band.name if latest[band.name] is band else "",
        }
        for band in bands
    ]
    base = source(rows).encode(x="at:T")
    return [
        base.mark_rule(color=INK, opacity=0.6, strokeDash=[5, 3], clip=True).encode(
            x2="end:T", y="value:Q"
        ),
        base.mark_text(align="left", dx=10, fontSize=12, opacity=0.75).encode(
            x="end:T", y="value:Q", text="name:N"
        ),
    ]


def _changes(changes: Sequence[Change], span: timedelta) -> list[alt.Chart]:
    if not changes:
        return []
    named = len(changes) <= MAX_NAMED_CHANGES
    crowded = named and any(b.at - a.at < span / 3 for a, b in pairwise(changes))
    rows = [
        {
            "at": milliseconds(change.at),
            "label": change.label if named else "▾",
            "tip": f"{change.at:%d %b %Y}: {change.detail or change.label}",
            "rise": -8 - 14 * (index % TIERS) * crowded,
        }
        for index, change in enumerate(changes)
    ]
    base = source(rows).encode(x="at:T", tooltip="tip:N")
    return [
        base.mark_rule(color=GREY, strokeWidth=1.2),
        base.mark_text(y=0, dy=alt.expr("datum.rise"), fontSize=12).encode(text="label:N"),
    ]
