"""Restarts baselines from a run that a reviewer accepts."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlmodel import Session, col, select

from driftmap_auditor import alerts
from driftmap_auditor.compare.baselines.loading import route_series
from driftmap_auditor.compare.guardrail import guard_id
from driftmap_auditor.evidence import chain
from driftmap_auditor.evidence.series_states import series_digest
from driftmap_auditor.pipeline.sentinel import relearn
from driftmap_auditor.store import runs
from driftmap_auditor.suites import get_suite
from driftmap_core.clock import new_id, now
from driftmap_core.errors import ConfigError
from driftmap_core.schema import country_code
from driftmap_core.settings import Settings
from driftmap_core.store.tables.decisions import Decision, DecisionKind
from driftmap_core.store.tables.drift import Measurement, Series, Tally


def accept_baseline(
    session: Session,
    settings: Settings,
    route: str,
    *,
    reason: str,
    by: str,
    run_id: str | None = None,
    suites: Collection[str] = (),
    countries: Collection[str] = (),
    at: datetime | None = None,
) -> Decision:
    """Starts each chosen series' baseline afresh from one run, by default the latest conclusive.

    Accepting every series also accepts a change that the sentinel found.
    The session is a transaction with `exclusive=f"route {route}"`. Raises `ConfigError`.
    """
    settings.route(route)
    reason, by, at = reason.strip(), by.strip(), at or now()
    if not reason or not by:
        raise ConfigError("a new baseline needs a reason, and the name of who accepts it")
    suites, countries = chosen_scope(suites, countries)
    rows = {row.id: row for row in route_series(session, route)}
    series_before = series_digest(session, route)
    run_id, chosen = _choose_run(session, route, run_id, rows, suites, countries)
    accepted = sorted({row.suite for row in chosen})
    for row in chosen:
        row.baseline = [run_id]
    guards = [rows[guard_id(suite)] for suite in accepted if guard_id(suite) in rows]
    cleared = [row.id for row in [*chosen, *guards] if row.standing]
    for row in [*chosen, *guards]:
        row.standing = row.answered = None
    decision = Decision(
        id=new_id(at),
        route=route,
        kind=DecisionKind.BASELINE,
        subject=run_id,
        decided_by=by,
        reason=reason,
        decided_at=at,
        details={
            "suites": accepted,
            "countries": countries,
            "series": [row.id for row in chosen],
            "settled": cleared,
        },
    )
    session.add(decision)
    session.flush()
    chain.append(session, settings, decision, series_before)
    alerts.clear(session, settings, route, cleared, reason, at)
    if not suites and not countries and alerts.sentinel_change(session, route):
        relearn(session, settings, route, reason=reason, by=by, at=at)
    return decision


def chosen_scope(
    suites: Collection[str], countries: Collection[str]
) -> tuple[list[str], list[str]]:
    """Names and codes, from what a user typed."""
    try:
        codes = sorted(set(map(country_code, countries)))
    except ValueError as error:
        raise ConfigError(str(error)) from None
    return sorted({get_suite(name.strip().lower()).name for name in suites}), codes


def _choose_run(
    session: Session,
    route: str,
    reference: str | None,
    rows: dict[str, Series],
    suites: Sequence[str],
    countries: Sequence[str],
) -> tuple[str, list[Series]]:
    """The newest run that measured all of what is named, and its series."""
    query = select(Tally.run_id, Tally.suite, Tally.problem).where(Tally.route == route)
    if reference is not None:
        query = query.where(Tally.run_id == runs.find_run(session, reference).id)
    problems: dict[str, dict[str, str | None]] = {}
    for run, suite, problem in session.exec(query.order_by(col(Tally.at), col(Tally.revision))):
        problems.setdefault(run, {})[suite] = problem
    for run in reversed(problems):
        conclusive = {suite for suite, problem in problems[run].items() if problem is None}
        if not conclusive or not conclusive >= set(suites):
            continue
        names = session.exec(select(Measurement.series).where(Measurement.run_id == run))
        chosen = [
            row
            for row in (rows[name] for name in sorted(set(names)))
            if row.suite in (suites or conclusive) and (not countries or row.country in countries)
        ]
        if chosen and {row.country for row in chosen} >= set(countries):
            return run, chosen
    what = f" of {', '.join([*suites, *countries])}" if suites or countries else ""
    hint = "; --country picks among positions only" if countries else ""
    if reference is not None:
        raise ConfigError(f"run `{reference}` is not a conclusive audit{what} on `{route}`{hint}")
    raise ConfigError(f"`{route}` has no conclusive audit{what} to accept{hint}")
