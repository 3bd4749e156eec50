"""When a route's next scheduled audit is due, and whether it is late."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlmodel import Session, col, func, select

from driftmap_auditor.compare import FULL_BASELINE
from driftmap_auditor.model.runs import RunKind, RunState, Trigger
from driftmap_core.clock import now
from driftmap_core.schedules import Schedule
from driftmap_core.settings import Settings
from driftmap_core.settings.audit import Audit
from driftmap_core.store.tables.decisions import Decision, DecisionKind
from driftmap_core.store.tables.runs import Run
from driftmap_core.store.tables.workers import Watch

# An audit may start one period late before it counts as missed, within these bounds.
MIN_GRACE = timedelta(minutes=2)
MAX_GRACE = timedelta(hours=1)
RECENT_RUNS = 5  # searched for one that is making progress


@dataclass(frozen=True)
class NextAudit:
    due: datetime
    """In the past if the audit is late."""
    overdue: bool
    """It is past its grace, and no audit of the route is making progress."""
    grace_ends: datetime


def next_audit(
    session: Session, settings: Settings, route: str, at: datetime | None = None
) -> NextAudit | None:
    """None for a route with no schedule."""
    if (schedule := settings.route(route).audit.audit_slots) is None:
        return None
    at, watch = at or now(), session.get(Watch, route)
    audits = (Run.route == route, Run.kind == RunKind.AUDIT)
    if watch and watch.schedule == schedule_name(schedule):
        since = max(watch.schedule_since, last_attempt(session, route) or watch.schedule_since)
    else:  # no worker has seen this schedule
        since = session.exec(select(func.max(Run.started_at)).where(*audits)).one() or at
    due = schedule.slot_after(since)
    grace = min(max(schedule.slot_after(due) - due, MIN_GRACE), MAX_GRACE)
    recent = (
        select(Run.updated_at)
        .where(Run.route == route, col(Run.kind).in_([RunKind.AUDIT, RunKind.CANDIDATE]))
        .order_by(col(Run.started_at).desc())
    )
    grace_ends = max([due, *session.exec(recent.limit(RECENT_RUNS))]) + grace
    return NextAudit(due, at > grace_ends, grace_ends)


def schedule_name(schedule: Schedule | None) -> str | None:
    """As `Watch.schedule` holds it. Release 0.1.0 stored the cron alone, which was in UTC."""
    if schedule is None:
        return None
    return schedule.cron if schedule.timezone == "UTC" else str(schedule)


def next_baseline_audit(session: Session, route: str, options: Audit) -> datetime | None:
    """When `baseline_schedule` next calls for an audit. None once the baseline is full."""
    if options.baseline_slots is None or not baseline_audits_left(session, route, options):
        return None
    watch = session.get(Watch, route)
    times = (last_attempt(session, route), watch.schedule_since if watch else None)
    since = max(filter(None, times), default=None)
    return since and options.baseline_slots.slot_after(since)


def baseline_audits_left(session: Session, route: str, options: Audit) -> int:
    """Every finished audit of the route's profile counts, even one that joined no baseline, so
    that `baseline_schedule` cannot go on spending."""
    if options.baseline_schedule is None:
        return 0
    accepted = session.exec(
        select(func.max(Decision.decided_at)).where(
            Decision.route == route, Decision.kind == DecisionKind.BASELINE
        )
    ).one()
    query = select(Run.id).where(
        Run.route == route,
        Run.kind == RunKind.AUDIT,
        Run.profile == options.profile,
        Run.state == RunState.FINISHED,
    )
    query = query.where(Run.started_at > accepted) if accepted else query
    done = len(session.exec(query.limit(FULL_BASELINE)).all())
    return max(FULL_BASELINE - done - bool(accepted), 0)


def last_attempt(session: Session, route: str) -> datetime | None:
    """When a worker last began an audit of the route, or failed to, under its present schedule.

    An audit from the command line does not count: it may cover one suite or one country.
    """
    query = select(func.max(Run.started_at))
    query = query.where(
        Run.route == route, Run.kind == RunKind.AUDIT, Run.trigger != Trigger.MANUAL
    )
    if watch := session.get(Watch, route):
        query = query.where(Run.started_at >= watch.schedule_since)
    times = (session.exec(query).one(), watch.failed_at if watch else None)
    return max(filter(None, times), default=None)


def watch_of(session: Session, route: str) -> Watch:
    """For a transaction that is exclusive on the route; changes to it are stored."""
    watch = session.get(Watch, route) or Watch(route=route, schedule_since=now())
    session.add(watch)
    return watch
