"""A worker's turn at a route: begin or resume the audit that it needs, if any."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from driftmap_auditor import alerts
from driftmap_auditor.audit import Auditor, BusyError
from driftmap_auditor.planning import AuditPlan, Request, plan_audit
from driftmap_auditor.runner import Endpoint, ProxiedBot
from driftmap_auditor.worker.config import Config
from driftmap_auditor.worker.timetable import watch_of
from driftmap_auditor.worker.triggers import RESUME, Look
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


def take_turn(look: Look, reach: Reach, interrupt: threading.Event) -> None:
    """What goes wrong becomes an alert. What is cut short is found again by the next look."""
    try:
        if trigger := look.trigger():
            _audit(look, trigger, reach, interrupt)
    except KeyboardInterrupt:
        log.info("Paused the audit of %s; its answers so far are kept.", look.route)
    except (BusyError, StoreUnavailableError) as error:
        log.warning("The audit of %s is put off: %s", look.route, error)
    except DriftmapError as error:
        if not interrupt.is_set():
            _fail(look, str(error))
    except Exception:
        log.exception("A fault of ours stopped the audit of %s.", look.route)
        _fail(look, "driftmap met a fault of its own, which the worker's log shows")


def _audit(look: Look, trigger: str, reach: Reach, interrupt: threading.Event) -> None:
    settings = look.config.settings
    with reach(settings, [look.route]) as endpoint:
        auditor = _Auditor(
            settings,
            look.store,
            lambda brief: ProxiedBot(endpoint, brief, interrupt),
            interrupt,
            config=look.config,
        )
        run = (
            auditor.unfinished(look.route) if trigger == RESUME else _begin(auditor, look, trigger)
        )
        log.info("Auditing %s, %s.", look.route, _WHY[trigger], extra={"run": run.id})
        result = auditor.carry_out(run.id)
    log.info("The audit of %s ended: %s.", look.route, result.status, extra={"run": result.run_id})


def _begin(auditor: Auditor, look: Look, trigger: str) -> Run:
    with look.store.session() as session:
        changes = look.changes(session)
    run = auditor.begin(Request(look.route, trigger=trigger))
    with look.store.transaction(exclusive=f"route {look.route}") as session:
        watch_of(session, look.route).changes = changes
    return run


def _fail(look: Look, why: str) -> None:
    log.error("Could not audit %s: %s", look.route, why)
    with look.store.transaction(exclusive=f"route {look.route}") as session:
        watch_of(session, look.route).failed_at = at = now()
        summary = f"The audit could not run: {why.rstrip('.')}."
        alerts.could_not_audit(session, look.config.settings, look.route, summary, at)
