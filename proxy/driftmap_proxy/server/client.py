"""One request on a client's connection: ASGI's `receive` and `send`, and a direct way to write."""

import asyncio
from collections.abc import Callable
from http import HTTPStatus

from driftmap_policies.asgi import Message, Scope

SCOPE_KEY = "driftmap.client"
MAX_UNREAD_BYTES = 64 * 1024  # past it, the socket is not read until the application has caught up

_PHRASES = {status.value: status.phrase.encode() for status in HTTPStatus}


class Client:
    """`read_on` resumes reading the socket.

    `on_end` is called once the response is whole or given up, with whether to keep the connection.
    """

    __slots__ = (
        *("_chunked", "_complete", "_has_body", "_head", "_on_end", "_transport", "_unread"),
        *("_waiter", "behind", "ended", "expects_continue", "keep_alive", "on_disconnect"),
        *("_read_on", "started"),
    )  # fmt: skip

    def __init__(
        self,
        transport: asyncio.Transport,
        read_on: Callable[[], None],
        on_end: Callable[[bool], None],
        *,
        is_head: bool,
    ) -> None:
        self.keep_alive = True
        self.expects_continue = False
        self.started = self.ended = False  # the response
        self.behind = False  # the socket's buffer is full
        self.on_disconnect: Callable[[], None] | None = None
        self._transport = transport
        self._read_on = read_on
        self._on_end = on_end
        self._unread: list[bytes] = []
        self._complete = False  # the request's body has all arrived
        self._waiter: asyncio.Future[None] | None = None
        self._head = b""  # of the response, until it is written
        self._has_body = not is_head
        self._chunked = False

    @staticmethod
    def of(scope: Scope) -> "Client":
        client: Client = scope[SCOPE_KEY]
        return client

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

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            return self._start(message["status"], message["headers"])
        while (body := message.get("body")) and not self.write(body):
            await self._wait()
        if not message.get("more_body"):
            self._head += b"0\r\n\r\n" if self._chunked else b""
            self.end(self.keep_alive)
        return None

    def write(self, data: bytes) -> bool:
        """Sends part of the body, unless the client is behind. `data` must not be empty."""
        if self.behind:
            return False
        if self._chunked:
            data = b"%x\r\n%s\r\n" % (len(data), data)
        if self._head:
            data, self._head = self._head + data, b""
        if self._has_body and not self._transport.is_closing():
            self._transport.write(data)
        return True

    async def catch_up(self) -> None:
        while self.behind:
            await self._wait()

    def end(self, keep_alive: bool) -> None:
        if not self.ended:
            self.ended, self.on_disconnect, self._unread = True, None, []
            self._flush()
            self._on_end(keep_alive)

    def _start(self, status: int, headers: list[tuple[bytes, bytes]]) -> None:
        """The head waits for the end of this turn of the loop, to go in one write with the body."""
        lines = [b"HTTP/1.1 %d %s" % (status, _PHRASES.get(status, b"")), *map(b": ".join, headers)]
        self._has_body &= status not in (204, 304)
        if self._has_body and b"content-length" not in dict(headers):
            self._chunked = True
            lines.append(b"transfer-encoding: chunked")
        # A client that still waits for leave to send its body may or may not send it.
        self.keep_alive &= not self.expects_continue
        if not self.keep_alive:
            lines.append(b"connection: close")
        head = b"\r\n".join(lines)
        if not head.count(b"\n") == head.count(b"\r") == len(lines) - 1:
            raise ValueError("A header of the response holds a line break.")
        self._head, self.started = head + b"\r\n\r\n", True
        if self._has_body:
            asyncio.get_running_loop().call_soon(self._flush)
        else:
            self._flush()

    def _flush(self) -> None:
        if self._head and not self._transport.is_closing():
            self._transport.write(self._head)
        self._head = b""

    async def _wait(self) -> None:
        self._waiter = asyncio.get_running_loop().create_future()
        await self._waiter
