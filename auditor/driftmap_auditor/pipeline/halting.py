"""Halts and resumes a rollout. Each is a signed decision, which proxies read."""

from datetime import datetime, timedelta

from sqlmodel import Session

from driftmap_auditor.alerts.changes import ChangeContext
from driftmap_auditor.alerts.decisions import change_context, record_decision
from driftmap_auditor.alerts.rollout import resolve_rollout
from driftmap_auditor.store.rollouts import RolloutStatus, rollout_status, version_of
from driftmap_core.clock import now
from driftmap_core.errors import ConfigError
from driftmap_core.settings import Settings
from driftmap_core.store import serialise
from driftmap_core.store.halts import last_decisions
from driftmap_core.store.tables.decisions import Decision, DecisionKind

AUTOMATIC = "driftmap"
"""Who is recorded as having made a decision that no person made."""


def halt(
    session: Session,
    settings: Settings,
    route: str,
    *,
    by: str,
    reason: str,
    at: datetime | None = None,
) -> Decision:
    """Takes all users off the route's candidate. Raises `ConfigError`."""
    status = _locked_status(session, settings, route)
    if status.halt:
        raise ConfigError(f"the rollout on `{route}` is already halted")
    context = ChangeContext(at or now(), reason)
    return decide(session, settings, route, DecisionKind.HALT, status.candidate, by, context)


def resume(
    session: Session,
    settings: Settings,
    route: str,
    *,
    by: str,
    reason: str,
    at: datetime | None = None,
) -> Decision:
    """Ends a halt, and resolves its alert. Raises `ConfigError`."""
    status = _locked_status(session, settings, route)
    if not status.halt:
        raise ConfigError(f"the rollout on `{route}` is not halted")
    context = ChangeContext(at or now(), reason)
    decision = decide(session, settings, route, DecisionKind.RESUME, status.candidate, by, context)
    resolve_rollout(session, settings, route, change_context(decision, "Resumed"))
    return decision


def decide(
    session: Session,
    settings: Settings,
    route: str,
    kind: DecisionKind,
    candidate: str,
    by: str,
    context: ChangeContext,
) -> Decision:
    """The latest decision counts, so it is dated after the last, whatever this machine's clock."""
    version, at = version_of(candidate), context.at
    if last := last_decisions(session, [route]).get((route, version)):
        at = max(at, last.decided_at + timedelta(milliseconds=1))
    details = {"candidate": candidate, "run": context.run_id}
    return record_decision(
        session, settings, route, kind, version, by, context.reason, at, details=details
    )


def _locked_status(session: Session, settings: Settings, route: str) -> RolloutStatus:
    serialise(session, f"route {route}")
    if (status := rollout_status(session, settings, route)) is None:
        raise no_rollout(route)
    return status


def no_rollout(route: str) -> ConfigError:
    return ConfigError(
        f"`{route}` has no rollout; start one with `rollout: {{policy: FILE, percent: 5}}`"
    )
