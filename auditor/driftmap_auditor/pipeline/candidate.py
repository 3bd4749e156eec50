"""The part of an audit that measures a rollout's candidate, and compares the two sides.

The candidate has a run of its own, which is carried out while the audit's is still open. Both
results, a halt and its alert are then stored in one transaction.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

from sqlmodel import Session, col, select

from driftmap_auditor.alerts.changes import ChangeContext
from driftmap_auditor.alerts.lifecycle import accepted_breaches
from driftmap_auditor.alerts.rollout import resolve_replaced_rollout, update_from_candidate
from driftmap_auditor.ask import StoppedError
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.results import Scores
from driftmap_auditor.model.runs import UNFINISHED, RunKind, RunState, Trigger
from driftmap_auditor.model.verdicts import STATES, RolloutVerdict, SideFigure
from driftmap_auditor.pipeline.asking import Asker
from driftmap_auditor.pipeline.halting import AUTOMATIC, decide
from driftmap_auditor.pipeline.recorder import Progress
from driftmap_auditor.pipeline.runner import Runner, stored_request
from driftmap_auditor.pipeline.suspects import OpenRun, decide_suspects
from driftmap_auditor.plan.audits import AuditPlan, Request, candidate_request
from driftmap_auditor.rollout import harm
from driftmap_auditor.rollout.baselines import save_tallies
from driftmap_auditor.rollout.findings import series_of
from driftmap_auditor.rollout.sides import Side, comparable, contrasts_of, has_errors
from driftmap_auditor.rollout.verdict import conclusion, side_figures
from driftmap_auditor.score.results import Scored, run_result, score_run
from driftmap_auditor.store.budget import BudgetError
from driftmap_auditor.store.rollouts import version_of
from driftmap_auditor.suites import suite_title
from driftmap_core.errors import ConfigError
from driftmap_core.store.halts import halts
from driftmap_core.store.tables.decisions import DecisionKind
from driftmap_core.store.tables.runs import Run

ASKED_FOR = (Trigger.MANUAL, Trigger.REQUEST)
"""The audits that measure even a halted candidate."""


@dataclass(frozen=True)
class Measured:
    own: OpenRun
    scored: Scored
    side: Side
    figures: Sequence[SideFigure]
    harms: Sequence[Finding]
    cleared: frozenset[str]
    """The series that are within their limits on the candidate."""
    notes: Sequence[str]


@dataclass
class CandidatePart:
    """Empty where there is no candidate to measure."""

    runner: Runner
    audit: Run
    measured: Measured | None = None
    failures: list[Finding] = field(default_factory=list)
    """For the audit's result, since a candidate that goes unmeasured goes unwatched."""

    def verdict(self, session: Session) -> RolloutVerdict | None:
        if (measured := self.measured) is None:
            return None
        run, rollout = measured.own.run, measured.own.plan.route.rollout
        accepted = accepted_breaches(session, run.route, self.runner.clock())
        must_halt = any(finding.series not in accepted for finding in measured.harms)
        halted = _is_halted(session, run) or bool(must_halt and rollout and rollout.halt)
        harms = [
            replace(
                f, summary=f"{f.summary} {STATES[halted]}", details=f.details | {"halted": halted}
            )
            for f in measured.harms
        ]
        verdict, summary = conclusion(measured.figures, harms)
        return RolloutVerdict(
            candidate=run.policy,
            current=self.audit.policy,
            audit=self.audit.id,
            run=run.id,
            verdict=verdict,
            summary=summary,
            halted=halted,
            findings=harms,
            figures=measured.figures,
            notes=measured.notes,
        )

    def resolve_replaced(self, session: Session, at: datetime) -> None:
        """Resolves the alert of a candidate that has been changed, removed or promoted."""
        route = self.audit.route
        with suppress(ConfigError):  # proxies keep the last good candidate, and so does the alert
            versions = [policy.version] if (policy := self.runner.candidate(route)) else []
            versions += [version_of(self.measured.own.run.policy)] if self.measured else []
            resolve_replaced_rollout(session, self.runner.settings, route, versions, at)

    def store(self, session: Session, verdict: RolloutVerdict) -> None:
        """After the audit's result, so that on promotion the audit precedes the new baseline."""
        assert self.measured
        own, settings = self.measured.own, self.runner.settings
        run = own.run
        run.state, run.error = RunState.FINISHED, None
        notes = [*own.plan.notes, *own.recorder.notes]
        outcome = run_result(
            run, own.recorder.revision, self.measured.scored, verdict.findings, notes=notes
        )
        tallies = partial(save_tallies, session, run, self.measured.side, own.plan.route.audit)
        result = self.runner.store_result(
            session, run, replace(outcome, rollout=verdict), before_signing=tallies
        )
        context = ChangeContext(result.created_at, "An audit no longer finds this.", run.id)
        if verdict.halted and not _is_halted(session, run):
            why = replace(context, reason=self.measured.harms[0].summary)
            halt = decide(
                session, settings, run.route, DecisionKind.HALT, run.policy, AUTOMATIC, why
            )
            context = replace(context, decision_id=halt.id)
        if verdict.findings:
            context = replace(context, reason="An audit found this.")
        cleared = () if verdict.halted else self.measured.cleared
        update_from_candidate(session, settings, run.route, verdict.findings, cleared, context)


