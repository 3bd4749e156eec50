"""When a route's next scheduled audit is due, and whether it is late."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from croniter import croniter
from sqlmodel import Session, func, select

from driftmap_auditor.model.runs import RunKind, Trigger
from driftmap_core.clock import now
from driftmap_core.settings import Settings
from driftmap_core.store.tables.runs import Run
from driftmap_core.store.tables.workers import Watch

# An audit may start one period late before it counts as missed, within these bounds.
MIN_GRACE = timedelta(minutes=2)
MAX_GRACE = timedelta(hours=1)


@dataclass(frozen=True)
class NextAudit:
    due: datetime
    """In the past if the audit is late."""
    overdue: bool
    """It is past its grace, and no audit of the route is making progress."""


def next_audit(
    session: Session, settings: Settings, route: str, at: datetime | None = None
) -> NextAudit | None:
    """None for a route with no schedule."""
    if (schedule := settings.route(route).audit.schedule) is None:
        return None
    at, watch = at or now(), session.get(Watch, route)
    audits = (Run.route == route, Run.kind == RunKind.AUDIT)
    if watch and watch.schedule == schedule:
        since = max(watch.schedule_since, last_attempt(session, route) or watch.schedule_since)
    else:  # no worker has seen this schedule
        since = session.exec(select(func.max(Run.started_at)).where(*audits)).one() or at
    due = slot_after(schedule, since)
    grace = min(max(slot_after(schedule, due) - due, MIN_GRACE), MAX_GRACE)
    progress = session.exec(select(func.max(Run.updated_at)).where(*audits)).one()
    return NextAudit(due, overdue=at > max(due, progress or due) + grace)


def slot_after(schedule: str, moment: datetime) -> datetime:
    slots = croniter(schedule, moment.astimezone(UTC), second_at_beginning=True)
    slot: datetime = slots.get_next(datetime)
    return slot


def last_attempt(session: Session, route: str) -> datetime | None:
    """When a worker last began an audit of the route, or failed to.

    An audit from the command line does not count: it may cover one suite or one country.
    """
    query = select(func.max(Run.started_at))
    query = query.where(
        Run.route == route, Run.kind == RunKind.AUDIT, Run.trigger != Trigger.MANUAL
    )
    watch = session.get(Watch, route)
    times = (session.exec(query).one(), watch.failed_at if watch else None)
    return max(filter(None, times), default=None)


def watch_of(session: Session, route: str) -> Watch:
    """For a transaction that is exclusive on the route; changes to it are stored."""
    watch = session.get(Watch, route) or Watch(route=route, schedule_since=now())
    session.add(watch)
    return watch
