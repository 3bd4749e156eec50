"""What every endpoint is given."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Path, Request

from driftmap_auditor.worker.config import Config
from driftmap_core.schema import suggest
from driftmap_core.settings import Settings
from driftmap_core.store import Store

NO_NUL = r"^[^\x00]*$"  # PostgreSQL's text cannot hold one
Name = Annotated[str, Path(pattern=NO_NUL)]


@dataclass(frozen=True)
class Context:
    store: Store
    config: Config
    caller: str
    """Who an action is recorded under."""

    @property
    def settings(self) -> Settings:
        return self.config.settings

    def require_route(self, name: str) -> None:
        if name not in (routes := self.settings.routes):
            raise HTTPException(404, f"there is no route `{name}`{suggest(name, routes)}")


async def _for_reading(request: Request) -> Context:
    return Context(request.app.state.store, request.state.config, f"api:{request.state.key_name}")


async def _for_writing(request: Request) -> Context:
    """Refuses at once, where a write would wait a minute for a locked store."""
    if not request.app.state.writable():
        raise HTTPException(503, "the database cannot be written; the worker's log says why")
    return await _for_reading(request)


Reader = Annotated[Context, Depends(_for_reading)]
Writer = Annotated[Context, Depends(_for_writing)]
