"""Learns which rollouts are halted, in a thread, so that no request waits for the database."""

import logging
import threading
import time
from collections.abc import Callable, Collection

from driftmap_core.store import Store
from driftmap_core.store.halts import halts
from driftmap_proxy.server.database import BackgroundStore
from driftmap_proxy.server.sides import Halted

log = logging.getLogger(__name__)

POLL_SECONDS = 3
WAKE_SECONDS = 0.5  # to see whether a reload has added a rollout
FIRST_READ_SECONDS = 10  # how long a start waits for the database


class HaltPoller:
    """Updates `halted` for the `routes` that have a rollout. A failed read changes nothing."""

    def __init__(self, url: str, routes: Callable[[], Collection[str]], halted: Halted) -> None:
        self._routes = routes
        self._halted = halted
        self._database = BackgroundStore(
            url,
            log,
            failed="Rollouts keep their last state",
            recovered="The state of rollouts is being read again.",
        )
        self._polled_at = 0.0
        self._tried = threading.Event()
        self._stopping = threading.Event()
        threading.Thread(target=self._run, name="rollout-halts", daemon=True).start()

    def wait_for_first_read(self) -> None:
        """Called before serving, so that a restart moves no user to the current side."""
        self._tried.wait(FIRST_READ_SECONDS)

    def close(self) -> None:
        self._stopping.set()

    def _run(self) -> None:
        self._poll()
        self._tried.set()
        while not self._stopping.wait(WAKE_SECONDS):
            is_new = self._halted.versions.keys() != set(self._routes())
            if (
                is_new and not self._database.failing
            ) or time.monotonic() - self._polled_at >= POLL_SECONDS:
                self._poll()
        self._database.close()

    def _poll(self) -> None:
        self._polled_at = time.monotonic()
        if routes := self._routes():
            self._database.attempt(lambda store: self._update(_read(store, routes)))
        else:
            self._update({})

    def _update(self, versions: dict[str, frozenset[str]]) -> None:
        for route, halted in versions.items():
            before = self._halted.versions.get(route, frozenset())
            for version in halted ^ before:
                state = "halted" if version in halted else "resumed"
                log.warning("A rollout is %s.", state, extra={"route": route, "version": version})
        self._halted.versions = versions


def _read(store: Store, routes: Collection[str]) -> dict[str, frozenset[str]]:
    with store.session() as session:
        standing = halts(session, routes)
    return {name: frozenset(v for route, v in standing if route == name) for name in routes}
