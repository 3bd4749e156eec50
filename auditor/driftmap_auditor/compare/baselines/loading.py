"""Loads baselines, open findings and past shifts from the store."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import cache, partial
from typing import Any

from sqlalchemy.orm import aliased
from sqlmodel import Session, col, func, select
from sqlmodel.sql.expression import SelectOfScalar

from driftmap_auditor.compare.statistics.baseline_state import (
    BaselineState,
    LaterRun,
    OpenFinding,
    PastShift,
    RunVersions,
)
from driftmap_auditor.compare.statistics.budget import day_of
from driftmap_auditor.compare.statistics.change_point import MAX_LATER_DAYS
from driftmap_auditor.compare.statistics.design import Design
from driftmap_auditor.compare.statistics.estimates import Counts
from driftmap_auditor.compare.statistics.stored_counts import StoredCounts
from driftmap_auditor.store import runs
from driftmap_core.store.tables.drift import Measurement, Series, Tally
from driftmap_core.store.tables.runs import Run

MAX_PAST_SHIFTS = 400  # runs searched for the start of a shift
MAX_AGE = timedelta(days=3 * 365)  # of a run from which the wobble is learnt


def route_series(session: Session, route: str) -> Sequence[Series]:
    return session.exec(select(Series).where(Series.route == route).order_by(Series.id)).all()


def newest_tallies(session: Session, suite: str, run_ids: Collection[str]) -> dict[str, Tally]:
    """By run, each in its newest reading."""
    query = select(Tally).where(Tally.suite == suite, col(Tally.run_id).in_(run_ids))
    rows = session.exec(query.order_by(col(Tally.at), col(Tally.revision)))
    return {tally.run_id: tally for tally in rows}


def stored_counts(session: Session, tally: Tally) -> StoredCounts:
    return StoredCounts(
        runs.load_text(session, tally.cells).split(), tally.classes, tally.marks, tally.numbers
    )


def run_versions(tally: Tally) -> RunVersions:
    return RunVersions(tally.run_id, tally.at, tally.versions)


def load_baseline(
    session: Session, run: Run, design: Design, *, with_findings: bool
) -> BaselineState:
    """Its `past_shifts` works only while the session is open."""
    route = run.route
    rows = [row for row in route_series(session, route) if row.suite == design.name]
    planned = {series.id for series in design.series}
    baselines = {row.id: tuple(row.baseline) for row in rows if row.id in planned}
    baseline_state = with_baselines(session, design, baselines)
    baseline_state.later = later_runs(session, design, run, baseline_state)
    baseline_state.audit_times = _audit_times(session, run, design.name)
    baseline_state.past_shifts = partial(_past_shifts, session, route, design.name, baselines)
    problems = select(Tally.problem).where(Tally.route == route, Tally.suite == design.name)
    baseline_state.has_answered = bool(
        set(session.exec(problems.distinct())) - {"declined", "error", "unreadable"}
    )
    if with_findings:
        baseline_state.open_findings = {
            row.id: OpenFinding.from_json(row.standing) for row in rows if row.standing
        }
    if answered := next((row.answered for row in rows if row.answered), None):
        tally = last_declined(session, route, design.name)
        # Declining one set of conversations says nothing of another that replaces it.
        if design.suite.open_ended and not {*stored_counts(session, tally).cells} & {*design.keys}:
            return baseline_state
        baseline_state.declined = answered[0], answered[1]
        baseline_state.last_declined = run_versions(tally)
    return baseline_state


def with_baselines(
    session: Session, design: Design, baselines: dict[str, tuple[str, ...]]
) -> BaselineState:
    tallies = newest_tallies(session, design.name, {r for ids in baselines.values() for r in ids})
    pooled = {
        run: (run_versions(t), design.read(stored_counts(session, t))) for run, t in tallies.items()
    }
    return BaselineState(baselines, pooled)


def later_runs(session: Session, design: Design, run: Run, state: BaselineState) -> list[LaterRun]:
    """The conclusive audits between the start of the oldest baseline and this run."""
    starts = [state.runs[ids[0]][0].at for ids in state.baselines.values() if ids]
    if not starts:
        return []
    today = day_of(run.started_at)
    chosen = daily_tallies(
        session,
        run.route,
        design.name,
        run.profile,
        (max(min(starts), run.started_at - MAX_AGE), run.started_at),
        every_run_on=today if day_of(max(starts)) == today else None,
    )
    keys, cells = set(design.keys), cache(lambda text: runs.load_text(session, text).split())
    ids = [run_id for run_id, text in chosen if not keys.isdisjoint(cells(text))]
    tallies = newest_tallies(session, design.name, ids[-MAX_LATER_DAYS:])
    found = series_found(session, list(tallies))
    return [
        later_run(
            design,
            run_versions(tally),
            StoredCounts(cells(tally.cells), tally.classes, tally.marks, tally.numbers),
            tally.confirming,
            found[run_id],
        )
        for run_id, tally in tallies.items()
        if tally.problem is None
    ]


def later_run(
    design: Design,
    versions: RunVersions,
    stored: StoredCounts,
    confirming: Mapping[str, Any] | None,
    found: Collection[str],
) -> LaterRun:
    """Its counts are read when needed, since half a year of them can be hundreds of megabytes."""

    def counts() -> list[Counts]:
        planned = design.read(stored)
        fresh = [design.read(replace(stored, **confirming))] if confirming else []
        return [planned, *(planned + each for each in fresh)]

    return LaterRun(
        versions.run, versions.at, counts, frozenset(found), versions.versions["reader"]
    )


def daily_tallies(
    session: Session,
    route: str,
    suite: str,
    profile: str,
    period: tuple[datetime, datetime],
    every_run_on: date | None = None,
) -> list[tuple[str, str]]:
    """The run and `cells` of each day's first conclusive tally of each plan, the oldest first."""
    query = (
        select(Tally.run_id, Tally.at, Tally.cells)
        .join(Run, col(Run.id) == Tally.run_id)
        .where(Tally.route == route, Tally.suite == suite, Run.profile == profile)
        .where(col(Tally.problem).is_(None), Tally.at > period[0], Run.started_at < period[1])
        .order_by(col(Tally.at), col(Tally.revision))
    )
    firsts: dict[tuple[date | str, str], str] = {}
    for run_id, at, cells in session.exec(query):
        firsts.setdefault((run_id if day_of(at) == every_run_on else day_of(at), cells), run_id)
    return [(run_id, cells) for (_, cells), run_id in firsts.items()]


