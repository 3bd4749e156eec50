"""The state of each route. What is stale, inconclusive or unmeasured is never called healthy."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from sqlmodel import Session

from driftmap_auditor import alerts
from driftmap_auditor.model.runs import RunState
from driftmap_auditor.model.words import counted
from driftmap_auditor.present import comparing
from driftmap_auditor.present.views import audits
from driftmap_auditor.present.views.audits import STALE_AFTER, RunSummary
from driftmap_auditor.present.views.sentinel import SentinelView, sentinel_view
from driftmap_auditor.present.views.spending import spending_sentence
from driftmap_auditor.present.views.words import relative
from driftmap_auditor.store import runs
from driftmap_auditor.store.coverage import Coverage, coverage
from driftmap_auditor.suites import suite_title
from driftmap_auditor.worker.heartbeats import live_workers
from driftmap_auditor.worker.timetable import NextAudit, next_audit
from driftmap_core.schedules import Schedule
from driftmap_core.settings import Settings
from driftmap_core.store import Store
from driftmap_core.store.tables.alerts import Alert, AlertState

RECENT_AUDITS = 45
KINDS = {"drift": "Drift", "breach": "Limit breached", "inconclusive": "Inconclusive"}

Tone = Literal["bad", "warn", "busy", "plain", "good"]
_URGENCY: tuple[Tone, ...] = ("bad", "warn", "busy", "plain", "good")


class State(NamedTuple):
    name: str
    tone: Tone
    why: str = ""


@dataclass(frozen=True)
class RouteView:
    name: str
    state: State
    alerts: Sequence[Alert]
    recent: list[RunSummary]
    """The newest first."""
    done: int
    """Probes asked, if the newest audit is running."""
    headlines: dict[str, str]
    """By suite, from the last audit that finished it."""
    next: NextAudit | None
    coverage: Coverage
    sentinel: SentinelView | None
    spending: str | None


def route_views(
    store: Store, session: Session, settings: Settings, now: datetime, *, simulated: bool = False
) -> list[RouteView]:
    """The most urgent first. Nothing audits a `simulated` route, so no audit of it is late."""
    views = []
    for route in audits.route_names(session, settings):
        recent = audits.list_runs(session, route, limit=RECENT_AUDITS)
        unresolved = by_priority(alerts.list_alerts(session, route))
        side = comparing.route_side(session, route)
        due = next_audit(session, settings, route, now) if route in settings.routes else None
        due = None if simulated and due and due.due < now else due
        running = bool(recent) and recent[0].state == RunState.RUNNING
        watched = route in settings.routes and not simulated
        schedule = settings.routes[route].audit.sentinel_slots if watched else None
        sentinel = sentinel_view(session, route, schedule, now, limit=1)
        state = _state(settings, route, unresolved, recent, side, due, now)
        if sentinel and sentinel.late and state.tone in ("good", "plain"):
            when = relative(sentinel.checks[0].at, now)
            state = State("Overdue", "warn", f"The sentinel last checked {when}.")
        views.append(
            RouteView(
                route,
                state,
                unresolved,
                recent,
                runs.count_probes(session, recent[0].id) if running else 0,
                {
                    suite: result.suites[suite].headline
                    for suite, (_, result) in (side.results if side else {}).items()
                },
                due,
                coverage(store, route, now),
                sentinel,
                spending_sentence(session, settings, route, now),
            )
        )
    retired = {view.name for view in views} - settings.routes.keys()
    return sorted(views, key=lambda v: (v.name in retired, _URGENCY.index(v.state.tone)))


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


def _state(
    settings: Settings,
    route: str,
    unresolved: Sequence[Alert],
    recent: Sequence[RunSummary],
    side: comparing.Side | None,
    due: NextAudit | None,
    now: datetime,
) -> State:
    if route not in settings.routes:
        return State("Retired", "plain", "It is no longer in the config. Its record is kept.")
    if unresolved:
        return alert_state(unresolved[0])
    if due and due.overdue:
        return State("Overdue", "warn", f"An audit fell due {relative(due.due, now)}.")
    ended = next((each for each in recent if each.state != RunState.RUNNING), None)
    if ended and (ended.status == "inconclusive" or ended.state != RunState.FINISHED):
        return State("Inconclusive", "warn", "The last audit could not measure.")
    if recent and recent[0].outcome(now) == "interrupted":
        return State("Interrupted", "warn")
    if side is None:
        return State("First audit running", "busy") if recent else State("Not audited", "plain")
    return _state_from_results(settings, route, side, now)


def _state_from_results(
    settings: Settings, route: str, side: comparing.Side, now: datetime
) -> State:
    options = settings.routes[route].audit
    for suite in options.suite_names:
        if suite not in side.results:
            return State("Partly audited", "warn", f"{suite_title(suite)} has no recent result.")
        run, result = side.results[suite]
        if _is_stale(run.started_at, options.audit_slots, now):
            when = relative(run.started_at, now)
            return State("Stale", "warn", f"{suite_title(suite)} was last measured {when}.")
    for suite, (_, result) in side.results.items():
        if result.suites[suite].problem:
            return State("Partly measured", "plain", f"{suite_title(suite)} gave no measurement.")
    run, result = side.latest
    if result.status != "ok":
        return State(
            "New baseline", "plain", "A reviewer accepted the last audit as the new normal."
        )
    if run.profile == "starter":
        why = "The `starter` profile is too small to show drift: monitor with `profile: standard`."
        return State("First look", "plain", why)
    if not result.compared:
        return State("First look", "plain", "Drift can show from the second audit on.")
    return State("No drift", "good")


def _is_stale(last: datetime, schedule: Schedule | None, now: datetime) -> bool:
    """A monthly audit is not stale until a second one has fallen due."""
    old = now - last > STALE_AFTER
    return old and (schedule is None or now > schedule.slot_after(schedule.slot_after(last)))


def headline(views: Sequence[RouteView], settings: Settings) -> str:
    current = [view for view in views if view.name in settings.routes]
    total = len(current)

    def some(*tones: Tone) -> tuple[str, bool]:
        names = [view.name for view in current if view.state.tone in tones]
        many = f"{len(names)} of {counted(total, 'route')}" if names else ""
        return (f"The route {names[0]}", True) if len(names) == 1 else (many, False)

    if (who := some("bad", "warn"))[0]:
        return f"{who[0]} {'needs' if who[1] else 'need'} attention."
    if some("busy")[0]:
        return "A first audit is running. The pages fill as its answers arrive."
    if not any(view.recent for view in current):
        return "Nothing has been audited yet."
    if (who := some("plain"))[0]:
        return f"No alert is open. {who[0]} cannot yet be judged for drift."
    return "No route has drifted or breached a limit."


def lacks_worker(session: Session, settings: Settings) -> bool:
    scheduled = any(r.audit.schedule or r.audit.sentinel.schedule for r in settings.routes.values())
    return scheduled and not live_workers(session)
