"""Audits on request: a reviewer asks, and whichever worker is free does it."""

from datetime import datetime

from sqlmodel import Session, col, select

from driftmap_auditor.evidence import chain
from driftmap_auditor.model.runs import RunState, Trigger
from driftmap_auditor.store import runs
from driftmap_core.clock import now
from driftmap_core.settings import Settings
from driftmap_core.store import Store
from driftmap_core.store.tables.alerts import AlertEvent
from driftmap_core.store.tables.decisions import Decision, DecisionKind
from driftmap_core.store.tables.runs import Run
from driftmap_core.store.tables.workers import Watch


def request_audit(store: Store, settings: Settings, route: str, by: str) -> Decision:
    """Asking again while a request is pending returns that one. Its run will have the same id."""
    settings.route(route)
    with store.transaction(exclusive=f"route {route}") as session:
        return pending_request(session, route) or add_request(session, settings, route, by)


def add_request(session: Session, settings: Settings, route: str, by: str) -> Decision:
    """For a transaction that is exclusive on the route."""
    decision = Decision(
        route=route, kind=DecisionKind.AUDIT_NOW, subject=route, decided_by=by, reason="Audit now."
    )
    chain.append(session, settings, decision)
    return decision


def pending_request(session: Session, route: str, at: datetime | None = None) -> Decision | None:
    """The route's latest request, unless a worker has since begun its audit, or failed to."""
    query = select(Decision).where(Decision.route == route, Decision.kind == DecisionKind.AUDIT_NOW)
    query = query.where(Decision.decided_at <= (at or now()))
    request = session.exec(query.order_by(col(Decision.decided_at).desc()).limit(1)).first()
    if request is None or _has_failed_since(session, route, request.decided_at):
        return None
    # Release 0.1.0 gave the run an id of its own.
    begun = select(Run.id).where(Run.route == route, Run.trigger == Trigger.REQUEST)
    begun = begun.where(Run.started_at >= request.decided_at).limit(1)
    return None if session.get(Run, request.id) or session.exec(begun).first() else request


def running_audit(session: Session, route: str) -> Run | None:
    """One that a worker began. An audit from the command line may cover only part of the route."""
    for run in runs.recent_runs(session, route):
        if run.state == RunState.RUNNING and run.trigger != Trigger.MANUAL:
            return None if _has_failed_since(session, route, run.updated_at) else run
    return None


def failure_summary(session: Session, request: Decision) -> str:
    """Why a request that is no longer pending has no run, as the alert on it said."""
    events = select(AlertEvent).where(AlertEvent.route == request.route)
    for event in session.exec(
        events.where(AlertEvent.at >= request.decided_at).order_by(col(AlertEvent.at)).limit(20)
    ):
        if event.snapshot["suite"] is None and event.run_id is None:
            return str(event.snapshot["summary"])
    return "The audit could not run; the route's alerts say why."


def _has_failed_since(session: Session, route: str, since: datetime) -> bool:
    watch = session.get(Watch, route)
    return watch is not None and watch.failed_at is not None and watch.failed_at >= since
