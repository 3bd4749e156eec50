"""An audit from end to end: plan, ask, score, compare, record, alert."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sqlmodel import Session

from driftmap_auditor import compare
from driftmap_auditor.ask import StoppedError
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.runs import UNFINISHED, RunKind, RunState
from driftmap_auditor.pipeline.asking import Asker
from driftmap_auditor.pipeline.candidate import (
    CandidatePart,
    abandon_candidates,
    candidate_part,
    plan_candidate,
)
from driftmap_auditor.pipeline.promotion import adopt_candidate_runs
from driftmap_auditor.pipeline.recorder import (
    PolicyChangedError,
    Progress,
    Recorder,
)
from driftmap_auditor.pipeline.rereading import reread_baselines, reread_unsurveyed
from driftmap_auditor.pipeline.runner import BusyError, Runner, stored_request
from driftmap_auditor.pipeline.suspects import OpenRun
from driftmap_auditor.plan.audits import AuditPlan, Request
from driftmap_auditor.plan.savings import Savings
from driftmap_auditor.score.caching import PreviousAudit, cache_warning
from driftmap_auditor.score.quotes import quoted_replies
from driftmap_auditor.score.results import (
    Scored,
    run_result,
    score_run,
)
from driftmap_auditor.store import runs
from driftmap_core.errors import ConfigError
from driftmap_core.store.tables.runs import Result, Run

__all__ = ["Auditor", "BusyError"]


class Auditor(Runner):
    def begin(self, request: Request, run_id: str | None = None) -> Run:
        """Store a new run, or return the one that has this id. Makes no call.

        The budget must also cover the candidate of a rollout, which `carry_out` measures too.
        Raises `ConfigError` for a plan that cannot be made, and `BudgetError`.
        """
        return self.begin_planned(request, run_id)[0]

    def begin_planned(self, request: Request, run_id: str | None = None) -> tuple[Run, AuditPlan]:
        """As `begin`, with the plan, for a caller that carries the run out at once."""
        first = self.settings.route(request.route).audit.first_profile
        if first and request.profile is None and request.kind == RunKind.AUDIT:
            with self.store.session() as session:
                if not runs.has_finished_audit(session, request.route):
                    request = replace(request, profile=first)
        plan = self.plan(request)
        beside = plan_candidate(self, request, plan)
        return self.open_run(plan, request, run_id, beside=beside), plan

    def unfinished(self, route: str) -> Run:
        """The run that `audit --resume` continues."""
        self.settings.route(route)
        with self.store.session() as session:
            latest = runs.recent_runs(session, route)
        if not latest or latest[0].state not in UNFINISHED:
            raise ConfigError(f"`{route}` has no unfinished audit; leave out --resume to start one")
        return latest[0]

    def carry_out(
        self,
        run_id: str,
        *,
        against: Path | None = None,
        progress: Progress = lambda *_: None,
        plan: AuditPlan | None = None,
    ) -> Result:
        """Asks the run's unanswered probes and stores its result. Safe to repeat after a crash.

        A run that could not measure ends with an `inconclusive` result, not an exception. One whose
        policy or config has changed since it began is abandoned, and the result is a fresh run's.
        Without the `plan` from `begin_planned`, it is planned again.
        Raises `BusyError`, and `KeyboardInterrupt` once interrupted.
        """
        with self.lock_run(run_id, progress) as recorder:
            run = recorder.run
            if run.state not in UNFINISHED:
                with self.store.session() as session:
                    return session.get_one(Result, (run_id, recorder.revision - 1))
            request = replace(stored_request(run), against=against)
            plan = plan or self.plan(request)
            if plan.digest == run.plan:
                return self._measure(plan, recorder, against, progress)
            why = "the policy or config changed before it finished, so a new run replaces it"
            self._abandon(recorder, why, incident=False)
        return self.carry_out(self.begin(request).id, against=against, progress=progress)

    def _measure(
        self, plan: AuditPlan, recorder: Recorder, against: Path | None, progress: Progress
    ) -> Result:
        run, options = recorder.run, plan.route.audit
        try:
            if run.kind == RunKind.AUDIT:
                promotion = adopt_candidate_runs(self.store, self.settings, run, plan, self.clock())
                recorder.notes += filter(None, [promotion])
            if against is None:
                reread_baselines(self.store, self.settings, run.route, list(plan.plans))
            with self.store.session() as session:
                comparison = compare.Comparison.load(session, run, plan.plans, options, against)
        except ConfigError as error:  # a trial is never resumed, so it would stay `running`
            self._abandon(recorder, str(error), incident=False)
            raise
        asker = Asker(self, plan, recorder)
        try:
            asker.ask_planned()
            if against is None and reread_unsurveyed(
                self.store, self.settings, run, recorder.answers
            ):
                with self.store.session() as session:
                    comparison = compare.Comparison.load(session, run, plan.plans, options, None)
            asker.confirm(comparison.confirmation_probes)
        except PolicyChangedError as error:
            return self._abandon(recorder, str(error))
        except StoppedError as error:
            return self.end_inconclusive(recorder, RunState.STOPPED, str(error))
        scores = score_run([*recorder.exchanges.values()], plan.contexts).scores
        failures = [*asker.grader.findings(), *_unusable_suites(plan)]
        with candidate_part(self, OpenRun(plan, recorder), scores, progress) as candidate:
            scored = Scored([*recorder.exchanges.values()], scores)
            failures += candidate.failures[:1]
            return self.commit_result(
                recorder,
                lambda s: self._conclude(
                    s, recorder, scored, comparison, candidate, failures, plan.notes
                ),
            )

    def _abandon(self, recorder: Recorder, why: str, incident: bool = True) -> Result:
        abandon_candidates(self, recorder.run)
        return self.end_inconclusive(recorder, RunState.ABANDONED, why, incident)

    def _conclude(
        self,
        session: Session,
        recorder: Recorder,
        scored: Scored,
        comparison: compare.Comparison,
        candidate: CandidatePart,
        failures: Sequence[Finding],
        plan_notes: Sequence[str],
    ) -> Result:
        run = recorder.run
        run.state, run.error = RunState.FINISHED, None
        comparison_result = comparison.conclude(
            session, recorder.answers, scored.problems, scored.model
        )
        cached = cache_warning(scored.exchanges, _previous_audit(session, run))
        notes = [
            *quoted_replies(scored.exchanges, scored.problems),
            *plan_notes,
            *recorder.notes,
            *comparison_result.notes,
            *Savings.from_json(run.savings).notes(),
            *filter(None, [cached]),
        ]
        findings = [*comparison_result.findings, *failures]
        result = run_result(
            run,
            recorder.revision,
            scored,
            findings,
            compared=comparison_result.compared,
            notes=notes,
        )
        verdict = candidate.verdict(session)
        stored = self.store_result(
            session, run, replace(result, rollout=verdict), comparison_result
        )
        if run.kind == RunKind.AUDIT:
            candidate.resolve_replaced(session, stored.created_at)
        if verdict:
            candidate.store(session, verdict)
        return stored


def _unusable_suites(plan: AuditPlan) -> list[Finding]:
    return [
        Finding(kind="inconclusive", suite=name, summary=f"The audit left a suite out: {why}.")
        for name, why in plan.unusable.items()
    ]


def _previous_audit(session: Session, run: Run) -> PreviousAudit:
    for other in runs.recent_runs(session, run.route, limit=2):
        if other.id != run.id:
            result = runs.latest_result(session, other.id)
            notes = result.body["notes"] if result else []
            return PreviousAudit(list(runs.load_exchanges(session, other.id)), notes)
    return PreviousAudit()
