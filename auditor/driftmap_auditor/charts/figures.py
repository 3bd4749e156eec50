"""Dot charts of any suite's figures."""

from collections.abc import Iterator, Sequence

from driftmap_auditor.charts.dots import Dot, dot_chart
from driftmap_auditor.charts.style import Chart, Link, href
from driftmap_auditor.model.figures import Figure, axis_title, digits_of

MAX_DOTS = 30


def figure_charts(
    figures: Sequence[Figure], link: Link | None = None
) -> Iterator[tuple[str, Chart]]:
    """One chart for each unit, with its axis title. Figures with no value are left out."""
    valued = sorted((f for f in figures if f.value is not None), key=lambda f: f.detail)
    for unit in dict.fromkeys(figure.unit for figure in valued):
        dots = [
            Dot(figure.label, figure.value, figure.low, figure.high, href=href(link, figure.probes))
            for figure in valued
            if figure.unit == unit
        ]
        title = axis_title(unit)
        if len(dots) > MAX_DOTS:
            title += f" (the first {MAX_DOTS} of {len(dots)} figures)"
        chart = dot_chart(
            dots[:MAX_DOTS],
            title,
            reference=(0 if unit == "points" else None, ""),
            unit="%" if unit == "percent" else "",
            digits=digits_of(unit),
        )
        yield title, chart
