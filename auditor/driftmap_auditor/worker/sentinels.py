"""Makes each route's sentinel checks on schedule.

They do not go through the audits' queue: a check must not wait for a long audit, and one that is
cut short is not resumed. A lock in the store gives each slot to one worker.
"""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime

from driftmap_auditor.ask import ProxiedBot
from driftmap_auditor.model.runs import RunState, Trigger
from driftmap_auditor.pipeline.sentinel import (
    SentinelChecker,
    failure_summary,
    lock_name,
    record_check,
)
from driftmap_auditor.plan.sentinel import plan_sentinel
from driftmap_auditor.store import runs
from driftmap_auditor.store.sentinel import latest_check
from driftmap_auditor.worker.config import Config
from driftmap_auditor.worker.jobs import OpenEndpoint
from driftmap_core.clock import new_id, now
from driftmap_core.errors import DriftmapError
from driftmap_core.schedules import Schedule
from driftmap_core.store import Store, StoreUnavailableError
from driftmap_core.store.tables.sentinel import CheckStatus, SentinelCheck

MAX_CONCURRENT_CHECKS = 4  # in one worker

log = logging.getLogger(__name__)


class SentinelScheduler:
    def __init__(
        self,
        store: Store,
        config: Callable[[], Config],
        open_endpoint: OpenEndpoint,
        stop: threading.Event,
    ) -> None:
        self._store = store
        self._config = config
        self._open_endpoint = open_endpoint
        self._stop = stop
        self._pool = ThreadPoolExecutor(MAX_CONCURRENT_CHECKS)
        self._jobs: dict[str, Future[None]] = {}
        self._due: dict[tuple[str, Schedule], datetime] = {}  # so that idling reads no store

    def poll(self) -> None:
        config = self._config()
        for route, schedule in config.sentinel_schedules.items():
            if (job := self._jobs.get(route)) and not job.done():
                continue
            if (route, schedule) not in self._due:
                with self._store.session() as session:
                    last = latest_check(session, route)
                since = last.at if last else config.loaded_at
                self._due[route, schedule] = schedule.slot_after(since)
            if (slot := self._due[route, schedule]) <= now():
                self._due[route, schedule] = schedule.slot_after(now())
                self._jobs[route] = self._pool.submit(self._job, route, slot)

    def _job(self, route: str, slot: datetime) -> None:
        config = self._config()
        if self._stop.is_set() or route not in config.settings.routes:
            return
        try:
            with self._store.lock(lock_name(route), wait=False) as taken:
                if taken and self._is_wanted(route, slot):
                    check = self._check(config, route)
                    log.info("The sentinel check of %s ended: %s.", route, check.status)
        except KeyboardInterrupt:
            log.info("Gave up the sentinel check of %s.", route)
        except Exception:
            log.exception("The sentinel check of %s was not stored.", route)

    def _is_wanted(self, route: str, slot: datetime) -> bool:
        """Not if another process has made the slot's check, nor to slow a route's first audit."""
        with self._store.session() as session:
            last = latest_check(session, route)
            audits = runs.recent_runs(session, route)
        first = any(a.trigger == Trigger.FIRST and a.state == RunState.RUNNING for a in audits)
        return not first and (last is None or last.at < slot)

    def _check(self, config: Config, route: str) -> SentinelCheck:
        settings, stop = config.settings, self._stop
        try:
            plan = plan_sentinel(settings, route, lambda *_: config.policies[route])
            with self._open_endpoint(settings, [route]) as endpoint:
                checker = SentinelChecker(
                    settings, self._store, lambda options: ProxiedBot(endpoint, options, stop), stop
                )
                return checker.check(plan)
        except StoreUnavailableError:
            raise
        except DriftmapError as error:
            why = str(error)
        except Exception:
            log.exception("A fault of ours stopped the sentinel check of %s.", route)
            why = "driftmap met a fault of its own, which the worker's log shows"
        if stop.is_set():
            raise KeyboardInterrupt
        status, summary = CheckStatus.INCONCLUSIVE, failure_summary(why)
        check = SentinelCheck(id=new_id(), route=route, at=now(), status=status, summary=summary)
        record_check(self._store, settings, check)
        return check
