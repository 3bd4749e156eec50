"""Reading the drift test's memory from the store."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from sqlalchemy.orm import aliased
from sqlmodel import Session, col, func, select
from sqlmodel.sql.expression import SelectOfScalar

from driftmap_auditor import runs
from driftmap_auditor.drift.memory import Memory, Stamp, Standing, Step
from driftmap_auditor.drift.sheet import Marks, Sheet
from driftmap_core.store.tables.drift import Measurement, Series, Tally

LONGEST_TRAIL = 400  # runs searched for the start of a shift


def route_series(session: Session, route: str) -> Sequence[Series]:
    return session.exec(select(Series).where(Series.route == route).order_by(Series.id)).all()


def newest_tallies(session: Session, suite: str, run_ids: Collection[str]) -> dict[str, Tally]:
    """By run, each in its newest reading."""
    query = select(Tally).where(Tally.suite == suite, col(Tally.run_id).in_(run_ids))
    rows = session.exec(query.order_by(col(Tally.at), col(Tally.revision)))
    return {tally.run_id: tally for tally in rows}


def marks_of(session: Session, tally: Tally) -> Marks:
    return Marks(runs.load_text(session, tally.cells).split(), tally.classes, tally.marks)


def stamp_of(tally: Tally) -> Stamp:
    return Stamp(tally.run_id, tally.at, tally.versions)


def recall(session: Session, route: str, sheet: Sheet, *, with_findings: bool) -> Memory:
    """Its `trail` works only while the session is open."""
    rows = [row for row in route_series(session, route) if row.suite == sheet.name]
    planned = {series.id for series in sheet.series}
    baselines = {row.id: tuple(row.baseline) for row in rows if row.id in planned}
    memory = with_baselines(session, sheet, baselines)
    memory.trail = partial(_trail, session, route, sheet.name, baselines)
    problems = select(Tally.problem).where(Tally.route == route, Tally.suite == sheet.name)
    memory.has_answered = bool(set(session.exec(problems.distinct())) - {"declined", "error"})
    if with_findings:
        memory.standing = {row.id: Standing(**row.standing) for row in rows if row.standing}
    if answered := next((row.answered for row in rows if row.answered), None):
        memory.declined = answered[0], answered[1]
        memory.last_declined = stamp_of(last_declined(session, route, sheet.name))
    return memory


def with_baselines(session: Session, sheet: Sheet, baselines: dict[str, tuple[str, ...]]) -> Memory:
    tallies = newest_tallies(session, sheet.name, {r for ids in baselines.values() for r in ids})
    pooled = {run: (stamp_of(t), sheet.read(marks_of(session, t))) for run, t in tallies.items()}
    return Memory(baselines, pooled)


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


def _trail(
    session: Session, route: str, suite: str, baselines: dict[str, tuple[str, ...]], series: str
) -> Iterator[Step]:
    query = newest_measurements(route, series).order_by(col(Measurement.at).desc())
    for row in session.exec(query.limit(LONGEST_TRAIL)).all():
        if row.baseline[:1] != [baselines[series][0]]:
            return
        if row.shift and row.error:
            tally = session.get_one(Tally, (row.run_id, row.revision, suite))
            yield Step(stamp_of(tally), row.shift, row.error)
