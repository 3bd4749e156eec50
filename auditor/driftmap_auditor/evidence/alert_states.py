"""Verifies alerts. The row is mutable and unsigned, so it must equal its last, signed event."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from sqlmodel import Session, col, select

from driftmap_auditor.evidence.parts import UNREADABLE
from driftmap_core.store.tables.alerts import Alert, AlertEvent


def alert_faults(session: Session, route: str | None) -> Iterator[str]:
    events = select(AlertEvent.alert_id, AlertEvent.id).order_by(col(AlertEvent.number))
    alerts = select(Alert.id)
    if route is not None:
        events, alerts = events.where(AlertEvent.route == route), alerts.where(Alert.route == route)
    last_events, stored = dict(session.exec(events).all()), set(session.exec(alerts))
    for alert in sorted(stored | last_events.keys()):
        if alert not in stored:
            yield f"alert {alert}: removed"
        elif alert not in last_events:
            yield f"alert {alert}: added outside the chain"
        elif changed := _changed(session, alert, last_events[alert]):
            yield f"alert {alert}: differs from its last event in {changed}"


def _changed(session: Session, alert_id: str, event_id: str) -> str:
    try:
        alert, event = session.get_one(Alert, alert_id), session.get_one(AlertEvent, event_id)
        # By the snapshot's keys: a column added since is no change.
        names = [k for k, v in event.snapshot.items() if not _same(getattr(alert, k), v)]
    except UNREADABLE:
        return "a value that can no longer be read"
    return ", ".join(f"`{name}`" for name in names)


def _same(stored: Any, recorded: Any) -> bool:
    if isinstance(stored, datetime) and recorded is not None:
        recorded = datetime.fromisoformat(recorded)
    return bool(stored == recorded)
