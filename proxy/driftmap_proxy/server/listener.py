"""Accepts connections, closes those that stay idle, and stops gracefully."""

import asyncio
import logging
import math
import socket
import time

from driftmap_proxy.server.pacing import Pacer
from driftmap_proxy.server.protocol import App, HttpProtocol

log = logging.getLogger(__name__)

KEEP_ALIVE_SECONDS = 620  # past common load balancers' (60 s to 600 s), so that they close first
SWEEP_SECONDS = 60
FIRST_STOP_POLL_SECONDS, STOP_POLL_SECONDS = 0.001, 0.05
BACKLOG = 4096
# libuv takes one new connection from a socket in each turn of the loop, and with thousands of open
# streams a turn is long. Each copy of the socket takes one more.
ACCEPTORS = 4


class Listener:
    def __init__(self, app: App, pacer: Pacer) -> None:
        self.stop_requested = asyncio.Event()
        self._deadline = math.inf
        self._app = app
        self._pacer = pacer
        self._servers: list[asyncio.Server] = []
        self._connections: set[HttpProtocol] = set()
        self._tasks: set[asyncio.Task[None]] = set()

    async def start(self, bound: socket.socket) -> None:
        """Takes the socket over."""
        loop = asyncio.get_running_loop()
        self._servers = [
            await loop.create_server(self._new_protocol, sock=copy, backlog=BACKLOG)
            for copy in [bound, *(bound.dup() for _ in range(ACCEPTORS - 1))]
        ]

    async def sweep(self) -> None:
        """One loop is cheaper than a timer for each request."""
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            oldest = time.monotonic() - KEEP_ALIVE_SECONDS
            for connection in list(self._connections):
                if connection.idle_since is not None and connection.idle_since < oldest:
                    connection.transport.abort()

    def interrupt(self) -> None:
        """Ctrl-C asks for a stop, and a second one ends the wait for open requests."""
        if self.stop_requested.is_set():
            self._deadline = 0
        self.stop_requested.set()

    async def stop(self, seconds: float) -> None:
        """Closes the port, and gives open requests this long to finish."""
        log.info("Stopping.", extra={"open": len(self._tasks)})
        for server in self._servers:
            server.close()
        self._deadline = min(self._deadline, time.monotonic() + seconds)
        pause = FIRST_STOP_POLL_SECONDS
        while (self._connections or self._tasks) and time.monotonic() < self._deadline:
            for connection in list(self._connections):
                connection.stop()
            await asyncio.sleep(pause)
            pause = min(2 * pause, STOP_POLL_SECONDS)
        if late := set(self._tasks):
            log.warning("Cutting off the requests that are still open.", extra={"open": len(late)})
            for task in late:
                task.cancel()
            await asyncio.wait(late, timeout=1)

    def _new_protocol(self) -> HttpProtocol:
        return HttpProtocol(self._app, self._pacer, self._connections, self._tasks)
