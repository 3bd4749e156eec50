"""The database as a background thread of the proxy uses it: a failure is logged, never raised."""

import logging
from collections.abc import Callable

import sqlalchemy as sa

from driftmap_core.errors import DriftmapError
from driftmap_core.store import Store

SQLITE_CACHE_KB = 256
"""The proxy appends rows and reads few, so a larger page cache would only fill with old pages."""


class BackgroundStore:
    """Connects on first use and again after a failure. `failed` and `recovered` are logged once
    for each outage."""

    def __init__(self, url: str, log: logging.Logger, *, failed: str, recovered: str) -> None:
        self._url, self._log = url, log
        self._failed, self._recovered = failed, recovered
        self._store: Store | None = None
        self.failing = False

    def attempt(self, work: Callable[[Store], None]) -> None:
        try:
            self._store = self._store or _open(self._url)
            work(self._store)
        except Exception as error:
            if not self.failing:
                unexpected = not isinstance(error, DriftmapError)
                cause = "an unexpected fault" if unexpected else error
                self._log.error("%s: %s", self._failed, cause, exc_info=unexpected)
            self.failing = True
            self.close()
        else:
            if self.failing:
                self._log.warning("%s", self._recovered)
            self.failing = False

    def close(self) -> None:
        if self._store:
            self._store.close()
        self._store = None


def _open(url: str) -> Store:
    store = Store.open(url)
    if store.is_sqlite:
        limit = f"PRAGMA cache_size = -{SQLITE_CACHE_KB}"
        sa.event.listen(store.engine, "checkout", lambda connection, *_: connection.execute(limit))
    return store
