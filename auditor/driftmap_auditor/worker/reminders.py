"""Alerts that change with no audit: for a missed slot, an ended acceptance or a retired route."""

from datetime import datetime

from sqlmodel import Session, select

from driftmap_auditor import alerts
from driftmap_auditor.worker.timetable import next_audit
from driftmap_core.settings import Settings
from driftmap_core.store import Store
from driftmap_core.store.tables.workers import Watch


def check_deadlines(store: Store, settings: Settings, route: str, at: datetime) -> None:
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


def resolve_retired(store: Store, settings: Settings, at: datetime) -> None:
    """A route that no worker has watched may belong to another config on the same store."""
    with store.session() as session:
        alerting = {alert.route for alert in alerts.list_alerts(session)}
        watched = set(session.exec(select(Watch.route)))
    for route in sorted((alerting & watched) - settings.routes.keys()):
        with store.transaction() as session:
            alerts.retire(session, settings, route, at)


def _missed(session: Session, settings: Settings, route: str, at: datetime) -> datetime | None:
    """When a missed audit was due; None if the route already has a could-not-measure alert."""
    slot = next_audit(session, settings, route, at)
    if not slot or not slot.overdue:
        return None
    return slot.due if all(alert.suite for alert in alerts.list_alerts(session, route)) else None
