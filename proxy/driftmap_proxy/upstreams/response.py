"""One HTTP/1.1 response from an upstream, parsed as its bytes arrive."""

import asyncio
from collections.abc import Callable
from typing import Self

import httptools

from driftmap_policies.asgi import Header
from driftmap_policies.errors import HttpError
from driftmap_proxy.upstreams.base import broke_off, unreachable

MAX_HEAD_BYTES = 256 * 1024
MAX_UNREAD_BYTES = 64 * 1024  # past it, the socket is not read until the reader has caught up


class Response:
    """`on_end` is called once, with whether the connection is fit for another request."""

    __slots__ = (
        *("_complete", "_divert", "_failure", "head_bytes", "_is_head", "_keep_alive", "_on_end"),
        *("_loop", "_parser", "_paused", "_transport", "_unread", "_waiter"),
        *("framed", "headers", "on_body", "status"),
    )  # fmt: skip

    def __init__(
        self,
        loop: asyncio.AbstractEventLoop,
        transport: asyncio.Transport,
        on_end: Callable[[bool], None],
        is_head: bool,
    ) -> None:
        self.status = 0  # until the head is whole
        self.headers: list[Header] = []  # with names in lower case
        self.framed = False  # whether the body has an end other than that of the connection
        self._loop = loop
        self._transport = transport
        self._on_end = on_end
        self._is_head = is_head
        self.head_bytes = 0
        self._unread: list[bytes] = []
        self._complete = self._keep_alive = self._paused = False
        self._failure: Callable[[], HttpError] | None = None
        self._waiter: asyncio.Future[None] | None = None
        self._divert: Callable[[bytes], bool] | None = None
        self.on_body = self._unread.append
        parser = httptools.HttpResponseParser(self)
        parser.set_dangerous_leniencies(  # as browsers and other clients are
            lenient_optional_cr_before_lf=True, lenient_spaces_after_chunk_size=True
        )
        self._parser: httptools.HttpResponseParser | None = parser

    async def begun(self) -> Self:
        """Returns once the status and headers are known. Raises `HttpError`."""
        try:
            while not self.status:
                await self._next_event()
        except BaseException:
            self.close()
            raise
        return self

    async def read(self) -> bytes:
        """The next bytes as soon as any arrive, and none at the end. Raises `HttpError`."""
        while not self._unread and not self._complete:
            await self._next_event()
        data = b"".join(self._unread)
        self._unread.clear()
        if self._paused:
            self._paused = False
            self._transport.resume_reading()
        return data

    @property
    def whole(self) -> bytes | None:
        """What is unread of the body, if that has all arrived."""
        return b"".join(self._unread) if self._complete and self.framed else None

    def divert(self, offer: Callable[[bytes], bool]) -> None:
        """While `read` waits, offers it each chunk. `read` returns only those that it declines."""
        self._divert = offer

    def close(self) -> None:
        """Cancels the request, unless its response is complete."""
        self._divert = None
        if self._parser:
            self._end(broke_off)

    def data_received(self, data: bytes) -> None:
        assert self._parser
        if not self.status:
            self.head_bytes += len(data)
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self._keep_alive = False
            return self._end(broke_off if self.status else unreachable)
        if self._complete:
            return self._end(None)
        unread = self._unread
        if self._divert and self._waiter and unread and self._divert(b"".join(unread)):
            return unread.clear()
        if not self.status:
            return self._end(unreachable) if self.head_bytes > MAX_HEAD_BYTES else None
        if not self._paused and sum(map(len, unread)) > MAX_UNREAD_BYTES:
            self._paused = True
            self._transport.pause_reading()
        return self._wake()

    def connection_lost(self, error: Exception | None) -> None:
        self._complete = bool(self.status) and not self.framed and error is None
        self._end(broke_off if self.status else unreachable)

    def on_message_begin(self) -> None:
        if self._complete:
            raise ValueError("a second response to one request")

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self.status:  # trailers are dropped
            self.headers.append((name.lower(), value.rstrip(b" \t")))

    def on_headers_complete(self) -> None:
        assert self._parser
        status = self._parser.get_status_code()
        if 100 <= status < 200:  # the real response follows
            return self.headers.clear()
        self.status = status or -1
        headers = dict(self.headers)
        chunked = headers.get(b"transfer-encoding", b"").lower().endswith(b"chunked")
        self.framed = chunked or b"content-length" in headers
        if self._is_head:  # the parser would wait for the body that the headers describe
            self._complete = True
        return None

    def on_message_complete(self) -> None:
        assert self._parser
        if self.status:
            self._complete, self._keep_alive = True, self._parser.should_keep_alive()

    def _next_event(self) -> asyncio.Future[None]:
        if self._failure:
            raise self._failure()
        self._waiter = self._loop.create_future()
        return self._waiter

    def _wake(self) -> None:
        waiter, self._waiter = self._waiter, None
        if waiter and not waiter.done():
            waiter.set_result(None)

    def _end(self, failure: Callable[[], HttpError] | None) -> None:
        if self._parser is None:
            return
        self._parser, self._failure = None, failure  # the parser refers to this object
        if self._paused and self._keep_alive:
            self._transport.resume_reading()
        self._paused = False
        self._on_end(self._keep_alive)
        self._wake()
