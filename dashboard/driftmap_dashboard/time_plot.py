"""A figure over time in HTML, which fits any width and whose audits take the keyboard's focus.

Streamlit removes inline SVG, so the lines are a stretched background image, and the text is HTML.
"""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import cycle, groupby, pairwise

from markupsafe import Markup

from driftmap_auditor.charts.history import (
    MAX_BANDED,
    MAX_DOTTED,
    MAX_NAMED_CHANGES,
    TIERS,
    Band,
    Change,
    Point,
    line_ends,
    time_domain,
)
from driftmap_auditor.charts.style import GREY, SERIES
from driftmap_auditor.model.intervals import shown
from driftmap_auditor.model.words import day
from driftmap_dashboard.markup import Content, tag
from driftmap_dashboard.scales import Scale

HEIGHT = 240  # pixels
DATE_SPACING = 22  # percent of the width, which keeps dates apart on a phone
DASHES = ("none", "6 3", "2 3", "10 3 2 3", "12 5", "1 6", "6 3 2 3 2 3", "3 7")
"""They tell the lines apart as well as colour does."""


def time_plot(
    points: Sequence[Point],
    title: str,
    *,
    bands: Sequence[Band] = (),
    changes: Sequence[Change] = (),
    digits: int = 0,
) -> Markup:
    """Takes what `charts.over_time` does. At least one point must have a value."""
    plot = _Plot(points, bands, changes)
    return tag(
        "figure",
        tag("figcaption", tag("b", title)),
        tag(
            "div",
            tag("div", plot.tick_labels(), css="ticks quiet", **{"aria-hidden": "true"}),
            plot.change_labels(),
            plot.findings(),
            tag("div", plot.audit_links(digits), css="audits"),
            css="area",
            style=f"height:{HEIGHT}px;{_background(plot.shapes())}",
        ),
        tag("div", plot.line_names(), css="names"),
        css="plot crowded" if len(plot.changes) > 1 else "plot",
    )


