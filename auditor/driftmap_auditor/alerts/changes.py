"""The one place where an alert changes: the row, its event, the chain and the outbox together."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session

from driftmap_auditor.alerts import outbox
from driftmap_auditor.alerts.history import list_alerts, snapshot
from driftmap_auditor.alerts.states import (
    Held,
    event_kind,
    most_pressing_first,
    state_of,
    summarise,
)
from driftmap_auditor.evidence import chain
from driftmap_core.clock import new_id
from driftmap_core.settings import Settings
from driftmap_core.store import serialise
from driftmap_core.store.tables.alerts import Alert, AlertEvent


@dataclass(frozen=True)
class Occasion:
    """When and why alerts change."""

    at: datetime
    reason: str
    run_id: str | None = None
    decision_id: str | None = None


def standing(session: Session, route: str) -> dict[str | None, Alert]:
    """A route's unresolved alerts by suite, which no other transaction may change from here on."""
    serialise(session, f"route {route}")
    return {alert.suite: alert for alert in list_alerts(session, route)}


def blank(route: str, suite: str | None, at: datetime) -> Alert:
    """An alert that `change` stores once it has a finding."""
    return Alert(
        id=new_id(at),
        route=route,
        suite=suite,
        state="resolved",
        kind="",
        cause="",
        summary="",
        findings=[],
        openings=0,
        events=0,
        opened_at=at,
        updated_at=at,
    )


def change(
    session: Session, settings: Settings, alert: Alert, findings: Sequence[Held], why: Occasion
) -> None:
    """Make these the alert's findings. None left resolves it."""
    findings = most_pressing_first(findings)
    if findings == alert.findings:
        return
    kind = event_kind(alert.findings, findings)
    _apply(alert, findings, why.at)
    alert.openings += kind in ("opened", "reopened")
    alert.events += 1
    event = AlertEvent(
        id=new_id(why.at),
        alert_id=alert.id,
        number=alert.events,
        route=alert.route,
        kind=kind,
        snapshot=snapshot(alert),
        **vars(why),
    )
    session.add_all([alert, event])
    chain.append(session, settings, event)
    # An alert that was accepted from its start has told nobody, so has nothing to take back.
    if kind != "updated" and alert.openings:
        outbox.queue(session, settings, event)


def _apply(alert: Alert, findings: list[Held], at: datetime) -> None:
    ends = [datetime.fromisoformat(f["accepted_until"]) for f in findings if f["accepted_until"]]
    alert.state, alert.updated_at = state_of(findings), at
    alert.accepted_until = min(ends, default=None)
    if findings:
        alert.findings, alert.summary = findings, summarise(findings)
        alert.kind, alert.cause = findings[0]["kind"], findings[0]["cause"]
    else:
        alert.resolved_at = at
