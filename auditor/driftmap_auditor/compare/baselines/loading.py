"""Loads baselines, open findings and past shifts from the store."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from sqlalchemy.orm import aliased
from sqlmodel import Session, col, func, select
from sqlmodel.sql.expression import SelectOfScalar

from driftmap_auditor.compare.statistics.baseline_state import (
    BaselineState,
    OpenFinding,
    PastShift,
    RunVersions,
)
from driftmap_auditor.compare.statistics.design import Design
from driftmap_auditor.compare.statistics.stored_counts import StoredCounts
from driftmap_auditor.store import runs
from driftmap_core.store.tables.drift import Measurement, Series, Tally

MAX_PAST_SHIFTS = 400  # runs searched for the start of a shift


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
    session: Session, route: str, design: Design, *, with_findings: bool
) -> BaselineState:
    """Its `past_shifts` works only while the session is open."""
    rows = [row for row in route_series(session, route) if row.suite == design.name]
    planned = {series.id for series in design.series}
    baselines = {row.id: tuple(row.baseline) for row in rows if row.id in planned}
    baseline_state = with_baselines(session, design, baselines)
    baseline_state.past_shifts = partial(_past_shifts, session, route, design.name, baselines)
    problems = select(Tally.problem).where(Tally.route == route, Tally.suite == design.name)
    baseline_state.has_answered = bool(
        set(session.exec(problems.distinct())) - {"declined", "error"}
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
