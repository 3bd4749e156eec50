"""Reloads the config and its policy files when they change.

The files are polled with `stat`. A watcher such as watchfiles misses the swap of a symbolic link
above a file, which is how Kubernetes updates one, and cannot watch a file that does not exist yet.
"""

import asyncio
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from driftmap_core.errors import DriftmapError
from driftmap_core.settings import Settings, load_settings
from driftmap_policies.policy import policy_path
from driftmap_proxy.server.app import Proxy
from driftmap_proxy.server.observers.metrics import Metrics
from driftmap_proxy.server.routing import RoutingTable, RoutingTableBuilder

log = logging.getLogger(__name__)

POLL_SECONDS = 0.4
NEED_RESTART = ("listen", "database")


class FileVersion(NamedTuple):
    inode: int
    size: int
    changed_ns: int


FileVersions = dict[Path, FileVersion | None]
"""None for a file that is missing or out of reach."""


class Reloader:
    def __init__(self, config: Path, builder: RoutingTableBuilder, metrics: Metrics) -> None:
        self._config = config
        self._builder = builder
        self._metrics = metrics
        self._versions: FileVersions = {}

    def load(self) -> RoutingTable:
        """Builds a table. Each file's version is taken first, so an edit meanwhile is noticed."""
        self._versions = _versions([self._config, *self._versions])
        settings = load_settings(self._config)
        config_version = {self._config: self._versions[self._config]}
        self._versions = config_version | _versions(_named_files(settings))
        return self._builder.build(settings)

    def force(self) -> None:
        """Makes the next poll reload, whether or not a file has changed."""
        self._versions[self._config] = FileVersion(0, 0, 0)

    async def watch(self, proxy: Proxy) -> None:
        """Reloads once two polls in a row agree, to skip a file that is still being written."""
        previous = None
        while True:
            await asyncio.sleep(POLL_SECONDS)
            current = _versions(self._versions)
            if current != self._versions and current == previous:
                await self._reload(proxy)
            previous = current

    async def _reload(self, proxy: Proxy) -> None:
        try:
            table = await asyncio.to_thread(self.load)
        except Exception as error:
            unexpected = not isinstance(error, DriftmapError)
            cause = "a fault of unexpected" if unexpected else error
            log.error("The last good config stays in force: %s", cause, exc_info=unexpected)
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


def _named_files(settings: Settings) -> Iterable[Path]:
    for route in settings.routes.values():
        if reference := route.shown("policy"):
            yield policy_path(reference, settings.path.parent)
        if route.rollout:
            yield policy_path(route.rollout.shown("policy"), settings.path.parent)
        if isinstance(ca_file := route.upstream.shown("ca_file"), Path):
            yield ca_file


def _versions(paths: Iterable[Path]) -> FileVersions:
    return {path: _version(path) for path in paths}


def _version(path: Path) -> FileVersion | None:
    try:
        status = path.stat()  # follows symbolic links
    except OSError:
        return None
    return FileVersion(status.st_ino, status.st_size, status.st_ctime_ns)
