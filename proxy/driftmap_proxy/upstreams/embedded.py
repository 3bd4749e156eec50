"""An embedded model: relayed like any server, once its process says where it listens."""

import asyncio
import logging
from collections.abc import Callable
from pathlib import Path

from driftmap_core.errors import DriftmapError
from driftmap_policies.asgi import HttpError
from driftmap_proxy.embedded import EmbeddedModel
from driftmap_proxy.headers import CREDENTIALS
from driftmap_proxy.upstreams.base import Call, Reply, Upstream

log = logging.getLogger(__name__)


class LocalUpstream:
    replaced = frozenset(CREDENTIALS)

    def __init__(self, model: EmbeddedModel, relay_to: Callable[[str], Upstream]) -> None:
        self._model = model
        self._relay_to = relay_to
        self._current: tuple[str, Upstream] | None = None
        self._loading: asyncio.Task[None] | None = None

    def prepare(self) -> None:
        self._loading = asyncio.create_task(self._load())

    async def _load(self) -> None:
        try:
            await self._model.url()
        except DriftmapError as error:
            log.error("%s", error)

    async def send(self, call: Call) -> Reply:
        try:
            url = await self._model.url()
        except DriftmapError as error:
            raise HttpError(502, "upstream_unreachable", str(error)) from error
        if self._current is None or self._current[0] != url:
            self._current = url, self._relay_to(url)
        return await self._current[1].send(call)


class LocalModels:
    """The embedded models of one config. Each outlives reloads, since loading takes long."""

    def __init__(self, config: Path) -> None:
        self._config = config
        self._models: dict[str, EmbeddedModel] = {}

    def get(self, name: str) -> EmbeddedModel:
        if name not in self._models:
            self._models[name] = EmbeddedModel(name, self._config)
        return self._models[name]

    def close(self) -> None:
        for model in self._models.values():
            model.close()
