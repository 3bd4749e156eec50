"""The worker: periodic tasks, each on its own thread so that a slow one delays no other."""

import logging
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from datetime import datetime
from functools import partial

import sqlalchemy as sa

from driftmap_auditor import alerts
from driftmap_auditor.evidence.retention import expire_replies
from driftmap_auditor.worker import monitoring
from driftmap_auditor.worker.api import management_api
from driftmap_auditor.worker.audits import AuditScheduler
from driftmap_auditor.worker.config import Config, ConfigReloader
from driftmap_auditor.worker.exposition import Exposition
from driftmap_auditor.worker.heartbeats import HEARTBEAT_SECONDS, HeartbeatWriter
from driftmap_auditor.worker.jobs import OpenEndpoint, audit_if_due
from driftmap_auditor.worker.outages import OutageAlerter
from driftmap_auditor.worker.queue import Queue
from driftmap_auditor.worker.reminders import resolve_retired
from driftmap_auditor.worker.sentinels import SentinelScheduler
from driftmap_auditor.worker.triggers import RouteCheck
from driftmap_core.clock import new_id, now
from driftmap_core.errors import DriftmapError
from driftmap_core.sockets import bind
from driftmap_core.store import Store

POLL_SECONDS = 1
REFRESH_SECONDS = 10
STALL_CHECK_SECONDS = 30
CLEANUP_SECONDS = 3600
STOP_SECONDS = 6

log = logging.getLogger(__name__)


class Worker:
    def __init__(
        self,
        config: ConfigReloader,
        open_endpoint: OpenEndpoint,
        stop: threading.Event,
        *,
        first_audits: bool,
    ) -> None:
        settings = config.current.settings
        self._listener = bind(settings.worker.listen) if settings.worker.listen else None
        self._config = config
        self._open_endpoint = open_endpoint
        self._stop = stop
        self._first_audits = first_audits
        self._id = f"{socket.gethostname()}-{new_id()[-12:]}"
        self._store = Store.open(settings.database)
        self._heartbeat = HeartbeatWriter(self._store, self._id)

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
            wait([background.submit(self._shut_down, starting)], STOP_SECONDS)

    def _start(self) -> Queue:
        self._heartbeat.beat()
        self._every(HEARTBEAT_SECONDS, self._heartbeat.beat)
        outages = OutageAlerter(
            lambda: self._config.current.settings, lambda: self._heartbeat.store_fault
        )
        self._every(POLL_SECONDS, outages.poll)
        if self._listener:
            self._serve(self._listener)
        for channel in self._config.current.settings.alerts:
            if missing := channel.missing():
                log.warning("This worker cannot send to one alert channel: %s", missing)
        queue = Queue(self._store, self._id, self._audit_if_due)
        self._every(POLL_SECONDS, self._config.poll)
        audits = AuditScheduler(
            self._store, self._current, queue, self._heartbeat, first_audits=self._first_audits
        )
        self._every(POLL_SECONDS, audits.poll)
        sentinels = SentinelScheduler(self._store, self._current, self._open_endpoint, self._stop)
        self._every(POLL_SECONDS, sentinels.poll)
        self._every(POLL_SECONDS, self._deliver)
        self._every(STALL_CHECK_SECONDS, queue.cancel_stalled)
        self._every(CLEANUP_SECONDS, partial(self._clean_up, queue))
        return queue

    def _serve(self, listener: socket.socket) -> None:
        metrics = Exposition(self._store, self._config, self._is_writable)
        api = management_api(self._store, self._current, self._is_writable)
        monitoring.serve(listener, monitoring.monitoring_app(metrics.text, self._is_writable, api))
        self._every(REFRESH_SECONDS, metrics.refresh)

    def _current(self) -> Config:
        return self._config.current

    def _is_writable(self) -> bool:
        return self._heartbeat.store_fault is None

    def _shut_down(self, started: Future[Queue]) -> None:
        """Waits for running audits to store their answers, then removes the heartbeat."""
        while self._id in started.result().unfinished().workers:
            time.sleep(0.05)
        self._heartbeat.deregister()

    def _every(self, seconds: float, task: Callable[[], None]) -> None:
        def repeat() -> None:
            last_error = None
            while not self._stop.is_set():
                last_error = _attempt(task, last_error)
                self._stop.wait(seconds)

        threading.Thread(target=repeat, daemon=True).start()

    def _route_check(self, route: str, slots_until: datetime) -> RouteCheck:
        return RouteCheck(
            store=self._store,
            config=self._config.current,
            route=route,
            at=(at := now()),
            slots_until=min(slots_until, at),
            first_audits=self._first_audits,
        )

    def _audit_if_due(self, route: str, slot: datetime) -> None:
        if not self._stop.is_set() and route in self._config.current.settings.routes:
            audit_if_due(self._route_check(route, slot), self._open_endpoint, self._stop)
            if route not in (settings := self._config.current.settings).routes:
                resolve_retired(self._store, settings, now())

    def _deliver(self) -> None:
        if self._is_writable():  # or a message would be sent again and again, unrecorded
            alerts.deliver(self._store, self._config.current.settings, quiet=True)

    def _clean_up(self, queue: Queue) -> None:
        expire_replies(self._store, self._config.current.settings)
        queue.prune()


def _attempt(task: Callable[[], None], last_error: type | None) -> type | None:
    """Runs a task and returns the type of its error, if any. A repeated error is logged once."""
    try:
        task()
    except Exception as error:
        if type(error) is last_error:
            return last_error
        if isinstance(error, DriftmapError):
            log.warning("Will try again: %s", error)
        elif isinstance(error, sa.exc.OperationalError):  # from DBOS
            log.warning("Will try again: the queue's database is unavailable")
        else:
            log.exception("A fault of ours; will try again.")
        return type(error)
    return None