def plan_candidate(runner: Runner, request: Request, audit: AuditPlan) -> AuditPlan | None:
    """None unless this audit is to measure a candidate. Raises `ConfigError`."""
    if request.kind != RunKind.AUDIT or (candidate := runner.candidate(request.route)) is None:
        return None
    if request.trigger not in ASKED_FOR:
        with runner.store.session() as session:
            if (request.route, candidate.version) in halts(session, [request.route]):
                return None
    return runner.plan(candidate_request(audit, request.trigger))


@contextmanager
def candidate_part(
    runner: Runner, current: OpenRun, scores: Mapping[str, Scores], progress: Progress
) -> Iterator[CandidatePart]:
    """Holds the lock of the candidate's run, for the caller to store its result."""
    part = CandidatePart(runner, current.run)
    try:
        begun = _begin(runner, current)
    except (ConfigError, BudgetError) as error:
        part.failures.append(_failure(str(error)))
        begun = None
    if begun is None:
        yield part
        return

    def report(done: int, planned: int) -> None:
        current.recorder.keep_alive()
        progress(done, planned)

    with runner.lock_run(begun[1].id, report) as recorder:
        own = OpenRun(begun[0], recorder)
        try:
            part.measured = _compare(runner, own, current, scores, part.failures)
        except StoppedError as error:
            runner.end_inconclusive(recorder, RunState.ABANDONED, str(error))
            part.failures.append(_failure(str(error)))
        yield part


def abandon_candidates(runner: Runner, audit: Run, keep: str | None = None) -> Run | None:
    """Ends the audit's unfinished candidate runs, except one with this plan, which is returned."""
    query = select(Run).where(Run.route == audit.route, Run.audit_id == audit.id)
    with runner.store.session() as session:
        unfinished = session.exec(query.where(col(Run.state).in_(UNFINISHED))).all()
    for run in (run for run in unfinished if run.plan != keep):
        with runner.lock_run(run.id, lambda *_: None) as recorder:
            why = "the candidate or its audit was replaced before it finished"
            runner.end_inconclusive(recorder, RunState.ABANDONED, why, incident=False)
    return next((run for run in unfinished if run.plan == keep), None)


def _begin(runner: Runner, current: OpenRun) -> tuple[AuditPlan, Run] | None:
    audit, plan = current.run, None
    request = stored_request(audit)
    try:
        plan = plan_candidate(runner, request, current.plan)
    finally:
        resumed = abandon_candidates(runner, audit, keep=plan.digest if plan else None)
    if plan is None:
        return None
    request = replace(request, kind=RunKind.CANDIDATE)
    return plan, resumed or runner.open_run(plan, request, audit_id=audit.id)


def _compare(
    runner: Runner,
    own: OpenRun,
    current: OpenRun,
    current_scores: Mapping[str, Scores],
    failures: list[Finding],
) -> Measured:
    asker = Asker(runner, own.plan, own.recorder)
    asker.ask_planned()
    scores = score_run([*own.recorder.exchanges.values()], own.plan.contexts).scores
    side, other = own.side(scores), current.side(current_scores)
    suites = comparable(side, other)
    contrasts = contrasts_of(side, suites)
    tested = decide_suspects(runner, own, current, contrasts, contrasts_of(other, suites))
    notes = [*_problem_notes(side, other), *tested.notes]
    failures += map(_failure, tested.undecided)
    failures += [
        _failure(f"{suite_title(name)}: {problem.summary}")
        for name, suite in side.items()
        if (problem := suite.problem) and has_errors(suite) and not has_errors(other[name])
    ]
    if judge := asker.grader.findings():
        failures.append(_failure(judge[0].summary))
    cleared = frozenset(
        series_of(own.run.policy, family)
        for family, pairs in harm.by_family(contrasts).items()
        if all(c.bound is None or c.planned.value <= c.bound for c in pairs.values())
    )
    scored = Scored([*own.recorder.exchanges.values()], scores)
    return Measured(own, scored, side, side_figures(side, other), tested.harms, cleared, notes)


def _problem_notes(candidate: Side, current: Side) -> Iterator[str]:
    for name, suite in candidate.items():
        for which, own in (("candidate", suite), ("current side", current.get(name))):
            if own and own.problem:
                yield f"{suite_title(name)}, on the {which}: {own.problem.summary}"


def _is_halted(session: Session, run: Run) -> bool:
    return (run.route, version_of(run.policy)) in halts(session, [run.route])


def _failure(why: str) -> Finding:
    summary = f"The audit could not measure the rollout's candidate: {why.rstrip('.')}."
    return Finding(kind="inconclusive", suite=None, summary=summary)
