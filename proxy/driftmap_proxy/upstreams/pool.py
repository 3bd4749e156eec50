"""Sends HTTP/1.1 requests to one server, over connections that are kept for reuse.

It works on the event loop's own transports: a general HTTP client costs more for each request than
all the rest of the proxy. It has no limit on connections, and no cookies or redirects.
"""

import asyncio
import time
from typing import cast

from driftmap_policies.errors import HttpError
from driftmap_policies.payload import CHUNK_BYTES, Payload
from driftmap_proxy.upstreams.dialer import Dialer
from driftmap_proxy.upstreams.response import Response

# Node and uvicorn close an idle connection after 5 s; reusing one just then would fail a chat.
KEEP_ALIVE_SECONDS = 4
SWEEP_SECONDS = 0.05
SWEEP_CONNECTIONS = 100  # closed at a time, so that thousands do not hold up the loop
_SAFE_TO_REPEAT = (b"GET ", b"HEAD ", b"OPTIONS ")


class Pool:
    def __init__(self, dialer: Dialer) -> None:
        self._dialer = dialer
        self._idle: dict[_Protocol, float] = {}  # when each expires, the soonest first
        self._sweep_timer: asyncio.TimerHandle | None = None

    async def send(self, head: bytes, body: Payload) -> Response:
        """Returns once the status is known, and releases `body` once it is sent.

        A server may close a kept connection just as a request goes out on it. A request that only
        reads is then sent again, on a new one. No other is, since the server may have acted on it.
        """
        if kept := self._reusable():
            may_repeat = head.startswith(_SAFE_TO_REPEAT) and not body.size
            response = kept.send(head, body)
            try:
                return await response.begun()
            except HttpError:
                if response.head_bytes or not may_repeat:
                    raise
        protocol = await self._dialer.connect(lambda: _Protocol(self))
        return await protocol.send(head, body).begun()

    def keep(self, protocol: "_Protocol") -> None:
        self._idle[protocol] = time.monotonic() + KEEP_ALIVE_SECONDS
        if not self._sweep_timer:
            self._sweep_timer = protocol.loop.call_later(KEEP_ALIVE_SECONDS, self._sweep)

    def forget(self, protocol: "_Protocol") -> None:
        self._idle.pop(protocol, None)

    def _reusable(self) -> "_Protocol | None":
        while self._idle:
            protocol, expires = self._idle.popitem()
            if expires <= time.monotonic():
                protocol.transport.abort()
                return None  # the others are older still
            if not protocol.transport.is_closing():
                return protocol
        return None

    def _sweep(self) -> None:
        loop, wait = asyncio.get_running_loop(), SWEEP_SECONDS
        for _ in range(min(len(self._idle), SWEEP_CONNECTIONS)):
            protocol, expires = next(iter(self._idle.items()))
            if (left := expires - time.monotonic()) > 0:
                wait = max(wait, left)
                break
            self.forget(protocol)
            protocol.transport.close()
        self._sweep_timer = loop.call_later(wait, self._sweep) if self._idle else None


class _Protocol(asyncio.Protocol):
    __slots__ = ("_drained", "_pool", "_response", "_sending", "loop", "transport")

    def __init__(self, pool: Pool) -> None:
        self.loop = asyncio.get_running_loop()  # each look-up is a system call
        self._pool = pool
        self._response: Response | None = None
        self._sending: asyncio.Task[None] | None = None  # a large body that is not yet written
        self._drained: asyncio.Event | None = None  # while the socket's buffer is full

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def send(self, head: bytes, body: Payload) -> Response:
        response = Response(self.loop, self.transport, self._on_end, head.startswith(b"HEAD "))
        self._response = response
        if self.transport.is_closing():
            response.close()
        elif body.size <= CHUNK_BYTES:
            self.transport.write(b"".join((head, *body.pieces)))
            body.release()
        else:  # in a task of its own, since a server may answer before it has read everything
            self.transport.write(head)
            self._sending = asyncio.create_task(self._send_large(body))
        return response

    async def _send_large(self, body: Payload) -> None:
        for chunk in body.chunks():
            await body.pause()
            if self._drained:
                await self._drained.wait()
            if self.transport.is_closing():
                return
            self.transport.write(chunk)
        body.release()
        self._sending = None

    def _on_end(self, keep_alive: bool) -> None:
        # A cancelled task refers to this object, and the cycle would keep the body in memory.
        sending, self._sending, self._response = self._sending, None, None
        if sending:
            sending.cancel()
        if keep_alive and not sending and not self.transport.get_write_buffer_size():
            self._pool.keep(self)
        else:
            self.transport.abort()

    def data_received(self, data: bytes) -> None:
        if self._response:
            self._response.data_received(data)
        else:  # such as a 408 on an idle connection
            self._pool.forget(self)
            self.transport.abort()

    def connection_lost(self, error: Exception | None) -> None:
        self._pool.forget(self)
        if self._response:
            self._response.connection_lost(error)

    def pause_writing(self) -> None:
        self._drained = asyncio.Event()

    def resume_writing(self) -> None:
        if self._drained:
            self._drained.set()
        self._drained = None
