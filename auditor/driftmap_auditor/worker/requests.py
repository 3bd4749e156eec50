"""Audits on request: a reviewer asks, and whichever worker is free does it."""

from datetime import datetime

from sqlmodel import Session, col, select

from driftmap_auditor.evidence import chain
from driftmap_auditor.worker.timetable import last_attempt
from driftmap_core.clock import now
from driftmap_core.settings import Settings
from driftmap_core.store import Store
from driftmap_core.store.tables.decisions import Decision, DecisionKind


def request_audit(store: Store, settings: Settings, route: str, by: str) -> Decision:
    """Asking again while a request is pending returns that one."""
    settings.route(route)
    with store.transaction(exclusive=f"route {route}") as session:
        if waiting := pending_request(session, route):
            return waiting
        decision = Decision(
            route=route,
            kind=DecisionKind.AUDIT_NOW,
            subject=route,
            decided_by=by,
            reason="Audit now.",
        )
        chain.append(session, settings, decision)
    return decision


def pending_request(session: Session, route: str, at: datetime | None = None) -> Decision | None:
    """The route's latest request, unless a worker has attempted an audit since."""
    query = select(Decision).where(Decision.route == route, Decision.kind == DecisionKind.AUDIT_NOW)
    query = query.where(Decision.decided_at <= (at or now()))
    if attempted := last_attempt(session, route):
        query = query.where(Decision.decided_at > attempted)
    return session.exec(query.order_by(col(Decision.decided_at).desc()).limit(1)).first()
