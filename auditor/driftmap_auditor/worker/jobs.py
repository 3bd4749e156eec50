"""The job that a worker runs for a route: starts or resumes its audit, if one is due."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from driftmap_auditor import alerts
from driftmap_auditor.ask import Endpoint, ProxiedBot
from driftmap_auditor.model.runs import Trigger
from driftmap_auditor.pipeline.audit import Auditor, BusyError
from driftmap_auditor.plan.audits import Request
from driftmap_auditor.worker.config import Config
from driftmap_auditor.worker.requests import pending_request
from driftmap_auditor.worker.timetable import watch_of
from driftmap_auditor.worker.triggers import RESUME, AuditReason, RouteCheck
from driftmap_core.clock import now
from driftmap_core.errors import DriftmapError
from driftmap_core.settings import Settings
from driftmap_core.store import StoreUnavailableError
from driftmap_core.store.tables.runs import Run
from driftmap_policies import Policy

OpenEndpoint = Callable[[Settings, Sequence[str]], AbstractContextManager[Endpoint]]
"""Gives a proxy that serves these routes, for the length of one audit."""

_TRIGGER_PHRASES: dict[AuditReason, str] = {
    RESUME: "carrying on where it stopped",
    Trigger.REQUEST: "on request",
    Trigger.SCHEDULE: "on schedule",
    Trigger.FIRST: "for the first time",
    Trigger.POLICY: "since its policy changed",
    Trigger.MODEL: "since its upstream reports a new model",
    Trigger.SENTINEL: "since the sentinel found a change",
    Trigger.BASELINE: "to fill its baseline",
}

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class _WorkerAuditor(Auditor):
    """Plans with the last good policy, which is the one that a running proxy keeps too."""

    config: Config

    def policy(self, route: str) -> Policy | None:
        return self.config.policies[route]

    def candidate(self, route: str) -> Policy | None:
        return self.config.candidates.get(route)


def audit_if_due(
    route_check: RouteCheck, open_endpoint: OpenEndpoint, interrupt: threading.Event
) -> None:
    """A failure raises an alert. An interrupted audit is resumed at the next check."""
    try:
        if trigger := route_check.trigger():
            _audit(route_check, trigger, open_endpoint, interrupt)
    except KeyboardInterrupt:
        log.info("Paused the audit of %s; its answers so far are kept.", route_check.route)
    except (BusyError, StoreUnavailableError) as error:
        log.warning("The audit of %s is put off: %s", route_check.route, error)
    except DriftmapError as error:
        if not interrupt.is_set():
            _report_failure(route_check, str(error))
    except Exception:
        log.exception("A fault of ours stopped the audit of %s.", route_check.route)
        _report_failure(
            route_check, "driftmap met a fault of its own, which the worker's log shows"
        )


def _audit(
    route_check: RouteCheck,
    trigger: AuditReason,
    open_endpoint: OpenEndpoint,
    interrupt: threading.Event,
) -> None:
    settings = route_check.config.settings
    with open_endpoint(settings, [route_check.route]) as endpoint:
        auditor = _WorkerAuditor(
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
        log.info(
            "Auditing %s, %s.", route_check.route, _TRIGGER_PHRASES[trigger], extra={"run": run.id}
        )
        result = auditor.carry_out(run.id)
    log.info(
        "The audit of %s ended: %s.", route_check.route, result.status, extra={"run": result.run_id}
    )
    if rollout := result.body.get("rollout"):
        log.info("The rollout on %s: %s", route_check.route, rollout["summary"])


def _begin(auditor: Auditor, route_check: RouteCheck, trigger: Trigger) -> Run:
    with route_check.store.session() as session:
        changes = route_check.changes(session)
        asked = pending_request(session, route_check.route) if trigger == Trigger.REQUEST else None
    run = auditor.begin(Request(route_check.route, trigger=trigger), asked.id if asked else None)
    with route_check.store.transaction(exclusive=f"route {route_check.route}") as session:
        watch_of(session, route_check.route).changes = changes
    return run


def _report_failure(route_check: RouteCheck, why: str) -> None:
    log.error("Could not audit %s: %s", route_check.route, why)
    with route_check.store.transaction(exclusive=f"route {route_check.route}") as session:
        watch_of(session, route_check.route).failed_at = at = now()
        summary = f"The audit could not run: {why.rstrip('.')}."
        alerts.could_not_audit(session, route_check.config.settings, route_check.route, summary, at)
