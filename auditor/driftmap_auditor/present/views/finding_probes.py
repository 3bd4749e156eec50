"""The replies behind a finding: those of its audit, and those of its baseline."""

from dataclasses import dataclass

from sqlmodel import Session, col, select

from driftmap_auditor import compare
from driftmap_auditor.compare.guardrail import guard_id
from driftmap_auditor.model.figures import digits_of
from driftmap_auditor.model.filters import REPLIED, ProbeFilter
from driftmap_auditor.model.findings import Finding, series_id
from driftmap_auditor.model.intervals import shown
from driftmap_auditor.present.views.filters import (
    ALSO,
    MEASURE,
    ROUNDS,
    Query,
    display_of,
    to_query,
)
from driftmap_auditor.present.views.rollout_probes import fresh_query
from driftmap_auditor.present.views.selection import Selector
from driftmap_core.store.tables.runs import Run

_PLANNED: Query = {"confirming": ["no"]}


@dataclass(frozen=True)
class Basis:
    run_id: str
    query: Query
    replies: int
    confirming: int


def audit_basis(selector: Selector, finding: Finding, run_id: str | None) -> Basis | None:
    """A finding keeps the figures of the run in its `details`, which may be before `run_id`."""
    run_id, suite, series = finding.details.get("run", run_id), finding.suite, _series(finding)
    if not (run_id and suite):
        return None
    if fresh := fresh_query(finding):
        return _basis(selector, run_id, fresh)
    if series is None or series == guard_id(suite):
        everything = ProbeFilter(outcome=REPLIED if series else None)
        return _basis(selector, run_id, to_query(suite, everything))
    if "replies" not in finding.details:
        own = display_of(suite).finding_probes(finding)
        return _basis(selector, run_id, to_query(suite, own)) if own else None
    query = {"suite": [suite], MEASURE: [series]}
    return _with_count(selector, run_id, query, finding.details["replies"])


def baseline_basis(session: Session, selector: Selector, finding: Finding) -> Basis | None:
    """None for a breach, and for a baseline whose audits are in another store."""
    ids = finding.details.get("baseline_runs", [])
    stored = session.exec(select(Run.id).where(col(Run.id).in_(ids))).all()
    if not ids or len(stored) < len(ids):
        return None
    query = {"suite": [str(finding.suite)], MEASURE: [str(_series(finding))], ALSO: ids[:-1]}
    return _with_count(selector, ids[-1], query, finding.details["baseline_replies"])


def planned_figure(session: Session, route: str, finding: Finding, basis: Basis) -> str | None:
    """The measure without confirmation probes, as the audit's own page has it."""
    past = compare.measure_history(session, route, str(_series(finding)))
    value = next((point.value for point in past if point.run_id == basis.run_id), None)
    unit = finding.details["unit"]
    if value is None:
        return None
    return shown(value, unit="%" if unit == "percent" else f" {unit}", digits=digits_of(unit))


def _series(finding: Finding) -> str | None:
    return series_id(vars(finding))


def _with_count(selector: Selector, run_id: str, query: Query, replies: int) -> Basis | None:
    """A finding states how many replies it used, which tells how many rounds of confirmation."""
    for rounds in (_PLANNED, {ROUNDS: ["1"]}, {}):
        if selector.count(run_id, {**query, **rounds}) == replies:
            return _basis(selector, run_id, {**query, **rounds})
    return None


def _basis(selector: Selector, run_id: str, query: Query) -> Basis | None:
    probes = [each.answer.probe for each in selector.select(run_id, query)]
    confirming = sum(probe.confirming for probe in probes)
    return Basis(run_id, query, len(probes), confirming) if probes else None
