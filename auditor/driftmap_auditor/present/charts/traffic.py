"""Live traffic over time."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import altair as alt

from driftmap_auditor.charts.history import milliseconds, time_axis
from driftmap_auditor.charts.style import BLUE, RED, SERIES, WIDTH, Chart, finish, palette, source
from driftmap_core.store.traffic import Totals

HEIGHT = 130
BAR = 0.82  # of its step


def counts(
    steps: Sequence[Totals], step: timedelta, since: datetime, until: datetime, *, errors: bool
) -> Chart:
    """Chats or failed chats, a bar for each step."""
    what = "failed" if errors else "chats"
    title = f"{what.capitalize()} {'a day' if step.days else 'an hour'}"
    rows = [
        {
            "at": milliseconds(total.start),
            "end": milliseconds(total.start + BAR * step),
            "count": count,
            "tip": f"{total.start:{'%d %b' if step.days else '%d %b %H:%M'}}: {count:,} {what}",
        }
        for total in steps
        if total.start and (count := total.errors if errors else total.requests)
    ]
    axis = alt.Axis(tickCount=3, tickMinStep=1, format=",d", minExtent=44)
    bars = source(rows).mark_rect(color=RED if errors else BLUE, opacity=0.8)
    y = alt.Y("count:Q", title=title, axis=axis)
    bars = bars.encode(x=time_axis(since, until), x2="end:T", y=y, y2=alt.datum(0), tooltip="tip:N")
    return finish([bars], HEIGHT * (0.6 if errors else 1), title, WIDTH)


def latency(steps: Sequence[Totals], since: datetime, until: datetime) -> Chart:
    names = {"Typical reply": "p50_ms", "Slowest 1 in 20": "p95_ms"}
    rows = [
        {
            "at": milliseconds(total.start),
            "series": name,
            "value": taken / 1000,
            "tip": f"{name}, {total.start:%d %b %H:%M}: {taken / 1000:.2f} s",
        }
        for total in steps
        for name, field in names.items()
        if total.start and (taken := getattr(total, field)) is not None
    ]
    y = alt.Y("value:Q", title="Seconds to reply", axis=alt.Axis(tickCount=3, minExtent=44))
    lines = source(rows).encode(x=time_axis(since, until), y=y)
    looks = palette("series", dict(zip(names, SERIES, strict=False)), orient="bottom")
    layers = [
        lines.mark_line(strokeWidth=1.6).encode(color=looks["color"]),
        lines.mark_point(size=24, filled=True).encode(tooltip="tip:N", **looks),
    ]
    return finish(layers, HEIGHT, "Time to the end of a reply", WIDTH)
