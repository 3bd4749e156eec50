"""The messages between the proxy and its child, on one socket pair for each request.

The proxy sends a `Call` and then the body's bytes. The child answers with a `Head` and the reply's
chunks, of which the last is empty, or at any point with a `Failure`. The proxy keeps the sessions,
so that a conversation keeps its own as it grows.
"""

import asyncio
import pickle
import socket
from typing import Any, NamedTuple, Self

from driftmap_policies.asgi import Header
from driftmap_policies.errors import ErrorCode, HttpError
from driftmap_proxy.upstreams.blueprint import Blueprint

_LENGTH_BYTES = 4


class Call(NamedTuple):
    blueprint: Blueprint
    request: dict[str, Any]
    """The fields of an `UpstreamRequest`, apart from `api` and `body`."""
    body_size: int


class Head(NamedTuple):
    status: int
    headers: list[Header]
    framed: bool


class Failure(NamedTuple):
    code: ErrorCode
    message: str
    param: str | None
    headers: tuple[Header, ...]

    @classmethod
    def of(cls, error: HttpError) -> Self:
        return cls(error.code, str(error), error.param, tuple(error.headers))


class TakeSession(NamedTuple):
    """The proxy answers with the id, or None."""

    key: bytes


class KeepSession(NamedTuple):
    key: bytes
    session_id: str


class Channel:
    """Messages are pickled: the pair has no address, so nothing else can write to it."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader, self.writer = reader, writer

    @classmethod
    async def open(cls, end: socket.socket) -> Self:
        return cls(*await asyncio.open_unix_connection(sock=end))

    def send(self, message: object) -> None:
        data = pickle.dumps(message)
        self.write(len(data).to_bytes(_LENGTH_BYTES) + data)

    def write(self, data: bytes) -> None:
        if not self.writer.is_closing():
            self.writer.write(data)

    async def receive(self) -> Any:
        """Raises `EOFError` or `OSError` once the other end has closed."""
        size = int.from_bytes(await self.reader.readexactly(_LENGTH_BYTES))
        return pickle.loads(await self.reader.readexactly(size))

    def abort(self) -> None:
        if not self.writer.is_closing():
            self.writer.transport.abort()
