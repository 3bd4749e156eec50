"""Queues each audit that is due, and raises the alerts that need no audit.

A route is checked when its rows change, or at a time that its last check named. One more route is
checked at each sweep, in turn, for whatever changes unannounced, such as a late row of traffic.
"""

import logging
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import cycle

from driftmap_auditor.alerts.rollout import resolve_replaced_rollout
from driftmap_auditor.worker.changes import ModelChanges, RouteChanges
from driftmap_auditor.worker.config import Config
from driftmap_auditor.worker.heartbeats import HeartbeatWriter
from driftmap_auditor.worker.queue import Queue
from driftmap_auditor.worker.reminders import check_deadlines, resolve_retired
from driftmap_auditor.worker.timetable import schedule_name, watch_of
from driftmap_auditor.worker.triggers import RouteCheck
from driftmap_core.clock import now
from driftmap_core.store import Store

POLLS_A_SWEEP = 5

log = logging.getLogger(__name__)


class AuditScheduler:
    def __init__(
        self,
        store: Store,
        config: Callable[[], Config],
        queue: Queue,
        heartbeat: HeartbeatWriter,
        *,
        first_audits: bool,
    ) -> None:
        self._store = store
        self._config = config
        self._queue = queue
        self._heartbeat = heartbeat
        self._first_audits = first_audits
        self._applied: Config | None = None
        self._changes, self._models = RouteChanges(), ModelChanges()
        self._polls = 0
        self._turns: Iterator[str] = iter(())
        self._check_at: dict[str, datetime] = {}
        self._waiting: set[str] = set()

    def poll(self) -> None:
        if (config := self._config()) is not self._applied:
            self._apply(config)
        if not self._heartbeat.can_detect_failures:
            return
        jobs, at = self._queue.unfinished(), now()
        for other in filter(self._heartbeat.is_dead, jobs.workers - {self._heartbeat.worker}):
            log.info("Taking over from the worker %s, which has gone.", other)
            self._queue.take_over(other)
        for route in self._changed(config) | (self._waiting - jobs.routes):
            if route in config.settings.routes:
                self._check_at[route] = at
        self._waiting = set(jobs.routes)
        for route in [route for route, due in self._check_at.items() if due <= at]:
            self._check(config, route)

    def _apply(self, config: Config) -> None:
        # Only on reload: a worker with an older config would resolve a new route's alerts.
        resolve_retired(self._store, config.settings, now())
        for route, schedule in config.schedules.items():
            with self._store.transaction(exclusive=f"route {route}") as session:
                watch = watch_of(session, route)
                if watch.schedule != (name := schedule_name(schedule)):
                    watch.schedule, watch.schedule_since = name, now()
                versions = [each.version for each in [config.candidates.get(route)] if each]
                resolve_replaced_rollout(session, config.settings, route, versions, now())
        self._check_at = dict.fromkeys(config.settings.routes, now())
        self._turns, self._applied = cycle(config.settings.routes), config

    def _changed(self, config: Config) -> set[str]:
        self._polls += 1
        with self._store.session() as session:
            changed = self._changes.poll(session, config.settings.routes)
            if self._polls % POLLS_A_SWEEP == 0:
                changed |= {next(self._turns), *self._models.poll(session)}
        return changed

    def _check(self, config: Config, route: str) -> None:
        check = RouteCheck(
            store=self._store,
            config=config,
            route=route,
            at=(at := now()),
            slots_until=at,
            first_audits=self._first_audits,
        )
        deadline = check_deadlines(self._store, config.settings, route, at)
        if route not in self._waiting and check.trigger():
            self._queue.add(route, at)
            self._waiting.add(route)
        if times := list(filter(None, [deadline, *check.awaited])):
            self._check_at[route] = min(times)
        else:
            del self._check_at[route]
