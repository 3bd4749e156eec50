"""Serves an application over HTTP/1.1 on one connection. llhttp does the parsing.

It stands in for uvicorn, which costs more for each request, and lets a stream's events be written
only from a task.
"""

import asyncio
import logging
import re
import time
from collections import deque
from collections.abc import Awaitable, Callable
from typing import cast
from urllib.parse import unquote

import httptools

from driftmap_policies.asgi import Header
from driftmap_proxy.server.client import MAX_UNREAD_BYTES, Client
from driftmap_proxy.server.pacing import Pacer

log = logging.getLogger(__name__)

App = Callable[[Client], Awaitable[None]]

MAX_HEAD_BYTES = 256 * 1024
MAX_PIPELINED = 256  # requests that wait behind the one being served
_ASKS_FOR_STREAM = re.compile(rb'"stream" ?: ?true')
_REFUSAL = (
    b"HTTP/1.1 %s\r\ncontent-type: text/plain; charset=utf-8\r\n"
    b"content-length: %d\r\nconnection: close\r\n\r\n%s"
)


class HttpProtocol(asyncio.Protocol):
    """It is in `connections` while it is open, and each request's task is in `tasks`."""

    def __init__(
        self,
        app: App,
        pacer: Pacer,
        connections: set["HttpProtocol"],
        tasks: set[asyncio.Task[None]],
    ) -> None:
        self.idle_since: float | None = time.monotonic()  # None while a request is being served
        self._app = app
        self._loop = asyncio.get_running_loop()  # each look-up is a system call
        self._pacer = pacer
        self._deferred: bytes | None = None  # received, and waiting for a slice
        self._connections = connections
        self._tasks = tasks
        self._parser = self._new_parser()
        self._target = b""
        self._headers: list[Header] = []
        self._head_bytes = 0  # received since the last piece of a body, or the end of a request
        self._arriving: Client | None = None  # the request whose body is being parsed
        self._served: Client | None = None
        self._pipelined: deque[Client] | None = None
        self._behind = False
        self._stopping = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._connections.add(self)

    def connection_lost(self, error: Exception | None) -> None:
        self._connections.discard(self)
        del self._parser  # it refers to this object
        self._arriving = self._pipelined = None
        if client := self._served:
            client.behind = False
            if client.on_disconnect:
                client.on_disconnect()
            client.wake()

    def stop(self) -> None:
        """Closes the connection, once the request that is being served has its response."""
        self._stopping = True
        self._parse_deferred()
        if self._served:
            self._served.keep_alive = False
        else:
            self.transport.close()

    def pause_writing(self) -> None:
        self._set_behind(True)

    def resume_writing(self) -> None:
        self._set_behind(False)

    def data_received(self, data: bytes) -> None:
        """What looks like the opening of a stream is bulk work: thousands can come at once."""
        if self._deferred is not None:
            self._deferred += data
            if len(self._deferred) > MAX_UNREAD_BYTES:
                self.transport.pause_reading()
        elif len(data) <= MAX_UNREAD_BYTES and _ASKS_FOR_STREAM.search(data):
            self._deferred = data
            self._pacer.call_in_slice(self._parse_deferred)
        else:
            self._parse(data)

    def _parse_deferred(self) -> None:
        data, self._deferred = self._deferred, None
        if data and not self.transport.is_closing():
            self._resume_reading()
            self._parse(data)

    def _parse(self, data: bytes) -> None:
        self._head_bytes += len(data)
        try:
            self._parser.feed_data(data)
        except httptools.HttpParserUpgrade as offer:
            return self._decline_upgrade(data[offer.args[0] :])
        except httptools.HttpParserError:
            return self._refuse(b"400 Bad Request", "Invalid HTTP request received.")
        if self._head_bytes > MAX_HEAD_BYTES:
            message = f"The headers are larger than the limit of {MAX_HEAD_BYTES // 1024} KB."
            return self._refuse(b"431 Request Header Fields Too Large", message)
        arriving = self._arriving
        if self._pipelined or (arriving and arriving.is_full):
            self.transport.pause_reading()
        elif (
            arriving and arriving.ended
        ):  # the rest of a refused body, of which a turn takes one read
            self.transport.pause_reading()
            self._loop.call_soon(self._resume_reading)
        return None

    def on_url(self, part: bytes) -> None:
        self._target += part

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self._arriving:  # trailers are dropped
            self._headers.append((name.lower(), value.rstrip(b" \t")))

    def on_headers_complete(self) -> None:
        parser, headers = self._parser, self._headers
        if parser.should_upgrade():
            return
        url, method = httptools.parse_url(self._target), parser.get_method().decode()
        path = url.path.decode("ascii")
        client = self._arriving = Client(
            self.transport,
            self._resume_reading,
            self._on_end,
            method,
            unquote(path) if "%" in path else path,
            url.query or b"",
            headers,
        )
        client.keep_alive = parser.should_keep_alive() and parser.get_http_version() == "1.1"
        self._target, self._headers, self._head_bytes = b"", [], 0
        if self._served:
            self._pipelined = self._pipelined or deque()
            self._pipelined.append(client)
            if len(self._pipelined) > MAX_PIPELINED:
                raise ValueError("too many requests wait on one connection")
        else:
            self._start(client)

    def on_body(self, chunk: bytes) -> None:
        self._head_bytes = 0
        if self._arriving and not self._arriving.ended:
            self._arriving.body_received(chunk)

    def on_message_complete(self) -> None:
        client, self._arriving, self._head_bytes = self._arriving, None, 0
        if client:
            client.body_ended()

    def _new_parser(self) -> httptools.HttpRequestParser:
        parser = httptools.HttpRequestParser(self)
        parser.set_dangerous_leniencies(lenient_data_after_close=True)  # ignores it
        return parser

    def _decline_upgrade(self, rest: bytes) -> None:
        """Parses the request again without its offer, such as h2c, which hides the body."""
        method, version = self._parser.get_method(), self._parser.get_http_version().encode()
        kept = [b"%s: %s\r\n" % header for header in self._headers if header[0] != b"upgrade"]
        if method == b"CONNECT" or len(kept) == len(self._headers):
            return self._refuse(b"400 Bad Request", "Invalid HTTP request received.")
        head = b"%s %s HTTP/%s\r\n%s\r\n" % (method, self._target, version, b"".join(kept))
        self._parser, self._target, self._headers = self._new_parser(), b"", []
        return self._parse(head + rest)

    def _refuse(self, status: bytes, message: str) -> None:
        log.warning(message)
        if not (self._served and self._served.started):
            self.transport.write(_REFUSAL % (status, len(message), message.encode()))
        self.transport.close()

    def _start(self, client: Client) -> None:
        self._served, self.idle_since, client.behind = client, None, self._behind
        client.task = self._loop.create_task(self._serve(client))
        self._tasks.add(client.task)

    async def _serve(self, client: Client) -> None:
        try:
            await self._app(client)
        except Exception:
            log.exception("A request failed through a fault of ours.")
        finally:
            client.end(False)  # a response that is not whole ends with its connection
            self._tasks.discard(client.task)
            client.task = None

    def _on_end(self, keep_alive: bool) -> None:
        self._served, self.idle_since = None, time.monotonic()
        if not keep_alive or self._stopping:
            return self.transport.close()
        if self._pipelined:
            self._start(self._pipelined.popleft())
        return self._resume_reading()

    def _resume_reading(self) -> None:
        if not self._pipelined and not self.transport.is_closing():
            self.transport.resume_reading()

    def _set_behind(self, behind: bool) -> None:
        self._behind = behind
        if self._served:
            self._served.behind = behind
            self._served.wake()
