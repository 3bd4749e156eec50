"""Stores a run's counts, measurements, baselines and open findings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlmodel import Session, col, select

from driftmap_auditor.compare import guardrail
from driftmap_auditor.compare.baselines.loading import (
    later_runs,
    newest_tallies,
    route_series,
    with_baselines,
)
from driftmap_auditor.compare.findings import SuiteComparison
from driftmap_auditor.compare.statistics.design import Design
from driftmap_auditor.compare.statistics.sequential import SequentialTest, SeriesResult, State
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.plans import Context, Plan
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.model.results import RunResult
from driftmap_auditor.model.runs import RunKind
from driftmap_auditor.read.versions import ReaderLabel, was_judged, with_judge
from driftmap_auditor.store import runs
from driftmap_core.settings.audit import Audit
from driftmap_core.store.tables.drift import Measurement, Series, SeriesKind, Tally
from driftmap_core.store.tables.runs import Result, Run

_STORED_STATES = {
    State.COVERED: State.FOUND,
    State.STILL_OPEN: State.FOUND,
    State.RECOVERING: State.FOUND,
    State.RECOVERED: State.STEADY,
}


@dataclass(frozen=True)
class ComparisonResult:
    findings: list[Finding]
    compared: bool
    notes: list[str]
    cleared: frozenset[str]
    """The `measure` of all that was tested and found fine, or is no longer watched."""
    suites: Sequence[SuiteComparison] = ()
    retired: frozenset[str] = frozenset()
    """Series that the route's configured audit used to cover."""
    routine: frozenset[str] = frozenset()
    """The suites that ran as the config has them."""


def record(session: Session, run: Run, result: Result, comparison: ComparisonResult) -> None:
    if run.kind != RunKind.AUDIT:
        return
    rows = {row.id: row for row in route_series(session, run.route)}
    for name in comparison.cleared & rows.keys():
        rows[name].standing = None
    for name in comparison.retired:
        rows[name].routine = False
    for suite in comparison.suites:
        test, at = suite.test, result.created_at
        problem = suite.problem.code if suite.problem else None
        session.add(_tally(session, run, result, test, at, problem, suite.run_versions.versions))
        for outcome in suite.outcomes:
            if not outcome.series.limit:
                state = _STORED_STATES.get(outcome.state, outcome.state)
                session.add(_measurement(run, result, test, outcome, at, state))
        for name, description in _descriptions(suite).items():
            old = rows.get(name)
            row = Series(
                route=run.route,
                id=name,
                suite=test.design.name,
                profile=run.profile,
                routine=test.design.name in comparison.routine or bool(old and old.routine),
                baseline=[
                    *(old.baseline if old else ()),
                    *([run.id] * (name in suite.baseline_series)),
                ],
                standing=found.to_json() if (found := suite.open_findings.get(name)) else None,
                seen_at=at,
                **description,
            )
            session.add(old.sqlmodel_update(row) if old else row)
    session.flush()


def _descriptions(suite: SuiteComparison) -> dict[str, dict[str, Any]]:
    design = suite.test.design
    found: dict[str, dict[str, Any]] = {
        series.id: {
            "kind": SeriesKind.LIMIT if series.limit else SeriesKind.MEASURE,
            "label": series.label,
            "answered": None,
            **{name: getattr(series.measure, name) for name in ("unit", "arm", "country")},
        }
        for series in (outcome.series for outcome in suite.outcomes)
    }
    for name, own in suite.limits.tests.items():
        described = {"kind": SeriesKind.LIMIT, "label": own.label, "unit": own.unit}
        found[name] = described | {"arm": "on", "country": None, "answered": None}
    if suite.declined:
        found[guardrail.guard_id(design.name)] = {
            "kind": SeriesKind.GUARD,
            "label": guardrail.guard_label(design),
            "unit": "percent",
            "arm": "on",
            "country": None,
            "answered": list(suite.declined),
        }
    return found


def reread(
    session: Session,
    run: Run,
    result: Result,
    answers: Sequence[Answer],
    contexts: Mapping[str, Context],
    rules: Mapping[str, ReaderLabel],
) -> None:
    """Adds tallies and measurements for a new revision. Findings are not changed."""
    query = select(Measurement).where(Measurement.run_id == run.id)
    earlier = {row.series: row for row in session.exec(query.order_by(col(Measurement.revision)))}
    suite_results = RunResult.from_json(result.body).suites
    for name, context in contexts.items():
        if (old := newest_tallies(session, name, [run.id]).get(run.id)) is None:
            continue
        probes = [a.probe for a in answers if a.probe.suite == name and not a.probe.confirming]
        design = Design(name, Plan(probes, context), run.profile, Audit())
        baselines = {s.id: tuple(earlier[s.id].baseline) for s in design.series if s.id in earlier}
        planned, *confirming = design.count(answers)
        baseline_state = with_baselines(session, design, baselines)
        baseline_state.later = later_runs(session, design, run, baseline_state)
        test = SequentialTest(design, baseline_state, planned, at=run.started_at, level=0)
        outcomes = test.outcomes(*confirming)
        problem = found.code if (found := suite_results[name].problem) else None
        versions = dict(old.versions)
        if name in rules:  # else some replies have expired, and keep their old readings
            versions["reader"] = with_judge(rules[name], was_judged(versions["reader"]))
        tally = _tally(session, run, result, test, old.at, problem, versions)
        tally.route = old.route  # a candidate's is kept apart from the route's
        session.add(tally)
        for outcome in outcomes:
            if row := earlier.get(outcome.series.id):
                session.add(_measurement(run, result, test, outcome, row.at, row.state))
    session.flush()


def _tally(
    session: Session,
    run: Run,
    result: Result,
    test: SequentialTest,
    at: datetime,
    problem: str | None,
    versions: dict[str, Any],
) -> Tally:
    stored, fresh = test.design.write(test.planned), test.all_counts - test.planned
    more = test.design.write(fresh)
    return Tally(
        run_id=run.id,
        revision=result.revision,
        suite=test.design.name,
        route=run.route,
        at=at,
        problem=problem,
        versions=versions,
        cells=runs.save_text(session, " ".join(stored.cells)),
        classes=list(stored.classes),
        marks=stored.marks,
        numbers=stored.numbers,
        confirming={"marks": more.marks, "numbers": more.numbers} if fresh.any() else None,
    )


def _measurement(
    run: Run, result: Result, test: SequentialTest, outcome: SeriesResult, at: datetime, state: str
) -> Measurement:
    series, statistic = outcome.series, outcome.screen
    level, rows = test.level(series), series.estimator.rows[series.measure]
    return Measurement(
        run_id=run.id,
        revision=result.revision,
        series=series.id,
        route=run.route,
        at=at,
        baseline=list(test.baseline_state.baselines.get(series.id, ())),
        value=[round(level.value[row], 4) for row in rows] if level.complete[rows[0]] else None,
        shift=[round(part, 4) for part in statistic.shift] if statistic else None,
        error=round(test.full_error(series, statistic), 6) if statistic else None,
        state=state,
    )
