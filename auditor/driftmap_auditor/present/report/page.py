"""Filling the report's template."""

import json
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any

import jinja2
from markupsafe import Markup

from driftmap_auditor.model.words import country_name
from driftmap_auditor.present.figures import NOT_INSTALLED
from driftmap_auditor.present.report.history import History
from driftmap_auditor.present.report.overview import RouteSummary, overview_headline, worst_first
from driftmap_auditor.present.report.period import Period
from driftmap_auditor.present.report.sections import report_section, suite_section
from driftmap_auditor.present.report.summary import STATUSES, PeriodSummary, outcome
from driftmap_auditor.store.coverage import coverage
from driftmap_auditor.suites import limits_set, min_shifts, suite_title
from driftmap_core.settings import Settings
from driftmap_core.store import Store


def render(
    store: Store,
    settings: Settings,
    manifest: Mapping[str, Any],
    period: Period,
    histories: Mapping[str, History],
    *,
    overview: bool,
    checks_file: str,
) -> Iterator[str]:
    """The page in pieces, a route at a time. With `overview` it opens with a table of them."""
    start, end = (datetime.fromisoformat(manifest[name]) for name in ("since", "until"))
    routes = []
    for number, (name, history) in enumerate(histories.items(), 1):
        options = settings.routes[name].audit if name in settings.routes else None
        first = period.first_moment(history.times, end)
        summary = PeriodSummary(history, first, end, options, manifest["faults"])
        routes.append(RouteSummary(name, f"route-{number}-" * overview, summary))
    routes = worst_first(routes)
    environment = _environment()
    environment.globals.update(
        manifest=manifest,
        overview=overview,
        checks_file=checks_file,
        retention=settings.retention.replies_days,
    )
    return environment.get_template("report.html").generate(
        routes=routes,
        start=start,
        end=end,
        headline=overview_headline(routes),
        unlimited=[
            r.name for r in routes if not (r.period.options and limits_set(r.period.options))
        ],
        render_route=lambda route: _render_route(environment, store, route),
    )


def _render_route(environment: jinja2.Environment, store: Store, route: RouteSummary) -> Markup:
    period = route.period
    history, options = period.history, period.options
    with store.session() as session:
        sections = [suite_section(session, s, period) for s in period.suites if s in history.latest]
    policies = history.rows["policy_versions"]
    page = environment.get_template("route.html").render(
        name=route.name,
        anchor=route.anchor,
        period=period,
        sections=sections,
        suite_texts={name: report_section(name) for name in period.suites},
        policy_texts={policy["label"]: json.loads(policy["content"]) for policy in policies},
        coverage=coverage(store, route.name, period.end),
        limits=limits_set(options) if options else [],
        min_shifts=min_shifts(options) if options else [],
    )
    return Markup(page)


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        day=_day,
        moment=_moment,
        length_of=_length_of,
        many=_many,
        css_escaped=_css_escaped,
        suite=suite_title,
        country=country_name,
    )
    environment.globals.update(
        not_installed=NOT_INSTALLED, statuses=STATUSES, outcome=outcome, days=_days
    )
    return environment


def _day(at: datetime | str) -> str:
    at = datetime.fromisoformat(at) if isinstance(at, str) else at
    return f"{at.day}\N{NO-BREAK SPACE}{at:%b}\N{NO-BREAK SPACE}{at.year}"


def _days(first: datetime, last: datetime) -> str:
    return " to ".join(dict.fromkeys(map(_day, (first, last))))


def _moment(at: datetime) -> str:
    return f"{_day(at)},\N{NO-BREAK SPACE}{at:%H:%M}"


def _length_of(span: timedelta) -> str:
    for unit, size in (("day", timedelta(days=1)), ("hour", timedelta(hours=1))):
        if span >= 1.9 * size:
            return _many(round(span / size), unit)
    return _many(round(span / timedelta(minutes=1)), "minute")


def _css_escaped(text: str) -> str:
    """Every character, so that none can end a CSS string or the style sheet."""
    return "".join(f"\\{ord(character):06x}" for character in text)


def _many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}" if count else f"no {noun}s"
