"""Writing down what a run adds to the drift test's memory."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from sqlmodel import Session, col, select

from driftmap_auditor import runs
from driftmap_auditor.drift import guardrail
from driftmap_auditor.drift.examination import Examination, Outcome
from driftmap_auditor.drift.judgement import Case
from driftmap_auditor.drift.recall import newest_tallies, route_series, with_baselines
from driftmap_auditor.drift.sheet import Sheet
from driftmap_auditor.findings import Finding
from driftmap_auditor.probes import Answer
from driftmap_auditor.suites.suite import Context, Plan
from driftmap_core.settings.audit import Limits, MinShift
from driftmap_core.store.tables.drift import Measurement, Series, Tally
from driftmap_core.store.tables.runs import Result, Run

_STATES = {"standing": "found", "calm": "found", "recovered": "steady"}


@dataclass(frozen=True)
class Verdict:
    findings: list[Finding]
    compared: bool
    notes: list[str]
    cleared: frozenset[str]
    """The `measure` of all that was tested and found fine, or is no longer watched."""
    cases: Sequence[Case] = ()
    retired: frozenset[str] = frozenset()
    """Series that the route's configured audit used to cover."""
    routine: frozenset[str] = frozenset()
    """The suites that ran as the config has them."""


def record(session: Session, run: Run, result: Result, verdict: Verdict) -> None:
    if run.kind != "audit":
        return
    rows = {row.id: row for row in route_series(session, run.route)}
    for name in verdict.cleared & rows.keys():
        rows[name].standing = None
    for name in verdict.retired:
        rows[name].routine = False
    for case in verdict.cases:
        examination, at = case.examination, result.created_at
        problem = case.problem.code if case.problem else None
        session.add(_tally(session, run, result, examination, at, problem, case.stamp.versions))
        for outcome in case.outcomes:
            if not outcome.series.limit:
                state = _STATES.get(outcome.state, outcome.state)
                session.add(_measurement(run, result, examination, outcome, at, state))
        for name, description in _descriptions(case).items():
            old = rows.get(name)
            row = Series(
                route=run.route,
                id=name,
                suite=examination.sheet.name,
                profile=run.profile,
                routine=examination.sheet.name in verdict.routine or bool(old and old.routine),
                baseline=[*(old.baseline if old else ()), *([run.id] * (name in case.joins))],
                standing=asdict(case.standing[name]) if name in case.standing else None,
                seen_at=at,
                **description,
            )
            session.add(old.sqlmodel_update(row) if old else row)
    session.flush()


def _descriptions(case: Case) -> dict[str, dict[str, Any]]:
    sheet = case.examination.sheet
    found: dict[str, dict[str, Any]] = {
        series.id: {
            "kind": "limit" if series.limit else "measure",
            "label": series.label,
            "answered": None,
            **{name: getattr(series.measure, name) for name in ("unit", "arm", "country")},
        }
        for series in (outcome.series for outcome in case.outcomes)
    }
    if case.declined:
        found[guardrail.guard_id(sheet.name)] = {
            "kind": "guard",
            "label": guardrail.guard_label(sheet),
            "unit": "percent",
            "arm": "on",
            "country": None,
            "answered": list(case.declined),
        }
    return found


def reread(
    session: Session,
    run: Run,
    result: Result,
    answers: Sequence[Answer],
    contexts: Mapping[str, Context],
) -> None:
    """Adds the new reading's rows. What was found at the time stays as it was."""
    query = select(Measurement).where(Measurement.run_id == run.id)
    earlier = {row.series: row for row in session.exec(query.order_by(col(Measurement.revision)))}
    for name, context in contexts.items():
        if (old := newest_tallies(session, name, [run.id]).get(run.id)) is None:
            continue
        probes = [a.probe for a in answers if a.probe.suite == name and not a.probe.confirming]
        sheet = Sheet(name, Plan(probes, context), run.profile, Limits())
        baselines = {s.id: tuple(earlier[s.id].baseline) for s in sheet.series if s.id in earlier}
        planned, *_ = sheet.count(answers)
        memory = with_baselines(session, sheet, baselines)
        examination = Examination(sheet, memory, planned, min_shift=MinShift(), suites=1)
        problem = (result.body["suites"][name]["problem"] or {}).get("code")
        versions = old.versions | {"reader": sheet.suite.reader_version}
        session.add(_tally(session, run, result, examination, old.at, problem, versions))
        for outcome in examination.outcomes(0 * planned, 0 * planned):
            if row := earlier.get(outcome.series.id):
                session.add(_measurement(run, result, examination, outcome, row.at, row.state))
    session.flush()


def _tally(
    session: Session,
    run: Run,
    result: Result,
    examination: Examination,
    at: datetime,
    problem: str | None,
    versions: dict[str, Any],
) -> Tally:
    stored = examination.sheet.write(examination.planned)
    return Tally(
        run_id=run.id,
        revision=result.revision,
        suite=examination.sheet.name,
        route=run.route,
        at=at,
        problem=problem,
        versions=versions,
        cells=runs.save_text(session, " ".join(stored.cells)),
        classes=list(stored.classes),
        marks=stored.marks,
    )


def _measurement(
    run: Run, result: Result, examination: Examination, outcome: Outcome, at: datetime, state: str
) -> Measurement:
    series, look = outcome.series, outcome.screen
    level, rows = examination.level(series), series.estimator.rows[series.measure]
    return Measurement(
        run_id=run.id,
        revision=result.revision,
        series=series.id,
        route=run.route,
        at=at,
        baseline=list(examination.memory.baselines.get(series.id, ())),
        value=[round(level.value[row], 4) for row in rows] if level.complete[rows[0]] else None,
        shift=[round(part, 4) for part in look.shift] if look else None,
        error=round(look.error, 6) if look else None,
        state=state,
    )
