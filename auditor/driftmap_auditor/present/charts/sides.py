"""Figures side by side: of two routes or runs, or of a country before and after tuning."""

from collections.abc import Callable, Sequence
from itertools import zip_longest

from driftmap_auditor.charts.dots import Dot, DotRows, dot_rows
from driftmap_auditor.charts.style import BLUE, GREY, SERIES
from driftmap_auditor.model.filters import ProbeFilter
from driftmap_auditor.present.comparing import Row
from driftmap_auditor.tuning.results import Basis, Tuned

RowLink = Callable[[str, ProbeFilter], str]
"""From a suite and a filter to the address of one side's probes."""

_TUNED = {"With no policy": GREY, "As it is now": SERIES[1], "With the choice": BLUE}


def side_by_side(
    rows: Sequence[Row], names: Sequence[str], title: str, digits: int, links: Sequence[RowLink]
) -> DotRows:
    """Rows of one unit. Each side has a link."""
    dots = [
        Dot(
            name,
            figure.value,
            figure.low,
            figure.high,
            kind=name,
            group=row.label,
            href=link(row.suite, figure.probes) if figure.probes else None,
        )
        for row in rows
        for name, figure, link in zip(names, row.figures, links, strict=True)
        if figure
    ]
    colours = dict(zip(names, SERIES, strict=False))
    return dot_rows(dots, title, colours=colours, digits=digits, legend=False)


def tuned_distances(countries: Sequence[Tuned], link: Callable[[Basis], str]) -> DotRows:
    dots = [
        Dot(kind, far, kind=kind, group=country["name"], href=link(basis) if basis else None)
        for country in countries
        for kind, far, basis in zip_longest(
            _TUNED,
            (country["before"], country["current"], country["after"]),
            country.get("bases", ()),
        )
    ]
    title = "Distance from the country (map units; lower is closer)"
    return dot_rows(dots, title, colours=_TUNED, digits=2, legend=False, reference=(0, ""))
