"""Whether a route needs an audit now, and why.

The answer comes from the store alone, so asking twice, from two workers or after a crash, does no
harm: once the run exists, the reason has gone.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlmodel import Session, col, select

from driftmap_auditor.model.runs import RunState, Trigger
from driftmap_auditor.store import runs
from driftmap_auditor.worker.config import Config
from driftmap_auditor.worker.requests import pending_request
from driftmap_auditor.worker.timetable import next_audit
from driftmap_core.store import Store, traffic
from driftmap_core.store.tables.runs import Result, Run
from driftmap_core.store.tables.workers import Watch

RESUME = "resume"
CHANGES = ("policy", "model")
LEFT_ALONE = timedelta(seconds=15)  # before a run from the command line is taken for interrupted
AFTER_FAILURE = timedelta(hours=1)
RETRIES = (timedelta(minutes=15), timedelta(hours=1), timedelta(hours=4))  # of a stopped run
OLDEST_RETRY = timedelta(days=1)  # past it, old and new answers would not describe one bot
MODEL_MEMORY = timedelta(days=14)  # a name that live traffic showed within this time is not new


@dataclass(frozen=True, kw_only=True)
class RouteCheck:
    """One look at a route."""

    store: Store
    config: Config
    route: str
    at: datetime
    slots_until: datetime
    """Later slots of the schedule are left to DBOS, or to a later look."""
    first_audits: bool = False

    def trigger(self) -> str | None:
        """`RESUME` for the latest run, or the `Run.trigger` of a new one."""
        with self.store.session() as session:
            latest = next(iter(runs.recent_runs(session, self.route)), None)
            watch = session.get(Watch, self.route)
            resting = watch is not None and self._resting(watch)
            if latest and latest.state == RunState.RUNNING:
                if self._in_hand(latest):
                    return None
                if not resting:
                    return RESUME
            if pending_request(session, self.route, self.at):
                return "request"
            slot = next_audit(session, self.config.settings, self.route, self.at)
            if slot and slot.due <= self.slots_until:
                return "schedule"
            if resting or not self.config.settings.route(self.route).given("audit"):
                return None
            if latest is None:
                return "first" if self.first_audits else None
            if change := self._new_change(session, watch):
                return change
            return RESUME if self._worth_retrying(session, latest) else None

    def changes(self, session: Session) -> list[str]:
        """What differs from the last audit. Each entry starts with a word of `CHANGES`."""
        recent = runs.recent_runs(session, self.route, limit=5)
        found = [f"policy during {run.id}" for run in recent[:1] if run.state == RunState.ABANDONED]
        if last := next((run for run in recent if run.state != RunState.ABANDONED), None):
            if last.policy != (label := self.config.label(self.route)):
                found.append(f"policy {last.policy} to {label}")
            found += [f"model {name}" for name in self._new_models(session, last)]
        return found

    def _new_models(self, session: Session, last: Run) -> list[str]:
        results = select(Result.model).where(Result.run_id == last.id)
        audited = set(session.exec(results))
        since = last.started_at.replace(minute=0, second=0, microsecond=0)  # traffic is by the hour
        if all(
            seen.model in audited for seen in traffic.models_seen(self.store, self.route, since)
        ):
            return []
        known = traffic.models_seen(self.store, self.route, since - MODEL_MEMORY)
        return [s.model for s in known if s.first_hour >= since and s.model not in audited]

    def _new_change(self, session: Session, watch: Watch | None) -> str | None:
        """A change during the cool-down is not lost: it is still there afterwards."""
        hours = self.config.settings.route(self.route).audit.cooldown_hours
        recent = select(Run.id).where(Run.route == self.route, col(Run.trigger).in_(CHANGES))
        if session.exec(recent.where(Run.started_at > self.at - timedelta(hours=hours))).first():
            return None
        dealt_with = watch.changes if watch else []
        return next((c.split()[0] for c in self.changes(session) if c not in dealt_with), None)

    def _resting(self, watch: Watch) -> bool:
        """After a failure, until the config changes, the worker restarts or some time passes."""
        since = max(self.config.loaded_at, self.at - AFTER_FAILURE)
        return watch.failed_at is not None and watch.failed_at > since

    def _in_hand(self, run: Run) -> bool:
        if run.trigger == Trigger.MANUAL and self.at - run.updated_at < LEFT_ALONE:
            return True
        with self.store.lock(f"run {run.id}", wait=False) as free:
            return not free

    def _worth_retrying(self, session: Session, run: Run) -> bool:
        if run.state != RunState.STOPPED or self.at - run.started_at > OLDEST_RETRY:
            return False
        waits = RETRIES[runs.next_revision(session, run.id) - 2 :]
        mended = run.updated_at < self.config.loaded_at
        due = mended or (bool(waits) and self.at - run.updated_at > waits[0])
        return due and not self._in_hand(run)
