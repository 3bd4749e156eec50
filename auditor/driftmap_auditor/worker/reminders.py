"""Alerts that change with no audit: for a missed slot, an ended acceptance or a retired route."""

from datetime import datetime

from sqlmodel import Session, select

from driftmap_auditor import alerts
from driftmap_auditor.worker.timetable import NextAudit, next_audit
from driftmap_core.settings import Settings
from driftmap_core.store import Store
from driftmap_core.store.tables.workers import Watch


def check_deadlines(store: Store, settings: Settings, route: str, at: datetime) -> datetime | None:
    """Returns the route's next deadline. It takes no write lock unless one has passed."""
    with store.session() as session:
        first = _first_deadline(session, settings, route, at)
    if first is None or first > at:
        return first
    with store.transaction(exclusive=f"route {route}") as session:
        alerts.end_acceptances(session, settings, route, at)
        if (slot := _unreported_slot(session, settings, route, at)) and slot.overdue:
            summary = f"The audit due on {slot.due:%Y-%m-%d at %H:%M} UTC did not take place."
            alerts.could_not_audit(session, settings, route, summary, at)
        return _first_deadline(session, settings, route, at)


def resolve_retired(store: Store, settings: Settings, at: datetime) -> None:
    """A route that no worker has watched may belong to another config on the same store."""
    with store.session() as session:
        alerting = {alert.route for alert in alerts.list_alerts(session)}
        watched = set(session.exec(select(Watch.route)))
    for route in sorted((alerting & watched) - settings.routes.keys()):
        with store.transaction() as session:
            alerts.retire(session, settings, route, at)


def _first_deadline(
    session: Session, settings: Settings, route: str, at: datetime
) -> datetime | None:
    ends = [alert.accepted_until for alert in alerts.list_alerts(session, route)]
    slot = _unreported_slot(session, settings, route, at)
    return min(filter(None, [*ends, slot.grace_ends if slot else None]), default=None)


def _unreported_slot(
    session: Session, settings: Settings, route: str, at: datetime
) -> NextAudit | None:
    """The next audit; None if the route already has a could-not-measure alert."""
    if all(alert.suite for alert in alerts.list_alerts(session, route)):
        return next_audit(session, settings, route, at)
    return None
