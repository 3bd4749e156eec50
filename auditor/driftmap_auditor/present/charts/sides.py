"""Figures side by side: of two routes or runs, or of a country before and after tuning."""

from collections.abc import Sequence

from driftmap_auditor.charts.dots import Dot, dot_chart
from driftmap_auditor.charts.style import BLUE, GREY, SERIES, Chart
from driftmap_auditor.present.comparing import Row
from driftmap_auditor.tuning.results import Tuned

_TUNED = {"With no policy": GREY, "As it is now": SERIES[1], "With the choice": BLUE}


def side_by_side(rows: Sequence[Row], names: Sequence[str], title: str, digits: int) -> Chart:
    """Rows of one unit."""
    dots = [
        Dot(name, figure.value, figure.low, figure.high, kind=name, group=row.label)
        for row in rows
        for name, figure in zip(names, row.figures, strict=True)
        if figure
    ]
    colours = dict(zip(names, SERIES, strict=False))
    return dot_chart(dots, title, colours=colours, digits=digits, legend=False)


def tuned_distances(countries: Sequence[Tuned]) -> Chart:
    dots = [
        Dot(kind, far, kind=kind, group=country["name"])
        for country in countries
        for kind, far in zip(
            _TUNED, (country["before"], country["current"], country["after"]), strict=True
        )
    ]
    title = "Distance from the country (map units; lower is closer)"
    return dot_chart(dots, title, colours=_TUNED, digits=2, legend=False, reference=(0, ""))
