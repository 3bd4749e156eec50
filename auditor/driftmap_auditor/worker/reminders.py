"""Alerts that time alone brings on: a missed audit, and the end of a breach's acceptance."""

from datetime import datetime

from sqlmodel import Session

from driftmap_auditor import alerts
from driftmap_auditor.worker.timetable import next_audit
from driftmap_core.settings import Settings
from driftmap_core.store import Store


def remind(store: Store, settings: Settings, route: str, at: datetime) -> None:
    """Nearly always there is nothing to do, which is found out without a write lock."""
    with store.session() as session:
        ends = filter(None, (alert.accepted_until for alert in alerts.list_alerts(session, route)))
        if all(end > at for end in ends) and not _missed(session, settings, route, at):
            return
    with store.transaction(exclusive=f"route {route}") as session:
        alerts.end_acceptances(session, settings, route, at)
        if due := _missed(session, settings, route, at):
            summary = f"The audit due on {due:%Y-%m-%d at %H:%M} UTC did not take place."
            alerts.could_not_audit(session, settings, route, summary, at)


def _missed(session: Session, settings: Settings, route: str, at: datetime) -> datetime | None:
    """An alert that the route cannot be measured already says more."""
    slot = next_audit(session, settings, route, at)
    if not slot or not slot.overdue:
        return None
    return slot.due if all(alert.suite for alert in alerts.list_alerts(session, route)) else None
