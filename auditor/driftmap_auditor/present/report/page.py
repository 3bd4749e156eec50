"""Filling the report's template."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import jinja2

from driftmap_auditor.model.figures import Table
from driftmap_auditor.present.report import pictures
from driftmap_auditor.present.report.account import STATUSES, Account, outcome
from driftmap_auditor.present.report.history import Audit, History
from driftmap_auditor.store.coverage import Coverage
from driftmap_auditor.suites import get_suite, limits_set, min_shifts, suite_names
from driftmap_core.countries import countries
from driftmap_core.settings import Settings


class Section(NamedTuple):
    """One suite's results."""

    name: str
    audit: Audit
    summary: Sequence[str]
    measured: bool
    pictures: Sequence[pictures.Picture]
    tables: Sequence[Table]
    trend: Sequence[pictures.Picture]


def render(
    manifest: Mapping[str, Any], history: History, settings: Settings, coverage: Coverage
) -> str:
    route = settings.routes.get(manifest["route"])
    start, end = (datetime.fromisoformat(manifest[name]) for name in ("since", "until"))
    account = Account(history, start, end, route.audit if route else None, manifest["faults"])
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        day=_day, moment=_moment, length_of=_length_of, many=_many, suite=_title, country=_country
    )
    policies = history.rows["policy_versions"]
    return environment.get_template("report.html").render(
        manifest=manifest,
        account=account,
        sections=[_section(name, account) for name in account.suites if name in history.latest],
        policy_texts={policy["label"]: json.loads(policy["content"]) for policy in policies},
        coverage=coverage,
        retention=settings.retention.replies_days,
        limits=limits_set(route.audit) if route else [],
        min_shifts=min_shifts(route.audit) if route else [],
        statuses=STATUSES,
        outcome=outcome,
        days=_days,
    )


def _section(name: str, account: Account) -> Section:
    audit, data, context = account.history.latest[name]
    measured = name in audit.measured
    return Section(
        name,
        audit,
        audit.body["suites"][name]["summary"],
        measured,
        list(pictures.latest(name, data, context)) if measured else [],
        [table for table in get_suite(name).tables(data) if table.rows] if measured else [],
        list(pictures.trend(name, account)),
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


def _title(suite: str | None) -> str:
    if suite is None:
        return "The whole audit"
    return get_suite(suite).title if suite in suite_names() else suite


def _country(code: str) -> str:
    return countries()[code].name
