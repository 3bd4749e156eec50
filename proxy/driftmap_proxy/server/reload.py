"""Following changes to the config and its policy files."""

import asyncio
import logging
from collections.abc import Iterable
from pathlib import Path

from driftmap_core.errors import DriftmapError
from driftmap_core.settings import Settings, load_settings
from driftmap_policies.policy import policy_path
from driftmap_proxy.server.app import Proxy
from driftmap_proxy.server.observers.metrics import Metrics
from driftmap_proxy.server.routing import Table, TableBuilder

log = logging.getLogger(__name__)

POLL_SECONDS = 0.4
NEED_RESTART = ("listen", "database")

Stamps = dict[Path, tuple[int, int, int] | None]


class Reloader:
    def __init__(self, config: Path, builder: TableBuilder, metrics: Metrics) -> None:
        self._config = config
        self._builder = builder
        self._metrics = metrics
        self._stamps: Stamps = {}

    def load(self) -> Table:
        """Each file is stamped before it is read, so an edit meanwhile is not missed."""
        self._stamps = _stamps([self._config, *self._stamps])
        settings = load_settings(self._config)
        self._stamps = {self._config: self._stamps[self._config]} | _stamps(_policies(settings))
        return self._builder.build(settings)

    def force(self) -> None:
        self._stamps[self._config] = (0, 0, 0)

    async def follow(self, proxy: Proxy) -> None:
        """A change counts once it has stood for a poll, so a half-written file is not taken."""
        previous = None
        while True:
            await asyncio.sleep(POLL_SECONDS)
            current = _stamps(self._stamps)
            if current != self._stamps and current == previous:
                await self._reload(proxy)
            previous = current

    async def _reload(self, proxy: Proxy) -> None:
        try:
            table = await asyncio.to_thread(self.load)
        except Exception as error:
            ours = not isinstance(error, DriftmapError)
            cause = "a fault of ours" if ours else error
            log.error("The last good config stays in force: %s", cause, exc_info=ours)
            self._metrics.reloads.labels("failed").inc()
            self._metrics.config_ok.set(0)
            return
        for key in NEED_RESTART:
            if table.settings.shown(key) != proxy.table.settings.shown(key):
                log.warning("The change to `%s` takes effect at the next start.", key)
        proxy.table = table
        table.prepare()
        self._metrics.reloads.labels("ok").inc()
        self._metrics.config_ok.set(1)
        log.info("Reloaded the config.", extra={"routes": list(table.routes)})


def _policies(settings: Settings) -> Iterable[Path]:
    for route in settings.routes.values():
        if reference := route.shown("policy"):
            yield policy_path(reference, settings.path.parent)


def _stamps(paths: Iterable[Path]) -> Stamps:
    return {path: _stamp(path) for path in paths}


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()  # through symbolic links, which is how Kubernetes swaps a file
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns
