"""Reloads the config and its policy files when they change."""

import asyncio
import logging
import math
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from driftmap_core.errors import ConfigError, DriftmapError
from driftmap_core.file_versions import FileVersions, file_versions
from driftmap_core.settings import Settings, load_settings
from driftmap_core.truncation import SETTLE_SECONDS, Truncation, content_of, truncation
from driftmap_policies.policy import policy_files
from driftmap_proxy.server.app import Proxy
from driftmap_proxy.server.observers.metrics import Metrics
from driftmap_proxy.server.routing import RoutingTable, RoutingTableBuilder

log = logging.getLogger(__name__)

POLL_SECONDS = 0.4
NEED_RESTART = ("listen", "database")
_CONFIRM = "If the file is complete, send SIGHUP, or end it with the line `...`."


class _Loaded(NamedTuple):
    table: RoutingTable
    contents: dict[Path, bytes]
    """Of the config and its policies."""


class Reloader:
    """`shared` is the folder that the workers of one proxy have in common."""

    def __init__(
        self, config: Path, builder: RoutingTableBuilder, metrics: Metrics, shared: Path | None
    ) -> None:
        self._config = config
        self._builder = builder
        self._metrics = metrics
        self._versions: FileVersions = {}
        self._contents: dict[Path, bytes] = {}  # of the files in force
        self._inodes: dict[Path, int] = {}  # of the files in force, or of broken ones since
        self._descriptors: dict[Path, int] = {}  # of the same files
        self._forced = False
        self._retry_at: float | None = None
        self._had_keys = False
        self._had_keys_file = shared and shared / "had-keys"  # for a worker that replaces another

    def load(self) -> RoutingTable:
        """The table to start with. Raises `ConfigError`."""
        loaded = self._read()
        self._require_keys(loaded.table.settings)
        self._accept(loaded)
        return loaded.table

    def force(self) -> None:
        """Makes the next poll reload, and take the files as complete."""
        self._forced = True

    async def watch(self, proxy: Proxy) -> None:
        """Reloads once two polls in a row agree, to skip a file that is still being written."""
        previous = None
        while True:
            await asyncio.sleep(POLL_SECONDS)
            current = file_versions(self._versions)
            changed = current != self._versions
            settled = not changed and (self._retry_at or math.inf) <= time.monotonic()
            if current == previous and (changed or settled or self._forced):
                await self._reload(proxy, settled=settled)
            previous = current

    def _read(self) -> _Loaded:
        """Each file's version is taken first, so that an edit meanwhile is noticed."""
        self._versions = file_versions([self._config, *self._versions])
        contents = {self._config: content_of(self._config)}
        settings = load_settings(self._config)
        config_version = {self._config: self._versions[self._config]}
        self._versions = config_version | file_versions(_named_files(settings))
        contents |= {path: content_of(path) for path in self._versions if path != self._config}
        return _Loaded(self._builder.build(settings), contents)

    def _accept(self, loaded: _Loaded) -> None:
        self._contents = loaded.contents
        self._note_inodes()
        self._had_keys = bool(loaded.table.settings.keys)
        if self._had_keys_file and self._had_keys:
            self._had_keys_file.touch()
        elif self._had_keys_file:
            self._had_keys_file.unlink(missing_ok=True)

    def _note_inodes(self) -> None:
        """Keeps each file open, or its inode could be given to one that is renamed into place."""
        self._inodes |= {path: version.inode for path, version in self._versions.items() if version}
        for path in self._versions:
            with suppress(OSError):
                opened = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
                earlier, self._descriptors[path] = self._descriptors.get(path), opened
                if earlier is not None:
                    os.close(earlier)

    async def _reload(self, proxy: Proxy, *, settled: bool) -> None:
        forced, self._forced, self._retry_at = self._forced, False, None
        try:
            loaded = await self._read_in_thread()
            if file_versions(self._versions) != self._versions:  # written to while it was read
                self._forced = forced
                return
            self._require_keys(loaded.table.settings)
            doubts = {} if forced else self._truncations(loaded)
            self._require_complete(doubts, settled=settled)
        except Exception as error:
            unexpected = not isinstance(error, DriftmapError)
            cause = "a fault of ours" if unexpected else error
            log.error("The last good config stays in force: %s", cause, exc_info=unexpected)
            self._metrics.reloads.labels("failed").inc()
            self._metrics.config_ok.set(0)
            return
        table = loaded.table
        for key in NEED_RESTART:
            if table.settings.shown(key) != proxy.table.settings.shown(key):
                log.warning("The change to `%s` takes effect at the next start.", key)
        if self._had_keys and not table.settings.keys:
            log.warning("The last key is gone, and `proxy.allow_no_keys` lets anyone call.")
        kept = _keep_policies(proxy.table, table) if self._config in doubts else []
        if kept:  # the next change is compared with the file that had those policies
            loaded.contents[self._config] = self._contents[self._config]
            message = "%s may be cut off, so these routes keep their policy: %s. %s"
            log.error(message, self._config, ", ".join(kept), _CONFIRM)
        self._accept(loaded)
        proxy.table = table
        table.prepare()
        self._metrics.reloads.labels("ok").inc()
        self._metrics.config_ok.set(not kept)
        log.info("Reloaded the config.", extra={"routes": list(table.routes)})

    async def _read_in_thread(self) -> _Loaded:
        try:
            return await asyncio.to_thread(self._read)
        except DriftmapError:
            self._note_inodes()  # a new file that is empty or broken may yet be written in place
            raise

    def _require_keys(self, settings: Settings) -> None:
        had_keys = self._had_keys or (self._had_keys_file and self._had_keys_file.exists())
        if had_keys and not settings.keys and not settings.proxy.allow_no_keys:
            raise ConfigError(
                f"{self._config} has no `keys` any more, which would let anyone call. If that is "
                "meant, restart the proxy or set `proxy.allow_no_keys: true`."
            )

    def _truncations(self, loaded: _Loaded) -> dict[Path, Truncation]:
        """The files that were rewritten in place and have lost their ending."""
        return {
            path: found
            for path, content in loaded.contents.items()
            if (version := self._versions[path])
            and version.inode == self._inodes.get(path)
            and (found := truncation(self._contents.get(path, b""), content))
        }

    def _require_complete(self, doubts: dict[Path, Truncation], *, settled: bool) -> None:
        for path, doubt in doubts.items():
            if doubt is Truncation.LIKELY:
                raise ConfigError(f"{path} has lost its ending, as if cut off. {_CONFIRM}")
        if doubts and not settled:
            self._retry_at = time.monotonic() + SETTLE_SECONDS
            raise ConfigError(
                f"{next(iter(doubts))} has lost its ending, and may still be being written. It "
                f"is loaded once it has not changed for {SETTLE_SECONDS} s. {_CONFIRM}"
            )


def _keep_policies(old: RoutingTable, new: RoutingTable) -> list[str]:
    """Gives each route that has lost its policy the old one. Returns their names."""
    kept = []
    for name, route in new.routes.items():
        before = old.routes.get(name)
        if before and before.policy and not route.policy:
            route.policy, route.inject = before.policy, before.inject
            kept.append(name)
    return kept


def _named_files(settings: Settings) -> Iterable[Path]:
    yield from policy_files(settings)
    for route in settings.routes.values():
        if isinstance(ca_file := route.upstream.shown("ca_file"), Path):
            yield ca_file
