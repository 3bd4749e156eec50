"""A worker's turn at a route: begin or resume the audit that it needs, if any."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from driftmap_auditor import alerts
from driftmap_auditor.ask import Endpoint, ProxiedBot
from driftmap_auditor.model.runs import Trigger
from driftmap_auditor.pipeline.audit import Auditor, BusyError
from driftmap_auditor.plan.audits import AuditPlan, Request, plan_audit
from driftmap_auditor.worker.config import Config
from driftmap_auditor.worker.timetable import watch_of
from driftmap_auditor.worker.triggers import RESUME, RouteCheck
from driftmap_core.clock import now
from driftmap_core.errors import DriftmapError
from driftmap_core.settings import Settings
from driftmap_core.store import StoreUnavailableError
from driftmap_core.store.tables.runs import Run

Reach = Callable[[Settings, Sequence[str]], AbstractContextManager[Endpoint]]
"""Gives a proxy that serves these routes, for the length of one audit."""

_WHY = {
    RESUME: "carrying on where it stopped",
    "request": "on request",
    "schedule": "on schedule",
    "first": "for the first time",
    "policy": "since its policy changed",
    "model": "since its upstream reports a new model",
}

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class _Auditor(Auditor):
    """Plans with the last good policy, which is the one that a running proxy keeps too."""

    config: Config

    def plan(self, request: Request) -> AuditPlan:
        policy = self.config.policies[request.route]
        return plan_audit(self.settings, self.store, request, lambda *_: policy)


def take_turn(route_check: RouteCheck, reach: Reach, interrupt: threading.Event) -> None:
    """What goes wrong becomes an alert. What is cut short is found again by the next look."""
    try:
        if trigger := route_check.trigger():
            _audit(route_check, trigger, reach, interrupt)
    except KeyboardInterrupt:
        log.info("Paused the audit of %s; its answers so far are kept.", route_check.route)
    except (BusyError, StoreUnavailableError) as error:
        log.warning("The audit of %s is put off: %s", route_check.route, error)
    except DriftmapError as error:
        if not interrupt.is_set():
            _fail(route_check, str(error))
    except Exception:
        log.exception("A fault of ours stopped the audit of %s.", route_check.route)
        _fail(route_check, "driftmap met a fault of its own, which the worker's log shows")


def _audit(route_check: RouteCheck, trigger: str, reach: Reach, interrupt: threading.Event) -> None:
    settings = route_check.config.settings
    with reach(settings, [route_check.route]) as endpoint:
        auditor = _Auditor(
            settings,
            route_check.store,
            lambda run_options: ProxiedBot(endpoint, run_options, interrupt),
            interrupt,
            config=route_check.config,
        )
        run = (
            auditor.unfinished(route_check.route)
            if trigger == RESUME
            else _begin(auditor, route_check, trigger)
        )
        log.info("Auditing %s, %s.", route_check.route, _WHY[trigger], extra={"run": run.id})
        result = auditor.carry_out(run.id)
    log.info(
        "The audit of %s ended: %s.", route_check.route, result.status, extra={"run": result.run_id}
    )


def _begin(auditor: Auditor, route_check: RouteCheck, trigger: str) -> Run:
    with route_check.store.session() as session:
        changes = route_check.changes(session)
    run = auditor.begin(Request(route_check.route, trigger=Trigger(trigger)))
    with route_check.store.transaction(exclusive=f"route {route_check.route}") as session:
        watch_of(session, route_check.route).changes = changes
    return run


def _fail(route_check: RouteCheck, why: str) -> None:
    log.error("Could not audit %s: %s", route_check.route, why)
    with route_check.store.transaction(exclusive=f"route {route_check.route}") as session:
        watch_of(session, route_check.route).failed_at = at = now()
        summary = f"The audit could not run: {why.rstrip('.')}."
        alerts.could_not_audit(session, route_check.config.settings, route_check.route, summary, at)
