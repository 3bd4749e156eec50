"""An audit from end to end: plan, ask, score, compare, record, alert."""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import cast

from sqlmodel import Session

from driftmap_auditor import alerts, compare
from driftmap_auditor.ask import Bot, StoppedError
from driftmap_auditor.evidence import chain
from driftmap_auditor.evidence.series_states import series_digest
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.probes import Answer, Probe
from driftmap_auditor.model.results import RunResult
from driftmap_auditor.model.runs import RunKind, RunOptions, RunState, Trigger
from driftmap_auditor.pipeline.grader import Grader
from driftmap_auditor.pipeline.meter import Meter
from driftmap_auditor.pipeline.recorder import (
    PolicyChangedError,
    Progress,
    Recorder,
    retry_until_stored,
)
from driftmap_auditor.pipeline.rereading import reread_baselines
from driftmap_auditor.pipeline.results import add_result
from driftmap_auditor.pipeline.running_series import keep_running_series
from driftmap_auditor.plan.audits import AuditPlan, Request, plan_audit
from driftmap_auditor.plan.savings import Savings
from driftmap_auditor.score.caching import PreviousAudit, cache_warning
from driftmap_auditor.score.quotes import quoted_replies
from driftmap_auditor.score.results import (
    Scored,
    run_result,
    score_run,
    score_suite,
)
from driftmap_auditor.store import budget, runs
from driftmap_core.clock import new_id, now
from driftmap_core.errors import ConfigError, UnreachableError
from driftmap_core.settings import Settings
from driftmap_core.settings.audit import Profile
from driftmap_core.store import Store, serialise
from driftmap_core.store.tables.runs import UNFINISHED, PolicyVersion, Result, Run

RETRY_RESERVE = 0.05  # of the calls left, which confirmation does not plan to use


class BusyError(UnreachableError):
    """Another process is carrying out the run."""


