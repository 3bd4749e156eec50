"""A suite's main figure over the report's period."""

from collections.abc import Sequence

from driftmap_auditor import charts
from driftmap_auditor.charts.history import MAX_BANDED, MAX_SERIES
from driftmap_auditor.model.figures import Figure, axis_title, digits_of
from driftmap_auditor.model.reports import Picture, Trend
from driftmap_auditor.model.words import country_name
from driftmap_auditor.present.report.history import AuditRecord
from driftmap_auditor.present.report.summary import PeriodSummary


def trend_picture(suite: str, trend: Trend | None, period: PeriodSummary) -> Picture | None:
    """Over the audits of the latest one's profile, since figures of two profiles differ."""
    latest = period.history.latest[suite]
    valued = [f for f in latest.figures if f.arm == "on" and f.value is not None]
    trend = trend or _first_figure(valued)
    audits = [a for a in period.audits if a.result.profile == latest.audit.result.profile]
    lines = [figure for figure in valued if trend and figure.name == trend.figure]
    if not (trend and lines) or sum(suite in audit.measured for audit in audits) < 2:
        return None
    by_country = len({figure.country for figure in lines} - {None}) == len(lines)
    points = [
        _point(audit, suite, line, country_name(line.country or "") if by_country else line.label)
        for line in lines[:MAX_SERIES]
        for audit in audits
        if suite in audit.result.suites or not audit.result.suites
    ]
    # A point with no value breaks the line, so that none is drawn across a gap in monitoring.
    points += [
        charts.Point(gap.start + (gap.end - gap.start) / 2, None, series=each)
        for gap in period.gaps
        if suite in gap.suites and audits[0].at <= gap.start and gap.end <= audits[-1].at
        for each in dict.fromkeys(point.series for point in points)
    ]
    changes = [charts.Change(d.at, d.what) for d in period.differences if d.at <= audits[-1].at]
    axis = f"{trend.title} ({trend.unit})" if trend.unit else axis_title(lines[0].unit)
    chart = charts.over_time(
        points, axis, changes=changes, digits=digits_of(lines[0].unit), height=190
    )
    return Picture(f"{trend.title} over time", chart, _caption(trend, lines, points, by_country))


def _first_figure(figures: Sequence[Figure]) -> Trend | None:
    if not figures:
        return None
    first = figures[0]
    alone = sum(figure.name == first.name for figure in figures) == 1
    title = first.label if alone else first.name.replace("_", " ").capitalize()
    return Trend(figure=first.name, title=title, caption="Each point is one audit.")


def _caption(
    trend: Trend, lines: Sequence[Figure], points: Sequence[charts.Point], by_country: bool
) -> str:
    caption = trend.caption
    if len(lines) > MAX_SERIES:
        what = "countries" if by_country else "figures"
        caption += f" The first {MAX_SERIES} of {len(lines)} {what} are drawn."
    elif len(lines) == 1 and lines[0].country:
        caption = caption.replace("each country", country_name(lines[0].country))
    if len(lines) <= MAX_BANDED and any(point.low is not None for point in points):
        caption += " Shading is the range that the true figure probably lies in."
    if any(point.found for point in points):
        caption += (
            " A diamond is an audit that found drift or a breach in this or a related figure."
        )
    return caption


def _point(audit: AuditRecord, suite: str, line: Figure, series: str) -> charts.Point:
    alike = [
        figure
        for figure in audit.figures.get(suite, ())
        if (figure.name, figure.country, figure.subject) == (line.name, line.country, line.subject)
    ]
    figure = max(alike, key=lambda each: each.label == line.label, default=None)
    if figure is None or suite not in audit.measured:
        return charts.Point(audit.at, None, series=series)
    found = any(
        f.suite == suite and f.kind != "inconclusive" and f.country in (None, line.country)
        for f in audit.result.findings
    )
    return charts.Point(audit.at, figure.value, figure.low, figure.high, series, found)
