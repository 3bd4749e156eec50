"""The one place where an alert changes: the row, its event, the chain and the outbox together."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session

from driftmap_auditor.alerts import outbox
from driftmap_auditor.alerts.history import list_alerts, snapshot
from driftmap_auditor.alerts.states import (
    AlertFinding,
    by_priority,
    event_kind,
    state_of,
    summarise,
)
from driftmap_auditor.evidence import chain
from driftmap_core.clock import new_id
from driftmap_core.settings import Settings
from driftmap_core.store import serialise
from driftmap_core.store.tables.alerts import Alert, AlertEvent, AlertState, EventKind


@dataclass(frozen=True)
class ChangeContext:
    """When and why alerts change."""

    at: datetime
    reason: str
    run_id: str | None = None
    decision_id: str | None = None


def lock_unresolved(session: Session, route: str) -> dict[str | None, Alert]:
    """Locks the route until the transaction ends, and returns its unresolved alerts by suite."""
    serialise(session, f"route {route}")
    return {alert.suite: alert for alert in list_alerts(session, route)}


def empty_alert(route: str, suite: str | None, at: datetime) -> Alert:
    """An unsaved alert with no findings. `set_findings` stores it once it has one."""
    return Alert(
        id=new_id(at),
        route=route,
        suite=suite,
        state=AlertState.RESOLVED,
        kind="",
        cause="",
        summary="",
        findings=[],
        openings=0,
        events=0,
        opened_at=at,
        updated_at=at,
    )


def set_findings(
    session: Session,
    settings: Settings,
    alert: Alert,
    findings: Sequence[AlertFinding],
    context: ChangeContext,
) -> None:
    """Replaces the alert's findings and records the event. With none, the alert is resolved."""
    findings = by_priority(findings)
    if findings == alert.findings:
        return
    kind = event_kind(alert.findings, findings)
    _apply(alert, findings, context.at)
    alert.openings += kind in (EventKind.OPENED, EventKind.REOPENED)
    alert.events += 1
    event = AlertEvent(
        id=new_id(context.at),
        alert_id=alert.id,
        number=alert.events,
        route=alert.route,
        kind=kind,
        snapshot=snapshot(alert),
        **vars(context),
    )
    session.add_all([alert, event])
    chain.append(session, settings, event)
    # An alert that was accepted from its start was never sent, so its changes are not either.
    if kind != EventKind.UPDATED and alert.openings:
        outbox.queue(session, settings, event)


def _apply(alert: Alert, findings: list[AlertFinding], at: datetime) -> None:
    ends = [datetime.fromisoformat(f["accepted_until"]) for f in findings if f["accepted_until"]]
    alert.state, alert.updated_at = state_of(findings), at
    alert.accepted_until = min(ends, default=None)
    if findings:
        alert.findings, alert.summary = findings, summarise(findings)
        alert.kind, alert.cause = findings[0]["kind"], findings[0]["cause"]
    else:
        alert.resolved_at = at