@dataclass(frozen=True)
class Auditor:
    settings: Settings
    store: Store
    connect: Callable[[RunOptions], Bot]
    """Usually `lambda options: ProxiedBot(endpoint, options, interrupt)`."""
    interrupt: threading.Event = field(default_factory=threading.Event)
    clock: Callable[[], datetime] = now

    def plan(self, request: Request) -> AuditPlan:
        plan = plan_audit(self.settings, self.store, request)
        with self.store.session() as session:
            return keep_running_series(session, plan, request.against)

    def begin(self, request: Request, run_id: str | None = None) -> Run:
        """Store a new run, or return the one that has this id. Makes no call.

        Raises `ConfigError` for a plan that cannot be made, and `BudgetError`.
        """
        first = self.settings.route(request.route).audit.first_profile
        if first and request.profile is None and request.kind == RunKind.AUDIT:
            with self.store.session() as session:
                if not runs.has_finished_audit(session, request.route):
                    request = replace(request, profile=first)
        return self.open_run(self.plan(request), request, run_id)

    def open_run(self, plan: AuditPlan, request: Request, run_id: str | None = None) -> Run:
        at = self.clock()
        plan.require_within_max_calls()
        with self.store.transaction(exclusive=f"route {request.route}") as session:
            if run_id and (existing := session.get(Run, run_id)):
                return existing
            options, currency = plan.route.audit, plan.prices.currency
            budget.require_budget(
                session, request.route, options, plan.calls, at, cost=plan.cost, currency=currency
            )
            self._save_policy_version(session, plan)
            run = Run(
                id=run_id or new_id(at),
                route=request.route,
                kind=request.kind,
                trigger=request.trigger,
                profile=plan.scope.profile,
                suites=[*plan.plans, *plan.unusable],
                countries=list(plan.scope.countries),
                policy=plan.policy_label,
                config=plan.config,
                contexts={
                    name: runs.save_text(session, json.dumps(suite.context, sort_keys=True))
                    for name, suite in plan.plans.items()
                },
                plan=plan.digest,
                savings=plan.savings.to_json(),
                planned=len(plan.probes),
                cost=0 if currency else None,
                currency=currency,
                started_at=at,
                updated_at=at,
            )
            runs.save_text(session, plan.system_prompt)
            session.add(run)
        return run

    def unfinished(self, route: str) -> Run:
        """The run that `audit --resume` continues."""
        self.settings.route(route)
        with self.store.session() as session:
            latest = runs.recent_runs(session, route)
        if not latest or latest[0].state not in UNFINISHED:
            raise ConfigError(f"`{route}` has no unfinished audit; leave out --resume to start one")
        return latest[0]

    def carry_out(
        self, run_id: str, *, against: Path | None = None, progress: Progress = lambda *_: None
    ) -> Result:
        """Asks the run's unanswered probes and stores its result. Safe to repeat after a crash.

        A run that could not measure ends with an `inconclusive` result, not an exception. One whose
        policy or config has changed since it began is abandoned, and the result is a fresh run's.
        Raises `BusyError`, and `KeyboardInterrupt` once interrupted.
        """
        with self.lock_run(run_id, progress) as recorder:
            run = recorder.run
            if run.state not in UNFINISHED:
                with self.store.session() as session:
                    return session.get_one(Result, (run_id, recorder.revision - 1))
            request = replace(_request(run), against=against)
            plan = self.plan(request)
            if plan.digest == run.plan:
                return self._measure(plan, recorder, against)
            why = "the policy or config changed before it finished, so a new run replaces it"
            self.end_inconclusive(recorder, RunState.ABANDONED, why, incident=False)
        return self.carry_out(self.begin(request).id, against=against, progress=progress)

    @contextmanager
    def lock_run(self, run_id: str, progress: Progress) -> Iterator[Recorder]:
        """Locks the run against other processes, and yields its recorder. Raises `BusyError`."""
        with self.store.lock(f"run {run_id}", wait=False) as taken:
            if not taken:
                raise BusyError(f"another process is already carrying out run {run_id}")
            yield Recorder(
                self.store, run_id, clock=self.clock, progress=progress, interrupt=self.interrupt
            )

    def meter(self, run: Run, plan: AuditPlan) -> Meter:
        options, currency = plan.route.audit, plan.prices.currency
        with self.store.session() as session:
            left = budget.cost_left(session, run.route, options, currency, self.clock())
        return Meter(run, plan, left)

    def _measure(self, plan: AuditPlan, recorder: Recorder, against: Path | None) -> Result:
        run, options = recorder.run, plan.route.audit
        try:
            if against is None:
                reread_baselines(self.store, self.settings, run.route, list(plan.plans))
            with self.store.session() as session:
                comparison = compare.Comparison.load(session, run, plan.plans, options, against)
                allowance = budget.calls_left(session, run, options, self.clock())
        except ConfigError as error:  # a trial is never resumed, so it would stay `running`
            self.end_inconclusive(recorder, RunState.ABANDONED, str(error), incident=False)
            raise
        max_calls, meter = run.calls + allowance, self.meter(run, plan)
        contexts = {name: own.context for name, own in plan.plans.items()}

        def connect_judge() -> Bot | None:
            judge = plan.judge_options(max_calls - run.calls)
            return meter.of_judge(self.connect(judge)) if judge else None

        grader = Grader(recorder, contexts, connect_judge, options.declines)
        bot, probes = meter.of_bot(self.connect(plan.run_options(allowance))), plan.probes
        # Confirming probes are graded too, so the judge keeps its share of the calls left.
        share = (1 - RETRY_RESERVE) * len(probes) / max(len(probes) + plan.judge_calls, 1)
        recorder.notes += plan.temperature_notes
        try:
            if options.delivery_check:
                recorder.check_delivery(bot)
            while probes:
                recorder.ask(bot, plan.sending_order(probes))
                calls = run.calls
                grader.grade()
                if run.calls > calls:
                    bot = meter.of_bot(self.connect(plan.run_options(max_calls - run.calls)))
                probes = _held_back(plan, recorder.answers) or comparison.confirmation_probes(
                    recorder.answers, int(share * min(max_calls - run.calls, meter.calls_left))
                )
        except StoppedError as error:
            changed = isinstance(error, PolicyChangedError)
            return self.end_inconclusive(
                recorder, RunState.ABANDONED if changed else RunState.STOPPED, str(error)
            )
        scored = score_run([*recorder.exchanges.values()], contexts)
        failures = [*grader.findings(), *_unusable_suites(plan)]
        return self.commit_result(
            recorder,
            lambda s: self._conclude(s, recorder, scored, comparison, failures, plan.notes),
        )

    def _conclude(
        self,
        session: Session,
        recorder: Recorder,
        scored: Scored,
        comparison: compare.Comparison,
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
        return self.store_result(session, run, result, comparison_result)

    def end_inconclusive(
        self, recorder: Recorder, state: RunState, why: str, incident: bool = True
    ) -> Result:
        """Stores an inconclusive result. Replies are kept, but a partial run is never scored."""
        summary = f"The audit could not measure: {why}."
        finding = Finding(kind="inconclusive", suite=None, summary=summary, incident=incident)

        def write(session: Session) -> Result:
            run = recorder.run
            run.state, run.error = state, why
            unscored = Scored([*recorder.exchanges.values()], {})
            return self.store_result(
                session, run, run_result(run, recorder.revision, unscored, [finding])
            )

        return self.commit_result(recorder, write)

    def commit_result(self, recorder: Recorder, write: Callable[[Session], Result]) -> Result:
        """Calls `write` in one transaction, so result, baseline, chain and alerts are atomic."""
        run = recorder.run

        def attempt() -> Result:
            with self.store.transaction(exclusive=f"route {run.route}") as session:
                return session.get(Result, (run.id, recorder.revision)) or write(session)

        return retry_until_stored(attempt, self.interrupt)

    def store_result(
        self,
        session: Session,
        run: Run,
        outcome: RunResult,
        comparison_result: compare.ComparisonResult | None = None,
    ) -> Result:
        run.updated_at = run.finished_at = self.clock()
        session.merge(run)
        result = add_result(session, outcome, run.finished_at)
        series_before = None
        if comparison_result:
            series_before = series_digest(session, run.route)
            compare.record(session, run, result, comparison_result)
        chain.append(session, self.settings, result, series_before)
        if run.kind == RunKind.AUDIT:
            cleared = comparison_result.cleared if comparison_result else frozenset()
            alerts.update(
                session,
                self.settings,
                run,
                outcome.suites,
                outcome.findings,
                cleared,
                result.created_at,
                compared=outcome.compared,
            )
        return result

    def _save_policy_version(self, session: Session, plan: AuditPlan) -> None:
        if policy := plan.policy:
            serialise(session, "policy versions")
            if session.get(PolicyVersion, policy.label) is None:
                version = PolicyVersion(
                    label=policy.label, content=policy.content, first_seen_at=self.clock()
                )
                session.add(version)
                chain.append(session, self.settings, version)


def _held_back(plan: AuditPlan, answers: Sequence[Answer]) -> list[Probe]:
    """The rest of each sampled suite that the bot has begun to answer."""
    asked = {answer.probe.key: answer for answer in answers}
    rest = []
    for name in sorted(plan.declined):
        sampled = [asked[probe.key] for probe in plan.probes if probe.suite == name]
        problem = score_suite(name, sampled, plan.plans[name].context).problem
        if problem is None or problem.code not in ("declined", "error"):
            rest += [probe for probe in plan.in_order(name) if probe.key not in asked]
    return rest


def _unusable_suites(plan: AuditPlan) -> list[Finding]:
    return [
        Finding(kind="inconclusive", suite=name, summary=f"The audit left a suite out: {why}.")
        for name, why in plan.unusable.items()
    ]


def _request(run: Run) -> Request:
    profile = cast(Profile, run.profile)
    return Request(
        run.route,
        run.suites,
        run.countries,
        profile,
        RunKind(run.kind),
        Trigger(run.trigger),
        Savings.from_json(run.savings),
    )


def _previous_audit(session: Session, run: Run) -> PreviousAudit:
    for other in runs.recent_runs(session, run.route, limit=2):
        if other.id != run.id:
            result = runs.latest_result(session, other.id)
            notes = result.body["notes"] if result else []
            return PreviousAudit(list(runs.load_exchanges(session, other.id)), notes)
    return PreviousAudit()
