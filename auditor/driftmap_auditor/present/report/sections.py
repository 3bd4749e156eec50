"""One suite's section of the report, with its charts as inline SVG."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import vl_convert
from markupsafe import Markup
from sqlmodel import Session

from driftmap_auditor.charts.figures import figure_charts
from driftmap_auditor.model.figures import Figure, Table
from driftmap_auditor.model.reports import Picture, ReportSection
from driftmap_auditor.model.results import SuiteResult
from driftmap_auditor.present.figures import suite_tables, without_rates
from driftmap_auditor.present.pairs import QuotedSide, quote
from driftmap_auditor.present.report.history import AuditRecord
from driftmap_auditor.present.report.summary import PeriodSummary
from driftmap_auditor.present.report.trends import trend_picture
from driftmap_auditor.suites import find_suite

# vl-convert measures text in the first of these, and the others have the same widths.
FONT = "Liberation Sans, Arial, Helvetica, sans-serif"
LABEL_ROOM = 45  # pixels, for long labels where the reader has only a wider font


class Svg(NamedTuple):
    title: str
    svg: Markup
    caption: str


@dataclass(frozen=True)
class SuiteSection:
    name: str
    installed: bool
    audit: AuditRecord
    result: SuiteResult
    pictures: Sequence[Svg]
    tables: Sequence[Table]
    trend: Sequence[Svg]
    pairs: Sequence[tuple[str, Sequence[QuotedSide]]]
    """Each with its title."""


def report_section(name: str) -> ReportSection:
    return suite.report if (suite := find_suite(name)) else ReportSection()


def suite_section(session: Session, name: str, period: PeriodSummary) -> SuiteSection:
    audit, result, context, figures = period.history.latest[name]
    own, measured = report_section(name), result.problem is None
    pictures = own.pictures(result.data, context) if own.pictures else _generic_pictures(figures)
    trend = trend_picture(name, own.trend, period)
    return SuiteSection(
        name,
        find_suite(name) is not None,
        audit,
        result,
        list(map(_svg, pictures)) if measured else [],
        suite_tables(name, result, figures) if measured else [],
        [_svg(trend)] if trend else [],
        [(p.title, quote(session, audit.result.run, name, p)) for p in own.pairs(result.data)],
    )


def _generic_pictures(figures: Sequence[Figure]) -> Iterator[Picture]:
    figures = without_rates(figures)
    has_intervals = any(figure.low is not None for figure in figures)
    caption = "A line is the range that the true figure probably lies in (95%)." * has_intervals
    for title, chart in figure_charts(figures):
        yield Picture(f"The latest figures: {title.lower()}", chart, caption, long_labels=True)


def _svg(picture: Picture) -> Svg:
    spec = picture.chart.to_dict(validate=False)
    spec["config"] = spec.get("config", {}) | {"font": FONT}
    left = LABEL_ROOM if picture.long_labels else 5
    spec["padding"] = {"left": left, "right": 15, "top": 5, "bottom": 5}
    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    return Svg(picture.title, Markup(svg), picture.caption)  # Vega escapes the text that it draws
