"""Listing, reading and acknowledging alerts."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query
from pydantic import ConfigDict, StringConstraints
from sqlmodel import Session, col, select

from driftmap_auditor import alerts
from driftmap_auditor.alerts.decisions import MAX_REASON
from driftmap_auditor.model.findings import Kind
from driftmap_auditor.worker.api.context import NO_NUL, Name, Reader, Writer
from driftmap_auditor.worker.api.errors import documented
from driftmap_auditor.worker.api.findings import Finding
from driftmap_auditor.worker.api.paging import (
    DEFAULT_LIMIT,
    Cursor,
    Limit,
    Model,
    Page,
    first_page,
    newest_first,
)
from driftmap_core.settings import Settings
from driftmap_core.store.tables import alerts as tables
from driftmap_core.store.tables.alerts import AlertState

router = APIRouter(tags=["alerts"])

StateFilter = Literal["all", "unresolved", "open", "acknowledged", "accepted", "resolved"]


class Alert(Model):
    id: str
    route: str
    suite: str | None
    """Null where no suite could be measured."""
    state: AlertState
    kind: Kind
    cause: str
    summary: str
    findings: list[Finding]
    """The most pressing first."""
    opened_at: datetime
    updated_at: datetime
    resolved_at: datetime | None
    accepted_until: datetime | None
    url: str
    """Its page in the dashboard."""


class AlertPage(Page):
    items: list[Alert]


class Acknowledgement(Model):
    model_config = ConfigDict(extra="forbid")

    reason: Annotated[
        str,
        StringConstraints(
            strip_whitespace=True, min_length=1, max_length=MAX_REASON, pattern=NO_NUL
        ),
    ]
    """Goes into the signed record, with the key's name."""


@router.get("/alerts", responses=documented(404))
def list_alerts(
    context: Reader,
    route: Annotated[str | None, Query(pattern=NO_NUL)] = None,
    state: StateFilter = "unresolved",
    limit: Limit = DEFAULT_LIMIT,
    cursor: Cursor = None,
) -> AlertPage:
    """The newest first."""
    alert, query = tables.Alert, select(tables.Alert)
    with context.store.session() as session:
        if route is not None:
            query = query.where(alert.route == route)
            if not session.exec(query.limit(1)).first():
                context.require_route(route)
        if state == "unresolved":
            query = query.where(alert.state != AlertState.RESOLVED)
        elif state != "all":
            query = query.where(alert.state == state)
        found = newest_first(session, query, col(alert.opened_at), col(alert.id), cursor, limit)
    page, following = first_page(found, limit, lambda each: each.id)
    return AlertPage(items=[_alert(context.settings, each) for each in page], next_cursor=following)


@router.get("/alerts/{alert}", responses=documented(404))
def get_alert(context: Reader, alert: Name) -> Alert:
    with context.store.session() as session:
        return _alert(context.settings, _find(session, alert))


@router.post("/alerts/{alert}/acknowledge", responses=documented(404, 409))
def acknowledge_alert(context: Writer, alert: Name, body: Acknowledgement) -> Alert:
    """Only an open alert can be acknowledged. A new finding opens it again."""
    with context.store.transaction() as session:
        row = _find(session, alert)
        alerts.acknowledge(session, context.settings, row.id, by=context.caller, reason=body.reason)
    return _alert(context.settings, row)


def _find(session: Session, alert_id: str) -> tables.Alert:
    if (alert := session.get(tables.Alert, alert_id)) is None:
        raise HTTPException(404, f"there is no alert `{alert_id}`")
    return alert


def _alert(settings: Settings, alert: tables.Alert) -> Alert:
    url = alerts.link(settings, alert.route, alert.id)
    return Alert.model_validate(alerts.snapshot(alert) | {"url": url})
