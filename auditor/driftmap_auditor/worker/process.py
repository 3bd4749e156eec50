"""The worker: a few chores, each on its own thread so that a slow one holds up no other."""

import logging
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from datetime import datetime, timedelta
from functools import partial

import sqlalchemy as sa

from driftmap_auditor import alerts
from driftmap_auditor.evidence.retention import expire_replies
from driftmap_auditor.worker import monitoring
from driftmap_auditor.worker.config import Config, FollowedConfig
from driftmap_auditor.worker.gauges import Gauges
from driftmap_auditor.worker.heartbeats import BEAT_SECONDS, Pulse
from driftmap_auditor.worker.jobs import Reach, take_turn
from driftmap_auditor.worker.queue import Queue
from driftmap_auditor.worker.reminders import remind, resolve_retired
from driftmap_auditor.worker.timetable import watch_of
from driftmap_auditor.worker.triggers import RouteCheck
from driftmap_core.clock import new_id, now
from driftmap_core.errors import DriftmapError
from driftmap_core.sockets import bind
from driftmap_core.store import Store

LOOK_SECONDS = 1
STRANDED_SECONDS = 30
TIDY_SECONDS = 3600
STOP_SECONDS = 6
CATCH_UP = timedelta(seconds=20)  # a slot that DBOS has not fired by then, it never will

log = logging.getLogger(__name__)


class Worker:
    def __init__(
        self, config: FollowedConfig, reach: Reach, stop: threading.Event, *, first_audits: bool
    ) -> None:
        settings = config.current.settings
        self._listener = bind(settings.worker.listen) if settings.worker.listen else None
        self._config = config
        self._reach = reach
        self._stop = stop
        self._first_audits = first_audits
        self._id = f"{socket.gethostname()}-{new_id()[-12:]}"
        self._store = Store.open(settings.database)
        self._pulse = Pulse(self._store, self._id)
        self._scheduled: Config | None = None

    def run(self) -> None:
        """Until `stop` is set. Threads stuck on a database or a bot may outlive the call."""
        with self._store.lock(f"worker {self._id}"):
            background = ThreadPoolExecutor(1)
            starting = background.submit(self._start)
            # Not `wait`: a signal handler on this thread sets the event, and would need its lock.
            while not self._stop.is_set():
                time.sleep(0.1)
                if starting.done():
                    starting.result()
            wait([background.submit(self._end, starting)], STOP_SECONDS)

    def _start(self) -> Queue:
        self._pulse.beat()
        self._every(BEAT_SECONDS, self._pulse.beat)
        if self._listener:
            gauges = Gauges(self._store, self._config)
            monitoring.serve(self._listener, gauges, ready=lambda: self._pulse.fresh)
        for channel in self._config.current.settings.alerts:
            if missing := channel.missing():
                log.warning("This worker cannot send to one alert channel: %s", missing)
        queue = Queue(self._store, self._id, self._take_turn)
        self._every(LOOK_SECONDS, self._config.poll)
        self._every(LOOK_SECONDS, partial(self._look_around, queue))
        self._every(LOOK_SECONDS, self._deliver)
        self._every(STRANDED_SECONDS, queue.drop_stranded)
        self._every(TIDY_SECONDS, partial(self._tidy, queue))
        return queue

    def _end(self, started: Future[Queue]) -> None:
        """Lets the audits under way store their answers."""
        while self._id in started.result().busy_workers():
            time.sleep(0.05)
        self._pulse.leave()

    def _every(self, seconds: float, chore: Callable[[], None]) -> None:
        def repeat() -> None:
            last_fault = None
            while not self._stop.is_set():
                last_fault = _attempt(chore, last_fault)
                self._stop.wait(seconds)

        threading.Thread(target=repeat, daemon=True).start()

    def _look(self, route: str, slots_until: datetime) -> RouteCheck:
        return RouteCheck(
            store=self._store,
            config=self._config.current,
            route=route,
            at=(at := now()),
            slots_until=min(slots_until, at),
            first_audits=self._first_audits,
        )

    def _take_turn(self, route: str, slot: datetime) -> None:
        if not self._stop.is_set() and route in self._config.current.settings.routes:
            take_turn(self._look(route, slot), self._reach, self._stop)
            if route not in (settings := self._config.current.settings).routes:
                resolve_retired(self._store, settings, now())

    def _look_around(self, queue: Queue) -> None:
        config = self._config.current
        if config is not self._scheduled:
            # Only now: a worker whose config is behind would resolve a new route's alerts.
            resolve_retired(self._store, config.settings, now())
            self._set_schedules(queue, config)
        if not self._pulse.steady:
            return
        for other in filter(self._pulse.is_dead, queue.busy_workers() - {self._id}):
            log.info("Taking over from the worker %s, which has gone.", other)
            queue.take_over(other)
        waiting, late = queue.waiting_routes(), now() - CATCH_UP
        for route in config.settings.routes:
            remind(self._store, config.settings, route, now())
            if route not in waiting and self._look(route, late).trigger():
                queue.add(route, late)

    def _set_schedules(self, queue: Queue, config: Config) -> None:
        for route, schedule in config.schedules.items():
            with self._store.transaction(exclusive=f"route {route}") as session:
                watch = watch_of(session, route)
                if watch.schedule != schedule:
                    watch.schedule, watch.schedule_since = schedule, now()
        queue.set_schedules(config.schedules)
        self._scheduled = config

    def _deliver(self) -> None:
        alerts.deliver(self._store, self._config.current.settings, quiet=True)

    def _tidy(self, queue: Queue) -> None:
        expire_replies(self._store, self._config.current.settings)
        queue.prune()


def _attempt(chore: Callable[[], None], last_fault: type | None) -> type | None:
    """A chore is tried again whatever stops it, and a fault that lasts is logged once."""
    try:
        chore()
    except Exception as error:
        if type(error) is last_fault:
            return last_fault
        if isinstance(error, DriftmapError):
            log.warning("Will try again: %s", error)
        elif isinstance(error, sa.exc.OperationalError):  # from DBOS
            log.warning("Will try again: the queue's database is unavailable")
        else:
            log.exception("A fault of ours; will try again.")
        return type(error)
    return None
