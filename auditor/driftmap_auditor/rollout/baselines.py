"""Keeps a candidate's counts apart from the route's, and makes them its baselines on promotion."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta

from sqlmodel import Session

from driftmap_auditor.compare.baselines.loading import newest_tallies, route_series, stored_counts
from driftmap_auditor.compare.statistics.design import Design
from driftmap_auditor.model.plans import Plan
from driftmap_auditor.model.runs import FULL_BASELINE
from driftmap_auditor.read.versions import reader_label
from driftmap_auditor.rollout.sides import Side
from driftmap_auditor.store import runs
from driftmap_auditor.store.rollouts import candidate_runs, version_of
from driftmap_core.settings.audit import Audit
from driftmap_core.store.halts import halts
from driftmap_core.store.tables.drift import Series, SeriesKind, Tally
from driftmap_core.store.tables.runs import Result, Run

NO_ROUTE = ""
"""A candidate's `Tally.route`, so that no query of the route's own audits finds it."""
MAX_AGE = timedelta(days=62)  # of a run that starts a baseline
MAX_RUNS = 40  # that are searched, since countries may take turns


def save_tallies(session: Session, run: Run, side: Side, audit: Audit, result: Result) -> None:
    for name, suite in side.items():
        stored = suite.design.write(suite.counts)
        versions = {"policy": run.policy, **run.config, "model": result.model}
        tally = Tally(
            run_id=run.id,
            revision=result.revision,
            suite=name,
            route=NO_ROUTE,
            at=result.created_at,
            problem=suite.problem.code if suite.problem else None,
            versions=versions | {"reader": reader_label(suite.design.suite, audit)},
            cells=runs.save_text(session, " ".join(stored.cells)),
            classes=list(stored.classes),
            marks=stored.marks,
            numbers=stored.numbers,
        )
        session.add(tally)


def promoted_runs(session: Session, audit: Run) -> list[str]:
    """The recent runs in which this audit's policy was a candidate. None of a halted one count."""
    version = version_of(audit.policy)
    found = candidate_runs(session, audit.route, version, MAX_RUNS)
    if not found or (audit.route, version) in halts(session, [audit.route]):
        return []
    return [run.id for run in found if run.started_at > audit.started_at - MAX_AGE]


def promoted_series(
    session: Session, audit: Run, ids: Sequence[str], plans: Mapping[str, Plan], options: Audit
) -> Iterator[tuple[Series, list[str]]]:
    """Each series that has no baseline under the audit's policy yet, and the runs to start it.

    A baseline with the policy off stays, so that promotion cannot hide a change of the model.
    """
    rows = {row.id: row for row in route_series(session, audit.route)}
    for name, plan in plans.items():
        tallies = _alike(list(newest_tallies(session, name, ids).values()))
        if not tallies:
            continue
        design = Design(name, plan, audit.profile, options)
        counts = {tally.run_id: design.read(stored_counts(session, tally)) for tally in tallies}
        firsts = newest_tallies(session, name, {r for row in rows.values() for r in row.baseline})
        for series in (series for series in design.series if not series.limit):
            measure, row = series.measure, rows.get(series.id)
            if row and row.baseline:
                first = firsts[row.baseline[0]]
                is_own = version_of(first.versions["policy"]) == version_of(audit.policy)
                if is_own or measure.arm == "off" or first.at > tallies[-1].at:
                    continue
            # Most of its cells: another profile or choice of countries asks only some.
            chosen = [
                run
                for run, own in counts.items()
                if 2 * own[series.cells].any(1).sum() > len(series.cells)
            ]
            if chosen:
                new = row or _new_row(audit, name, series.id, series.label, tallies[-1].at)
                new.unit, new.arm, new.country = measure.unit, measure.arm, measure.country
                yield new, chosen[-FULL_BASELINE:]


def _alike(tallies: Sequence[Tally]) -> list[Tally]:
    """The conclusive ones with the latest's config and model, the oldest first."""
    sound = [tally for tally in tallies if tally.problem is None]
    ignored = {"policy": None, "reader": None}
    return [t for t in sound if t.versions | ignored == sound[-1].versions | ignored]


def _new_row(audit: Run, suite: str, name: str, label: str, at: datetime) -> Series:
    return Series(
        route=audit.route,
        id=name,
        kind=SeriesKind.MEASURE,
        suite=suite,
        label=label,
        unit="",
        arm="on",
        country=None,
        profile=audit.profile,
        routine=False,
        baseline=[],
        standing=None,
        answered=None,
        seen_at=at,
    )
