"""Reading alerts and their events."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from sqlmodel import Session, col, select

from driftmap_core.errors import ConfigError
from driftmap_core.store.tables.alerts import Alert, AlertEvent, AlertState


def utc_timestamp(at: datetime) -> str:
    return at.astimezone(UTC).isoformat()


def snapshot(alert: Alert) -> dict[str, Any]:
    """The alert as JSON. Unless someone has edited the row, its last event holds the same."""
    values = {name: getattr(alert, name) for name in Alert.model_fields}
    return {name: utc_timestamp(v) if isinstance(v, datetime) else v for name, v in values.items()}


def list_alerts(
    session: Session, route: str | None = None, *, resolved: bool = False
) -> Sequence[Alert]:
    """The newest first. With `resolved`, resolved alerts are included."""
    query = select(Alert).order_by(col(Alert.opened_at).desc(), col(Alert.suite))
    if route is not None:
        query = query.where(Alert.route == route)
    if not resolved:
        query = query.where(Alert.state != AlertState.RESOLVED)
    return session.exec(query.execution_options(populate_existing=True)).all()


def events_of(session: Session, alert_id: str) -> Sequence[AlertEvent]:
    """The oldest first."""
    query = select(AlertEvent).where(AlertEvent.alert_id == alert_id)
    return session.exec(query.order_by(col(AlertEvent.number))).all()


def find_alert(session: Session, reference: str) -> Alert:
    """By its id, or a part of it that no other alert has."""
    part = reference.strip().lower()
    query = select(Alert).where(col(Alert.id).contains(part, autoescape=True)).limit(2)
    found = session.exec(query).all() if part else []
    if len(found) != 1:
        problem = "more than one alert matches" if found else "there is no alert"
        raise ConfigError(f"{problem} `{reference}`; `driftmap alerts list` lists them")
    return found[0]
