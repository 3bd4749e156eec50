"""Where a suite's questions have been replaced, a route keeps those that its baselines hold."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from sqlmodel import Session

from driftmap_auditor.compare.baselines.files import parse_baseline
from driftmap_auditor.compare.baselines.loading import newest_tallies, route_series, stored_counts
from driftmap_auditor.model.plans import Plan
from driftmap_auditor.plan.audits import AuditPlan
from driftmap_auditor.store import runs


def keep_running_series(session: Session, plan: AuditPlan, against: Path | None) -> AuditPlan:
    """The plan, with a suite's `Plan.earlier` wherever that is what it will be compared with."""
    kept = {
        name: own.earlier
        for name, own in plan.plans.items()
        if own.earlier and _continues(session, plan.name, name, own, own.earlier, against)
    }
    return replace(plan, plans=plan.plans | kept) if kept else plan


def _continues(
    session: Session, route: str, suite: str, new: Plan, earlier: Plan, against: Path | None
) -> bool:
    baselines = _file_cells(against, suite) if against else _stored_cells(session, route, suite)
    for cells in baselines:
        for candidate in (new, earlier):
            if not cells.isdisjoint(map(runs.cell_hash, candidate.probes)):
                return candidate is earlier
    # With no baseline, as for a run that is resumed or a suite that is declined.
    context = runs.text_hash(json.dumps(earlier.context, sort_keys=True))
    return any(run.contexts.get(suite) == context for run in runs.recent_runs(session, route))


def _file_cells(path: Path, suite: str) -> Iterator[set[str]]:
    if own := parse_baseline(path).suites.get(suite):
        yield from (set(run.cells.split()) for run in own.runs.values())


def _stored_cells(session: Session, route: str, suite: str) -> Iterator[set[str]]:
    """Of each baseline: first those of the configured audit, and the most recently used."""
    rows = [row for row in route_series(session, route) if row.suite == suite and row.baseline]
    rows.sort(key=lambda row: (row.routine, row.seen_at), reverse=True)
    for run in dict.fromkeys(row.baseline[0] for row in rows):
        for tally in newest_tallies(session, suite, [run]).values():
            yield set(stored_counts(session, tally).cells)
