"""The configured routes, each with its status."""

from datetime import datetime
from typing import Literal

from fastapi import APIRouter
from sqlmodel import Session, col, select

from driftmap_auditor import alerts
from driftmap_auditor.alerts.states import KINDS
from driftmap_auditor.model.findings import Status
from driftmap_auditor.model.runs import RunKind, RunState
from driftmap_auditor.store import runs
from driftmap_auditor.store.budget import spent_this_month
from driftmap_auditor.store.rollouts import RolloutState
from driftmap_auditor.store.sentinel import latest_check
from driftmap_auditor.worker.api.context import Name, Reader
from driftmap_auditor.worker.api.errors import documented
from driftmap_auditor.worker.api.paging import DEFAULT_LIMIT, Cursor, Limit, Model, Page, first_page
from driftmap_auditor.worker.api.runs import RunSummary, run_summary
from driftmap_auditor.worker.config import Config
from driftmap_auditor.worker.timetable import next_audit
from driftmap_core.clock import now
from driftmap_core.store.tables.alerts import AlertState
from driftmap_core.store.tables.runs import Run
from driftmap_core.store.tables.sentinel import CheckStatus

router = APIRouter(tags=["routes"])


class SentinelCheck(Model):
    status: CheckStatus
    at: datetime
    summary: str


class Halt(Model):
    at: datetime
    by: str
    reason: str


class Rollout(Model):
    state: RolloutState
    candidate: str
    """`name@version`."""
    percent: float
    """As configured. While it is halted, no user gets the candidate."""
    halts_itself: bool
    halt: Halt | None
    run: str | None
    """The candidate's latest finished run, whose `rollout` compares the two sides."""
    summary: str


class Route(Model):
    name: str
    status: Literal[Status, "overdue", "unaudited"]
    """The gravest kind among its unresolved alerts. With none: `overdue` if an audit is late,
    `unaudited` if none has ended, `inconclusive` if the last could not measure, else `ok`."""
    policy: str
    """`name@version`, or `none`."""
    rollout: Rollout | None
    open_alerts: int
    """Alerts that nobody has acknowledged or accepted."""
    latest_audit: RunSummary | None
    """It may still be running."""
    next_audit_at: datetime | None
    """In the past if the audit is late. Null without a schedule."""
    sentinel: SentinelCheck | None
    """The latest check."""
    month_calls: int
    month_cost: dict[str, float]
    """By currency, of the calls whose price is known."""


class RoutePage(Page):
    items: list[Route]


@router.get("/routes")
def list_routes(context: Reader, limit: Limit = DEFAULT_LIMIT, cursor: Cursor = None) -> RoutePage:
    """By name."""
    names = sorted(name for name in context.settings.routes if name > (cursor or ""))
    page, following = first_page(names, limit, str)
    with context.store.session() as session:
        items = [_route(session, context.config, name) for name in page]
    return RoutePage(items=items, next_cursor=following)


@router.get("/routes/{route:path}", responses=documented(404))
def get_route(context: Reader, route: Name) -> Route:
    context.require_route(route)
    with context.store.session() as session:
        return _route(session, context.config, route)


def _route(session: Session, config: Config, name: str) -> Route:
    unresolved, slot = alerts.list_alerts(session, name), next_audit(session, config.settings, name)
    spent, latest = spent_this_month(session, name, now()), runs.recent_runs(session, name)
    status = min((alert.kind for alert in unresolved), key=KINDS.index, default=None)
    if status is None:
        status = "overdue" if slot and slot.overdue else _status_without_alerts(session, name)
    return Route.model_validate(
        {
            "name": name,
            "status": status,
            "policy": config.label(name),
            "rollout": config.rollout(session, name),
            "open_alerts": sum(alert.state == AlertState.OPEN for alert in unresolved),
            "latest_audit": run_summary(session, latest[0]) if latest else None,
            "next_audit_at": slot and slot.due,
            "sentinel": latest_check(session, name),
            "month_calls": spent.calls,
            "month_cost": spent.costs,
        }
    )


def _status_without_alerts(session: Session, route: str) -> str:
    """Drift that has no alert was accepted as the new normal."""
    ended = select(Run).where(
        Run.route == route, Run.kind == RunKind.AUDIT, Run.state != RunState.RUNNING
    )
    if (run := session.exec(ended.order_by(col(Run.started_at).desc()).limit(1)).first()) is None:
        return "unaudited"
    return "inconclusive" if run_summary(session, run).status == "inconclusive" else "ok"
