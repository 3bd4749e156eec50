"""One request on a client's connection, and the means to answer it."""

import asyncio
from collections.abc import Callable, Sequence
from http import HTTPStatus

from driftmap_policies.asgi import Header, Message
from driftmap_proxy.headers import has_line_break

MAX_UNREAD_BYTES = 64 * 1024  # past it, the socket is not read until the application has caught up

_STATUS_LINES = {code: b"HTTP/1.1 %d " % code for code in range(100, 600)} | {
    status.value: b"HTTP/1.1 %d %s" % (status, status.phrase.encode()) for status in HTTPStatus
}


class Client:
    """`read_on` resumes reading the socket.

    `on_end` is called once the response is whole or given up, with whether to keep the connection.
    `receive` and `send` are ASGI's, for the code that is shared with the middleware.
    """

    __slots__ = (
        *("_chunked", "_complete", "_has_body", "_head", "_on_end", "_transport", "_unread"),
        *("_waiter", "behind", "ended", "expects_continue", "keep_alive", "on_disconnect"),
        *("_read_on", "started", "method", "path", "query", "header_list", "headers", "task"),
        "added_headers",
    )  # fmt: skip

    def __init__(
        self,
        transport: asyncio.Transport,
        read_on: Callable[[], None],
        on_end: Callable[[bool], None],
        method: str,
        path: str,
        query: bytes,
        headers: list[Header],
    ) -> None:
        self.method, self.path, self.query = method, path, query
        self.header_list = headers  # with names in lower case
        self.headers = dict(headers)
        self.task: asyncio.Task[None] | None = None  # that serves it
        self.keep_alive = True
        self.expects_continue = self.headers.get(b"expect", b"").lower() == b"100-continue"
        self.started = self.ended = False  # the response
        self.behind = False  # the socket's buffer is full
        self.added_headers: Sequence[Header] = ()  # to whatever response is sent
        self.on_disconnect: Callable[[], None] | None = None
        self._transport = transport
        self._read_on = read_on
        self._on_end = on_end
        self._unread: list[bytes] = []
        self._complete = False  # the request's body has all arrived
        self._waiter: asyncio.Future[None] | None = None
        self._head = b""  # of the response, until it is written
        self._has_body = method != "HEAD"
        self._chunked = False

    def forget_headers(self) -> None:
        """Frees them, since a stream may stay open for minutes."""
        self.header_list.clear()
        self.headers.clear()

    def body_received(self, chunk: bytes) -> None:
        self._unread.append(chunk)
        self.expects_continue = False
        if self._waiter:
            self.wake()

    def body_ended(self) -> None:
        self._complete, self.expects_continue = True, False
        if self._waiter:
            self.wake()

    @property
    def is_full(self) -> bool:
        return not self._complete and sum(map(len, self._unread)) > MAX_UNREAD_BYTES

    def wake(self) -> None:
        waiter, self._waiter = self._waiter, None
        if waiter and not waiter.done():
            waiter.set_result(None)

    async def receive(self) -> Message:
        """Call it only until the body has ended. `on_disconnect` tells of a later disconnect."""
        while not self._unread and not self._complete:
            if self._transport.is_closing():
                return {"type": "http.disconnect"}
            if self.expects_continue:
                self.expects_continue = False
                self._transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            self._read_on()
            await self._wait()
        if self._complete:
            self._read_on()  # or a disconnect would go unseen
        body, self._unread = b"".join(self._unread), []
        return {"type": "http.request", "body": body, "more_body": not self._complete}

    def take_body(self, max_bytes: float) -> bytes | None:
        """The body, if it has all arrived in one piece of at most this size."""
        unread = self._unread
        if self._complete and len(unread) == 1 and len(unread[0]) <= max_bytes:
            return unread.pop()
        return None

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            return self.start(message["status"], message["headers"])
        while (body := message.get("body")) and not self.write(body):
            await self._wait()
        return None if message.get("more_body") else self.finish()

    def respond(self, status: int, headers: list[Header], body: bytes) -> None:
        """Sends a whole response in one write. The client must not be behind."""
        self._set_head(status, headers)
        if body:
            self.write(body)
        self.finish()

    def start(self, status: int, headers: list[Header]) -> None:
        """The head waits for the end of this turn of the loop, to go in one write with the body."""
        self._set_head(status, headers)
        asyncio.get_running_loop().call_soon(self._flush)

    def write(self, data: bytes) -> bool:
        """Sends part of the body, unless the client is behind. `data` must not be empty."""
        if self.behind:
            return False
        if not self._has_body:
            return True
        if self._chunked:
            data = b"%x\r\n%s\r\n" % (len(data), data)
        if self._head:
            data, self._head = self._head + data, b""
        if not self._transport.is_closing():
            self._transport.write(data)
        return True

    async def catch_up(self) -> None:
        while self.behind:
            await self._wait()

    def finish(self) -> None:
        if self._chunked:
            self._head += b"0\r\n\r\n"
        self.end(self.keep_alive)

    def end(self, keep_alive: bool) -> None:
        if not self.ended:
            self.ended, self.on_disconnect, self._unread = True, None, []
            if self._head:
                self._flush()
            self._on_end(keep_alive)

    def _set_head(self, status: int, headers: list[Header]) -> None:
        lines = [_STATUS_LINES[status], *map(b": ".join, (*headers, *self.added_headers))]
        self._has_body &= status not in (204, 304)
        if self._has_body and b"content-length" not in dict(headers):
            self._chunked = True
            lines.append(b"transfer-encoding: chunked")
        # A client that still waits for leave to send its body may or may not send it.
        self.keep_alive &= not self.expects_continue
        if not self.keep_alive:
            lines.append(b"connection: close")
        if has_line_break(b"".join(lines)):
            raise ValueError("A header of the response holds a line break.")
        self._head, self.started = b"\r\n".join(lines) + b"\r\n\r\n", True

    def _flush(self) -> None:
        if self._head and not self._transport.is_closing():
            self._transport.write(self._head)
        self._head = b""

    async def _wait(self) -> None:
        self._waiter = asyncio.get_running_loop().create_future()
        await self._waiter
