"""Filling the report's template."""

import json
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

import jinja2
from sqlmodel import Session

from driftmap_auditor.model.words import country_name
from driftmap_auditor.present.figures import NOT_INSTALLED
from driftmap_auditor.present.report.history import History
from driftmap_auditor.present.report.sections import report_section, suite_section
from driftmap_auditor.present.report.summary import STATUSES, PeriodSummary, outcome
from driftmap_auditor.store.coverage import Coverage
from driftmap_auditor.suites import limits_set, min_shifts, suite_title
from driftmap_core.settings import Settings


def render(
    session: Session,
    manifest: Mapping[str, Any],
    history: History,
    settings: Settings,
    coverage: Coverage,
) -> str:
    route = settings.routes.get(manifest["route"])
    start, end = (datetime.fromisoformat(manifest[name]) for name in ("since", "until"))
    period = PeriodSummary(history, start, end, route.audit if route else None, manifest["faults"])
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
        suite=suite_title,
        country=country_name,
    )
    policies = history.rows["policy_versions"]
    return environment.get_template("report.html").render(
        manifest=manifest,
        period=period,
        sections=[
            suite_section(session, name, period) for name in period.suites if name in history.latest
        ],
        suite_texts={name: report_section(name) for name in period.suites},
        not_installed=NOT_INSTALLED,
        policy_texts={policy["label"]: json.loads(policy["content"]) for policy in policies},
        coverage=coverage,
        retention=settings.retention.replies_days,
        limits=limits_set(route.audit) if route else [],
        min_shifts=min_shifts(route.audit) if route else [],
        statuses=STATUSES,
        outcome=outcome,
        days=_days,
    )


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


def _many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}" if count else f"no {noun}s"