def series_found(session: Session, run_ids: Collection[str]) -> defaultdict[str, set[str]]:
    """By run, the series that had a finding in it."""
    query = select(Measurement.run_id, Measurement.series).where(
        col(Measurement.run_id).in_(run_ids), Measurement.state == "found"
    )
    found = defaultdict(set)
    for run_id, series in session.exec(query):
        found[run_id].add(series)
    return found


def _audit_times(session: Session, run: Run, suite: str) -> list[datetime]:
    query = select(Run.id, Run.started_at).join(Tally, col(Tally.run_id) == Run.id)
    query = query.where(Tally.route == run.route, Tally.suite == suite)
    recent = query.where(Tally.at > run.started_at - timedelta(days=365)).distinct()
    return [at for _, at in session.exec(recent)]


def last_declined(session: Session, route: str, suite: str) -> Tally:
    query = select(Tally).where(Tally.route == route, Tally.suite == suite)
    query = query.where(Tally.problem == "declined").order_by(col(Tally.at).desc())
    return session.exec(query.limit(1)).one()


def newest_measurements(route: str, series: str) -> SelectOfScalar[Measurement]:
    """A series' rows, each run in its newest reading."""
    other = aliased(Measurement)
    newest = select(func.max(other.revision)).where(other.run_id == Measurement.run_id)
    return select(Measurement).where(
        Measurement.route == route,
        Measurement.series == series,
        Measurement.revision == newest.scalar_subquery(),
    )


def _past_shifts(
    session: Session, route: str, suite: str, baselines: dict[str, tuple[str, ...]], series: str
) -> Iterator[PastShift]:
    query = newest_measurements(route, series).order_by(col(Measurement.at).desc())
    for row in session.exec(query.limit(MAX_PAST_SHIFTS)).all():
        if row.baseline[:1] != [baselines[series][0]]:
            return
        if row.shift and row.error:
            tally = session.get_one(Tally, (row.run_id, row.revision, suite))
            yield PastShift(run_versions(tally), row.shift, row.error)
