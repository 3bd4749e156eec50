"""An embedded model as an upstream: waits for its process to listen, then relays to it."""

import asyncio
import logging
from collections.abc import Callable
from pathlib import Path

from driftmap_core.errors import DriftmapError
from driftmap_policies.errors import ErrorCode, HttpError
from driftmap_proxy.embedded import EmbeddedModel
from driftmap_proxy.headers import CREDENTIALS
from driftmap_proxy.upstreams.base import Upstream, UpstreamReply, UpstreamRequest

log = logging.getLogger(__name__)


class EmbeddedUpstream:
    replaced_headers = frozenset(CREDENTIALS)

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

    async def send(self, request: UpstreamRequest) -> UpstreamReply:
        try:
            url = await self._model.url()
        except DriftmapError as error:
            raise HttpError(ErrorCode.UPSTREAM_UNREACHABLE, str(error)) from error
        if self._current is None or self._current[0] != url:
            self._current = url, self._relay_to(url)
        return await self._current[1].send(request)


class EmbeddedModels:
    """The embedded models of one config. They are kept across reloads, since loading is slow."""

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
