"""Posts to one URL in HTTP/1.1, over connections that are kept for reuse.

It works on the event loop's own transports, since a general HTTP client costs more than all the
rest of a probe. It has no cookies, redirects or retries, and uses no outbound proxy.
"""

import asyncio
import base64
import socket
import ssl
import time
import zlib
from collections.abc import Mapping
from typing import cast

import aiohappyeyeballs
import httptools
from yarl import URL

from driftmap_auditor.ask.replies import Response

CONNECT_SECONDS = 10
NEXT_ADDRESS_SECONDS = 0.25  # RFC 8305
# Past the proxy's own idle timeout, so that the proxy is the one to say what went wrong.
SILENCE_SECONDS = 900
KEEP_ALIVE_SECONDS = 15
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


class CallError(Exception):
    """No whole response came. The message says why."""


class Connections:
    """Use within one event loop. `headers` go with every request."""

    def __init__(self, url: str, headers: Mapping[str, str]) -> None:
        self._url = parsed = URL(url)
        self._tls = ssl.create_default_context() if parsed.scheme == "https" else None
        self._idle: list[_Connection] = []
        self._heads: dict[tuple[tuple[str, str], ...], bytes] = {}
        usual = {
            "Host": str(parsed.host_port_subcomponent),
            "User-Agent": "driftmap",
            "Accept": "*/*",
            "Accept-Encoding": "gzip",
        }
        if parsed.user or parsed.password:
            pair = f"{parsed.user or ''}:{parsed.password or ''}"
            usual["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
        self._headers = [*usual.items(), *headers.items()]

    async def post(self, body: bytes, headers: Mapping[str, str]) -> Response:
        """Raises `CallError`."""
        request = b"%bContent-Length: %d\r\n\r\n%b" % (self._head(headers), len(body), body)
        connection = self._reusable() or await self._connect()
        try:
            response = await connection.send(request)
        except BaseException:
            connection.transport.abort()
            raise
        self._idle.append(connection)
        return response

    def close(self) -> None:
        while self._idle:
            self._idle.pop().transport.abort()

    def _head(self, headers: Mapping[str, str]) -> bytes:
        """All but its length. Of two headers with one name, the later is sent."""
        if (own := tuple(headers.items())) not in self._heads:
            lines = {name.lower(): f"{name}: {value}" for name, value in (*self._headers, *own)}
            for name in ("content-length", "transfer-encoding"):
                lines.pop(name, None)
            if broken := [name for name, line in lines.items() if not line.isprintable()]:
                raise ValueError(f"the header {broken[0]!r} is not one line of text")
            start = f"POST {self._url.raw_path_qs} HTTP/1.1"
            self._heads[own] = "\r\n".join([start, *lines.values(), ""]).encode()
        return self._heads[own]

    def _reusable(self) -> "_Connection | None":
        while self._idle:
            connection = self._idle.pop()
            is_fresh = time.monotonic() - connection.heard_at < KEEP_ALIVE_SECONDS
            if is_fresh and not connection.transport.is_closing():
                return connection
            connection.transport.abort()
        return None

    async def _connect(self) -> "_Connection":
        loop, url = asyncio.get_running_loop(), self._url
        name = str(url.raw_host).rstrip(".") if self._tls else None
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                addresses = await loop.getaddrinfo(url.raw_host, url.port, type=socket.SOCK_STREAM)
                connected = await aiohappyeyeballs.start_connection(
                    addresses, happy_eyeballs_delay=NEXT_ADDRESS_SECONDS
                )
                _, connection = await loop.create_connection(
                    _Connection, sock=connected, ssl=self._tls, server_hostname=name
                )
        except (OSError, UnicodeError) as error:
            raise CallError(f"the proxy at {url.host_port_subcomponent} is unreachable") from error
        return connection


class _Connection(asyncio.Protocol):
    """Has one request at a time. The `on_` methods are called by its parser."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.heard_at = time.monotonic()
        self._loop = asyncio.get_running_loop()
        self._timer = self._loop.call_later(SILENCE_SECONDS, self._check_silence)
        self._parser = httptools.HttpResponseParser(self)
        self._response: asyncio.Future[Response] | None = None
        self._clear()

    def send(self, request: bytes) -> asyncio.Future[Response]:
        self._response = response = self._loop.create_future()
        self.heard_at = time.monotonic()
        if self.transport.is_closing():
            self._fail("it was closed")
        else:
            self.transport.write(request)
        return response

    def data_received(self, data: bytes) -> None:
        self.heard_at = time.monotonic()
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self._fail("the response is not HTTP")

    def connection_lost(self, error: Exception | None) -> None:
        self._timer.cancel()
        is_chunked = self._headers.get("transfer-encoding", "").lower().endswith("chunked")
        if self._status and not (error or is_chunked or "content-length" in self._headers):
            self._finish()  # such a body ends with its connection
        self._fail("it was closed before the response ended")

    def on_message_begin(self) -> None:
        if self._response is None:  # such as a 408 on an idle connection
            self.transport.abort()

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers.setdefault(name.lower().decode(), value.strip().decode(errors="replace"))

    def on_headers_complete(self) -> None:
        self._status = self._parser.get_status_code()

    def on_body(self, data: bytes) -> None:
        self._body.append(data)

    def on_message_complete(self) -> None:
        if self._status >= 200:  # else the real response follows
            self._finish()
            if not self._parser.should_keep_alive():
                self.transport.abort()
        self._clear()

    def _clear(self) -> None:
        self._status = 0
        self._headers: dict[str, str] = {}
        self._body: list[bytes] = []

    def _finish(self) -> None:
        body = b"".join(self._body)
        if body and self._headers.get("content-encoding", "").lower() in ("gzip", "deflate"):
            try:
                body = zlib.decompress(body, _GZIP_OR_ZLIB)
            except zlib.error:
                self._fail("the response cannot be decompressed")
        if self._response and not self._response.done():
            self._response.set_result(Response(self._status, self._headers, body))
        self._response = None

    def _fail(self, why: str) -> None:
        if self._response and not self._response.done():
            self._response.set_exception(CallError(f"the connection broke ({why})"))
        self.transport.abort()

    def _check_silence(self) -> None:
        """One timer for a connection is cheaper than one for each request."""
        if (left := self.heard_at + SILENCE_SECONDS - time.monotonic()) > 0:
            self._timer = self._loop.call_later(left, self._check_silence)
        else:
            self._fail(f"nothing came for {SILENCE_SECONDS} seconds")