class _Plot:
    """Places are percentages of the plot's width and height, from its top left corner."""

    def __init__(
        self, points: Sequence[Point], bands: Sequence[Band], changes: Sequence[Change]
    ) -> None:
        self.points, self.bands = points, bands
        self.times = sorted({point.at for point in points})
        first, last = self.times[0], self.times[-1]
        self.changes = [change for change in changes if first <= change.at <= last]
        names = dict.fromkeys(point.series for point in points)
        self.looks = dict(zip(names, cycle(zip(SERIES, DASHES, strict=True))))
        self.is_banded, self.is_dotted = len(names) <= MAX_BANDED, len(self.times) <= MAX_DOTTED
        self._across = Scale(*map(datetime.timestamp, time_domain(first, last)))
        ranges = [end for p in points for end in (p.low, p.high) if self.is_banded]
        every = [*ranges, *(each.value for each in points), *(band.value for band in bands)]
        values = [value for value in every if value is not None]
        padding = (max(values) - min(values)) / 16 or 1
        self._down = Scale(max(values) + padding, min(values) - padding)

    def x(self, at: datetime) -> float:
        return self._across.percent(at.timestamp())

    def y(self, value: float | None) -> float:
        return self._down.percent(value or 0)

    def shapes(self) -> Iterator[str]:
        grid = "".join(f"M0 {self.y(tick)}H100" for tick in self._down.ticks())
        yield _stroke(grid, f"{GREY}30", 1)
        yield _stroke("".join(f"M{self.x(each.at)} 0V100" for each in self.changes), GREY, 1.2)
        steps = (f"M{self.x(b.start)} {self.y(b.value)}H{self.x(b.end)}" for b in self.bands)
        yield _stroke("".join(steps), GREY, 1.5, "5 4")
        for name, (colour, dashes) in self.looks.items():
            own = [point for point in self.points if point.series == name]
            for stretch in _stretches(own, "low") if self.is_banded else ():
                edges = [
                    *((p.at, p.low) for p in stretch),
                    *((p.at, p.high) for p in stretch[::-1]),
                ]
                path, alone = self._path(edges), len(stretch) == 1
                yield (
                    _stroke(path, f"{colour}60", 3)
                    if alone
                    else f'<path d="{path}" fill="{colour}24"/>'
                )
            for stretch in _stretches(own, "value"):
                yield _stroke(self._path((p.at, p.value) for p in stretch), colour, 1.8, dashes)
                if self.is_dotted or len(stretch) == 1:
                    dots = (f"{self._path([(p.at, p.value)])}h0" for p in stretch)
                    yield _stroke("".join(dots), colour, 7)

    def _path(self, places: Iterable[tuple[datetime, float | None]]) -> str:
        return "M" + " ".join(f"{self.x(at)} {self.y(value)}" for at, value in places)

    def tick_labels(self) -> Iterator[Markup]:
        """Each date is that of an audit."""
        for tick in self._down.ticks():
            yield tag("span", f"{tick:z,g}", css="level", style=f"top:{self.y(tick)}%")
        days = (self.times[-1] - self.times[0]).days
        form, taken = "%-d %b %H:%M" if days < 6 else "%-d %b" if days < 300 else "%-d %b %Y", 200.0
        for at in reversed(self.times):
            if taken - self.x(at) >= DATE_SPACING * (1 if 6 <= days < 300 else 1.5):
                taken = self.x(at)
                yield tag("span", f"{at:{form}}", css="date", style=f"left:{taken}%")

    def change_labels(self) -> Iterator[Markup]:
        named = len(self.changes) <= MAX_NAMED_CHANGES
        for index, change in enumerate(self.changes):
            yield tag(
                "span",
                change.label if named else "▾",
                css="change",
                title=f"{day(change.at)}: {change.detail or change.label}",
                style=f"left:{self.x(change.at)}%;padding-bottom:{index % TIERS * named * 14}px",
            )

    def findings(self) -> Iterator[Markup]:
        for point in self.points:
            if point.found and point.value is not None:
                place = f"left:{self.x(point.at)}%;top:{self.y(point.value)}%"
                yield tag("span", css="found", style=place)

    def audit_links(self, digits: int) -> Iterator[Markup]:
        """A strip of the plot for each audit. Of many, the Tab key stops only at the latest."""
        by_time = defaultdict(list)
        for point in self.points:
            by_time[point.at].append(point)
        middles = ((self.x(one) + self.x(other)) / 2 for one, other in pairwise(self.times))
        for at, (left, right) in zip(self.times, pairwise([0, *middles, 100]), strict=True):
            own = by_time[at]
            figures = (f"{p.series} {shown(p.value, p.low, p.high, digits=digits)}" for p in own)
            said = f"{day(at)}: {'; '.join(figures).strip()}" + ", a finding" * own[0].found
            yield tag(
                "a",
                css="link",
                href=own[0].href or "",
                style=f"width:{right - left:.3f}%",
                tabindex="0" if self.is_dotted or at == self.times[-1] else "-1",
                **{"aria-label": said},
            )

    def line_names(self) -> Iterator[Content]:
        lines = [(b.name, b.value, (GREY, "5 4")) for b in self.bands[-1:]]
        if len(self.looks) > 1:
            ends = line_ends(self.points, HEIGHT)[::-1]
            lines += [(end["series"], end["value"], self.looks[end["series"]]) for end in ends]
        for name, value, (colour, dashes) in lines:
            sample = tag("i", style=_background([_stroke("M0 50H100", colour, 2, dashes)]))
            yield tag("span", sample, name, style=f"top:{self.y(value)}%")


def _stretches(points: Sequence[Point], field: str) -> list[list[Point]]:
    """The unbroken runs of points that have this field."""
    runs = groupby(points, lambda point: getattr(point, field) is not None)
    return [list(run) for has_it, run in runs if has_it]


def _stroke(path: str, colour: str, width: float, dashes: str = "none") -> str:
    return (
        f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width}" '
        f'stroke-dasharray="{dashes}" stroke-linecap="round" vector-effect="non-scaling-stroke"/>'
    )


def _background(shapes: Iterable[str]) -> str:
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100" preserveAspectRatio="none">'
        f"{''.join(shapes)}</svg>"
    )
    return f"background-image:url(data:image/svg+xml;base64,{b64encode(svg.encode()).decode()})"
