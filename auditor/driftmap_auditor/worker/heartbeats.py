"""Which workers are alive."""

import time
from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlmodel import Session, col, select

from driftmap_core.clock import now
from driftmap_core.store import Store
from driftmap_core.store.tables.workers import Heartbeat

HEARTBEAT_SECONDS = 2
EXPIRY_SECONDS = 12  # without a heartbeat, after which a worker counts as dead
FAILURE_SECONDS = 5  # for which a failed write counts; a waiting audit tries again each second


def live_workers(session: Session) -> list[str]:
    """Their ids; empty if no worker is running."""
    query = select(Heartbeat.worker).where(Heartbeat.expires_at > _database_now(session))
    return list(session.exec(query))


def _database_now(session: Session) -> datetime:
    """The database's time: machines' clocks can differ by more than `EXPIRY_SECONDS`."""
    if session.get_bind().dialect.name == "sqlite":
        return now()
    return session.exec(select(sa.func.now())).one()


class HeartbeatWriter:
    """Writes one worker's heartbeat, and checks those of the others."""

    def __init__(self, store: Store, worker: str) -> None:
        self._store = store
        self.worker = worker
        self._last = time.monotonic()
        self._recovering_until = 0.0

    @property
    def fresh(self) -> bool:
        return time.monotonic() - self._last < EXPIRY_SECONDS / 2

    @property
    def store_fault(self) -> str | None:
        """Why the store cannot be written. A full disk may still take a heartbeat, which needs no
        new space, so any write that has just failed counts too."""
        failure = self._store.last_write_failure
        if failure and time.monotonic() - failure.at < FAILURE_SECONDS:
            return failure.cause
        return None if self.fresh else "it is locked, or does not answer"

    @property
    def can_detect_failures(self) -> bool:
        """False during and just after a database outage, when live workers' heartbeats expire."""
        return self.fresh and time.monotonic() >= self._recovering_until

    def beat(self) -> None:
        with self._store.transaction(exclusive="heartbeats") as session:
            at = _database_now(session)
            session.exec(sa.delete(Heartbeat).where(col(Heartbeat.expires_at) < at))
            expiry = at + timedelta(seconds=EXPIRY_SECONDS)
            session.merge(Heartbeat(worker=self.worker, expires_at=expiry))
        if not self.fresh:
            self._recovering_until = time.monotonic() + EXPIRY_SECONDS
        self._last = time.monotonic()

    def deregister(self) -> None:
        with self._store.transaction(exclusive="heartbeats") as session:
            session.exec(sa.delete(Heartbeat).where(col(Heartbeat.worker) == self.worker))

    def is_dead(self, other: str) -> bool:
        if self._store.is_sqlite:  # one machine, so a free file lock shows that it has exited
            with self._store.lock(f"worker {other}", wait=False) as free:
                return free
        with self._store.session() as session:
            return other != self.worker and other not in live_workers(session)
