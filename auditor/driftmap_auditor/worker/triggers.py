"""Whether a route needs an audit now, and why.

The check reads only the store, so it is safe to repeat, from two workers or after a crash: once
the run exists, its trigger no longer applies.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Final, Literal

from sqlmodel import Session, col, func, select

from driftmap_auditor import alerts
from driftmap_auditor.model.runs import RunKind, RunState, Trigger
from driftmap_auditor.store import runs
from driftmap_auditor.worker.config import Config
from driftmap_auditor.worker.requests import pending_request
from driftmap_auditor.worker.timetable import next_audit, next_baseline_audit
from driftmap_core.store import Store, traffic
from driftmap_core.store.tables.runs import Result, Run
from driftmap_core.store.tables.workers import Watch

AuditReason = Trigger | Literal["resume"]
"""The trigger of a new run, or `RESUME` to continue the latest."""
RESUME: Final = "resume"
CHANGES = (Trigger.POLICY, Trigger.MODEL, Trigger.SENTINEL)
MANUAL_RUN_TIMEOUT = timedelta(seconds=15)  # without progress, before a manual run is resumed
FAILURE_BACKOFF = timedelta(hours=1)
RETRIES = (timedelta(minutes=15), timedelta(hours=1), timedelta(hours=4))  # of a stopped run
MAX_RETRY_AGE = timedelta(days=1)  # after it, the bot may have changed between old and new answers
KNOWN_MODEL_PERIOD = timedelta(days=14)  # a model seen in traffic within this time is not new


@dataclass(frozen=True, kw_only=True)
class RouteCheck:
    """Decides whether one route needs an audit at one moment."""

    store: Store
    config: Config
    route: str
    at: datetime
    slots_until: datetime
    """Later slots of the schedule are left to a later check."""
    first_audits: bool = False
    awaited: list[datetime] = field(default_factory=list)
    """After `trigger`, the times at which its answer can change with no change in the store."""

    def trigger(self) -> AuditReason | None:
        with self.store.session() as session:
            latest = next(iter(runs.recent_runs(session, self.route)), None)
            watch = session.get(Watch, self.route)
            backing_off = watch is not None and self._is_backing_off(watch)
            if latest and latest.state == RunState.RUNNING:
                if self._is_in_progress(latest):
                    return None
                if not backing_off:
                    return RESUME
            if pending_request(session, self.route, self.at):
                return Trigger.REQUEST
            slot = next_audit(session, self.config.settings, self.route, self.at)
            if slot and slot.due <= self.slots_until:
                return Trigger.SCHEDULE
            self.awaited.extend([slot.due] if slot else [])
            route = self.config.settings.route(self.route)
            if backing_off or not route.given("audit"):
                return None
            if latest is None and self.first_audits:
                return Trigger.FIRST
            if change := self._new_change(session, watch):
                return change
            filling = next_baseline_audit(session, self.route, route.audit)
            if filling and self._has_come(filling):
                return Trigger.BASELINE
            return RESUME if latest and self._is_retry_due(session, latest) else None

    def changes(self, session: Session) -> list[str]:
        """What differs from the last audit. Each entry starts with a word of `CHANGES`."""
        recent = runs.recent_runs(session, self.route, limit=5)
        found = [f"policy during {run.id}" for run in recent[:1] if run.state == RunState.ABANDONED]
        if since := alerts.unaudited_change_since(session, self.route):
            found.append(f"sentinel at {since.isoformat()}")
        if last := next((run for run in recent if run.state != RunState.ABANDONED), None):
            if last.policy != (label := self.config.label(self.route)):
                found.append(f"policy {last.policy} to {label}")
            found += [f"model {name}" for name in self._new_models(session, last)]
        rollout = self.config.rollout(session, self.route)
        if rollout and not rollout.halt and not rollout.run:
            found.append(f"policy candidate {rollout.candidate}")
        return found

    def _new_models(self, session: Session, last: Run) -> list[str]:
        since = last.started_at.replace(minute=0, second=0, microsecond=0)  # traffic is by the hour
        # Not only the last run's model: the one before it may have had traffic in the same hour.
        results = select(Result.model).join(Run, col(Run.id) == Result.run_id)
        results = results.where(
            Run.route == self.route, Run.started_at >= since - KNOWN_MODEL_PERIOD
        )
        audited = set(session.exec(results.where(Run.kind == RunKind.AUDIT)))
        if all(
            seen.model in audited for seen in traffic.models_seen(self.store, self.route, since)
        ):
            return []
        known = traffic.models_seen(self.store, self.route, since - KNOWN_MODEL_PERIOD)
        return [s.model for s in known if s.first_hour >= since and s.model not in audited]

    def _new_change(self, session: Session, watch: Watch | None) -> Trigger | None:
        """A change during the cool-down is returned once the cool-down has ended."""
        hours = self.config.settings.route(self.route).audit.cooldown_hours
        cooldown = timedelta(hours=hours)
        recent = select(func.max(Run.started_at)).where(
            Run.route == self.route,
            Run.started_at > self.at - cooldown,
            col(Run.trigger).in_(CHANGES),
        )
        if (last := session.exec(recent).one()) and not self._has_come(last + cooldown):
            return None
        handled = watch.changes if watch else []
        return next(
            (Trigger(c.split()[0]) for c in self.changes(session) if c not in handled), None
        )

    def _is_backing_off(self, watch: Watch) -> bool:
        """True after a failure, until a config reload, a restart or `FAILURE_BACKOFF`."""
        if watch.failed_at is None or watch.failed_at <= self.config.loaded_at:
            return False
        return not self._has_come(watch.failed_at + FAILURE_BACKOFF)

    def _is_in_progress(self, run: Run) -> bool:
        if run.trigger == Trigger.MANUAL and not self._has_come(
            run.updated_at + MANUAL_RUN_TIMEOUT
        ):
            return True
        self.awaited.append(self.at)  # its holder may die at any time
        with self.store.lock(f"run {run.id}", wait=False) as free:
            return not free

    def _has_come(self, moment: datetime) -> bool:
        if moment > self.at:
            self.awaited.append(moment)
        return moment <= self.at

    def _is_retry_due(self, session: Session, run: Run) -> bool:
        if run.state != RunState.STOPPED or self.at - run.started_at > MAX_RETRY_AGE:
            return False
        waits = RETRIES[runs.next_revision(session, run.id) - 2 :]
        reloaded = run.updated_at < self.config.loaded_at
        due = reloaded or (bool(waits) and self._has_come(run.updated_at + waits[0]))
        return due and not self._is_in_progress(run)
