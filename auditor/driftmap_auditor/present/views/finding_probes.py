"""The replies behind a finding: those of its audit, and those of its baseline."""

from typing import NamedTuple

from sqlmodel import Session, col, select

from driftmap_auditor import compare
from driftmap_auditor.compare.guardrail import guard_id
from driftmap_auditor.model.figures import digits_of
from driftmap_auditor.model.filters import REPLIED, ProbeFilter
from driftmap_auditor.model.findings import Finding, series_id
from driftmap_auditor.model.intervals import shown
from driftmap_auditor.model.verdicts import FRESH_TAG
from driftmap_auditor.present.views.filters import ALSO, MEASURE, REPLIES, Query, to_query
from driftmap_auditor.present.views.rollout import stored_verdict
from driftmap_auditor.present.views.rollout_probes import finding_queries
from driftmap_auditor.present.views.selection import Selector
from driftmap_auditor.suites import find_suite
from driftmap_core.store.tables.runs import Run


class Basis(NamedTuple):
    run_id: str
    query: Query
    replies: int
    ending: str = ""
    """Words that follow the count of replies."""


def bases(
    session: Session, selector: Selector, finding: Finding, run_id: str | None
) -> list[Basis]:
    """One for each side of the finding: its audit and its baseline, or a rollout's two policies."""
    if FRESH_TAG not in finding.details:
        sides = audit_basis(selector, finding, run_id), baseline_basis(session, finding)
        return list(filter(None, sides))
    verdict = stored_verdict(session, run_id) if run_id else None
    return [
        Basis(run, query, selector.count(run, query), ending)
        for run, query, ending in (finding_queries(finding, verdict) if verdict else ())
    ]


def audit_basis(selector: Selector, finding: Finding, run_id: str | None) -> Basis | None:
    """A finding keeps the figures of the run in its `details`, which may be before `run_id`.

    Where it states how many replies it used, none is loaded, so a page can list many findings.
    """
    run_id, series = finding.details.get("run", run_id), _series(finding)
    if not (run_id and finding.suite and (suite := find_suite(finding.suite))):
        return None
    if series is None or series == guard_id(suite.name):
        probes: ProbeFilter | None = ProbeFilter(outcome=REPLIED if series else None)
    elif "replies" in finding.details:
        return _stated(finding, [run_id], finding.details["replies"])
    else:
        probes = suite.probe_display.finding_probes(finding)
    query = to_query(suite.name, probes) if probes else None
    count = selector.count(run_id, query) if query else 0
    return Basis(run_id, query, count) if query and count else None


def baseline_basis(session: Session, finding: Finding) -> Basis | None:
    """None for a breach, and for a baseline whose audits are in another store."""
    if not (ids := finding.details.get("baseline_runs")) or not find_suite(str(finding.suite)):
        return None
    if len(session.exec(select(Run.id).where(col(Run.id).in_(ids))).all()) < len(ids):
        return None
    return _stated(finding, ids, finding.details["baseline_replies"], " in the baseline")


def confirming_replies(selector: Selector, basis: Basis) -> int:
    if basis.query.get("confirming") == ["no"]:
        return 0
    return selector.count(basis.run_id, {**basis.query, "confirming": ["yes"]})


def _stated(finding: Finding, run_ids: list[str], replies: int, ending: str = "") -> Basis:
    *earlier, last = run_ids
    query = {"suite": [str(finding.suite)], MEASURE: [str(_series(finding))]}
    query |= {REPLIES: [str(replies)]} | ({ALSO: earlier} if earlier else {})
    return Basis(last, query, replies, ending)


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
