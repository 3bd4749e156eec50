"""Which workers are alive."""

import time
from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlmodel import Session, col, select

from driftmap_core.clock import now
from driftmap_core.store import Store
from driftmap_core.store.tables.workers import Heartbeat

BEAT_SECONDS = 2
SILENCE_SECONDS = 12  # after which a worker counts as dead


def live_workers(session: Session) -> list[str]:
    """Their ids; empty if no worker is running."""
    query = select(Heartbeat.worker).where(Heartbeat.expires_at > _shared_now(session))
    return list(session.exec(query))


def _shared_now(session: Session) -> datetime:
    """Machines' clocks can differ by more than the silence that we allow."""
    if session.get_bind().dialect.name == "sqlite":
        return now()
    return session.exec(select(sa.func.now())).one()


class Pulse:
    """One worker's own heartbeat."""

    def __init__(self, store: Store, worker: str) -> None:
        self._store = store
        self._worker = worker
        self._last = time.monotonic()
        self._doubt_until = 0.0

    @property
    def fresh(self) -> bool:
        return time.monotonic() - self._last < SILENCE_SECONDS / 2

    @property
    def steady(self) -> bool:
        """False in and just after an outage, which silences the living as well as the dead."""
        return self.fresh and time.monotonic() >= self._doubt_until

    def beat(self) -> None:
        with self._store.transaction(exclusive="heartbeats") as session:
            at = _shared_now(session)
            session.exec(sa.delete(Heartbeat).where(col(Heartbeat.expires_at) < at))
            expiry = at + timedelta(seconds=SILENCE_SECONDS)
            session.merge(Heartbeat(worker=self._worker, expires_at=expiry))
        if not self.fresh:
            self._doubt_until = time.monotonic() + SILENCE_SECONDS
        self._last = time.monotonic()

    def leave(self) -> None:
        with self._store.transaction(exclusive="heartbeats") as session:
            session.exec(sa.delete(Heartbeat).where(col(Heartbeat.worker) == self._worker))

    def is_dead(self, other: str) -> bool:
        if self._store.is_sqlite:  # one machine, where a lock on a file tells at once
            with self._store.lock(f"worker {other}", wait=False) as free:
                return free
        with self._store.session() as session:
            return other != self._worker and other not in live_workers(session)
