"""What any run goes through: it is planned, opened, locked, and ends with a stored result."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast

from sqlmodel import Session

from driftmap_auditor import alerts, compare
from driftmap_auditor.evidence import chain
from driftmap_auditor.evidence.series_states import series_digest
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.results import RunResult
from driftmap_auditor.model.runs import RunKind, RunState, Trigger
from driftmap_auditor.pipeline.dependencies import Dependencies
from driftmap_auditor.pipeline.meter import Meter
from driftmap_auditor.pipeline.recorder import (
    Progress,
    Recorder,
    retry_until_stored,
)
from driftmap_auditor.pipeline.results import add_result
from driftmap_auditor.pipeline.running_series import keep_running_series
from driftmap_auditor.plan.audits import AuditPlan, Request, plan_audit
from driftmap_auditor.plan.savings import Savings
from driftmap_auditor.score.results import (
    Scored,
    run_result,
)
from driftmap_auditor.store import budget, runs
from driftmap_core.clock import new_id
from driftmap_core.errors import UnreachableError
from driftmap_core.settings.audit import Profile
from driftmap_core.store import serialise
from driftmap_core.store.tables.runs import PolicyVersion, Result, Run
from driftmap_policies import Policy
from driftmap_policies.policy import route_candidate, route_policy


class BusyError(UnreachableError):
    """Another process is carrying out the run."""


class Runner(Dependencies):
    def policy(self, route: str) -> Policy | None:
        return route_policy(self.settings, route)

    def candidate(self, route: str) -> Policy | None:
        return route_candidate(self.settings, route)

    def plan(self, request: Request) -> AuditPlan:
        policy_of = self.candidate if request.kind == RunKind.CANDIDATE else self.policy
        plan = plan_audit(self.settings, self.store, request, lambda _, route: policy_of(route))
        with self.store.session() as session:
            return keep_running_series(session, plan, request.against)

    def open_run(
        self,
        plan: AuditPlan,
        request: Request,
        run_id: str | None = None,
        *,
        beside: AuditPlan | None = None,
        audit_id: str | None = None,
    ) -> Run:
        """`beside` is the plan of a candidate, for which the budget must leave room."""
        self.require_signing_key()
        at, plans = self.clock(), [plan, *filter(None, [beside])]
        for each in plans:
            each.require_within_max_calls()
        with self.store.transaction(exclusive=f"route {request.route}") as session:
            if run_id and (existing := session.get(Run, run_id)):
                return existing
            options, currency = plan.route.audit, plan.prices.currency
            budget.require_budget(
                session,
                request.route,
                options,
                sum(each.calls for each in plans),
                at,
                cost=sum(each.cost or 0 for each in plans),
                currency=currency,
                what="audit of both sides" if beside else "audit",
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
                audit_id=audit_id,
            )
            runs.save_text(session, plan.system_prompt)
            session.add(run)
        return run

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
        *,
        before_signing: Callable[[Result], None] = lambda _: None,
    ) -> Result:
        run.updated_at = run.finished_at = self.clock()
        session.merge(run)
        result = add_result(session, outcome, run.finished_at)
        series_before = None
        if comparison_result:
            series_before = series_digest(session, run.route)
            compare.record(session, run, result, comparison_result)
        before_signing(result)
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


def stored_request(run: Run) -> Request:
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
