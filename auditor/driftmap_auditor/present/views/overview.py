"""The state of each route. What is stale, inconclusive or unmeasured is never called healthy."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session, select

from driftmap_auditor import alerts
from driftmap_auditor.model.runs import RunState, Trigger
from driftmap_auditor.model.verdicts import ROLLOUT
from driftmap_auditor.present.views import audits
from driftmap_auditor.present.views.audits import RunSummary
from driftmap_auditor.present.views.latest import Latest, latest_results
from driftmap_auditor.present.views.sentinel import SentinelView, sentinel_view
from driftmap_auditor.present.views.spending import spending_sentence
from driftmap_auditor.present.views.unmeasured import State, Tone, unmeasured
from driftmap_auditor.store import runs
from driftmap_auditor.store.coverage import Coverage, coverage
from driftmap_auditor.store.rollouts import RolloutStatus, rollout_status
from driftmap_auditor.worker.heartbeats import live_workers
from driftmap_auditor.worker.timetable import next_audit
from driftmap_core.errors import ConfigError
from driftmap_core.settings import Settings
from driftmap_core.store import Store
from driftmap_core.store.tables.alerts import Alert, AlertState
from driftmap_core.store.tables.workers import Watch

RECENT_AUDITS = 45
KINDS = {"drift": "Drift", "breach": "Limit breached", "inconclusive": "Inconclusive"}
RETIRED = State("Retired", "plain", "It is no longer in the config. Its record is kept.")
HALTED = State("Rollout halted", "warn")

_URGENCY: tuple[Tone, ...] = ("bad", "warn", "busy", "plain", "good")


@dataclass(frozen=True)
class RouteView:
    name: str
    state: State
    alerts: Sequence[Alert]
    unmeasured: Sequence[State]
    latest: Latest
    due: datetime | None
    """Of the next scheduled audit. In the past if that is late."""
    halted: RolloutStatus | None
    """Its rollout, if that is halted."""


@dataclass(frozen=True)
class RouteDetail:
    """What takes too long to work out for every route at once."""

    recent: list[RunSummary]
    """The newest first."""
    done: int
    """Probes asked, if the newest audit is running."""
    coverage: Coverage
    spending: str | None
    sentinel: SentinelView | None


def route_views(
    session: Session, settings: Settings, now: datetime, *, simulated: bool = False
) -> list[RouteView]:
    """The most urgent first. Nothing audits a `simulated` route, so no audit of it is late."""
    views, standing = [], defaultdict(list)
    for alert in by_priority(alerts.list_alerts(session)):
        standing[alert.route].append(alert)
    watched = set(session.exec(select(Watch.route)))
    for route in audits.route_names(session, settings):
        options = settings.routes[route].audit if route in settings.routes else None
        latest = latest_results(session, route, options)
        due, overdue = _next_audit(session, settings, route, latest, route in watched, now)
        if simulated and due and due < now:
            due, overdue = None, False
        schedule = options.sentinel_slots if options and not simulated else None
        sentinel = sentinel_view(session, route, schedule, now, limit=1) if schedule else None
        late = due if overdue else None
        gaps = list(unmeasured(options, latest, late, sentinel, now)) if options else []
        halted = _halted(session, settings, route) if options else None
        # No user gets a halted candidate, so its alert is not the state of the route.
        felt = [alert for alert in standing[route] if not (halted and alert.suite == ROLLOUT)]
        state = _state(felt, gaps, latest) if options else RETIRED
        state = HALTED if halted and state.tone != "bad" else state
        views.append(RouteView(route, state, standing[route], gaps, latest, due, halted))
    return sorted(views, key=lambda v: (v.state == RETIRED, _URGENCY.index(v.state.tone)))


def _next_audit(
    session: Session, settings: Settings, route: str, latest: Latest, watched: bool, now: datetime
) -> tuple[datetime | None, bool]:
    """When it is due, and whether it is overdue. A route whose last audit was its schedule's, with
    no slot since, needs no query."""
    if not (schedule := route in settings.routes and settings.routes[route].audit.audit_slots):
        return None, False
    for last in latest.audits[:1]:
        is_scheduled = last.trigger != Trigger.MANUAL or not watched
        if is_scheduled and (slot := schedule.slot_after(last.started_at)) > now:
            return slot, False
    found = next_audit(session, settings, route, now)
    return (found.due, found.overdue) if found else (None, False)


def _halted(session: Session, settings: Settings, route: str) -> RolloutStatus | None:
    with suppress(ConfigError):  # a broken policy file is for `check` and the Rollout page to name
        status = rollout_status(session, settings, route)
        return status if status and status.halt else None
    return None


def route_detail(
    store: Store, session: Session, settings: Settings, route: str, now: datetime
) -> RouteDetail:
    recent = audits.list_runs(session, route, limit=RECENT_AUDITS)
    schedule = settings.routes[route].audit.sentinel_slots if route in settings.routes else None
    running = bool(recent) and recent[0].state == RunState.RUNNING
    return RouteDetail(
        recent,
        runs.count_probes(session, recent[0].id) if running else 0,
        coverage(store, route, now),
        spending_sentence(session, settings, route, now),
        sentinel_view(session, route, schedule, now, limit=1),
    )


def by_priority(unresolved: Sequence[Alert]) -> list[Alert]:
    return sorted(
        unresolved,
        key=lambda alert: (alert.state != AlertState.OPEN, list(KINDS).index(alert.kind)),
    )


def alert_state(alert: Alert) -> State:
    kind = KINDS[alert.kind]
    if alert.state == AlertState.OPEN:
        return State(kind, "warn" if alert.kind == "inconclusive" else "bad")
    return State(
        f"{kind}, {alert.state}", "plain" if alert.state == AlertState.RESOLVED else "warn"
    )


def _state(unresolved: Sequence[Alert], gaps: Sequence[State], latest: Latest) -> State:
    if unresolved:
        return alert_state(unresolved[0])
    if gaps and gaps[0].name != "First look":
        return gaps[0]
    if latest.finished and latest.finished[0].status != "ok":
        why = "A reviewer accepted the last audit as the new normal."
        return State("New baseline", "plain", why)
    return gaps[0] if gaps else State("No drift", "good")


def lacks_worker(session: Session, settings: Settings) -> bool:
    scheduled = any(r.audit.schedule or r.audit.sentinel.schedule for r in settings.routes.values())
    return scheduled and not live_workers(session)
