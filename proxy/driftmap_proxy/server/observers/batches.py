"""Hands finished requests to the observers several at a time, which costs far less for each."""

import asyncio
from collections.abc import Callable, Sequence

from driftmap_proxy.server.exchange import Exchange

MAX_WAIT_SECONDS = 0.02
MAX_REQUESTS = 64  # a batch holds up the loop for about a third of a millisecond

Observer = Callable[[Sequence[Exchange]], None]
"""It must not block."""


class Batches:
    def __init__(self, observers: list[Observer]) -> None:
        self._observers = observers
        self._waiting: list[Exchange] = []
        self._timer: asyncio.TimerHandle | None = None

    def add(self, exchange: Exchange) -> None:
        self._waiting.append(exchange)
        if len(self._waiting) >= MAX_REQUESTS:
            self.flush()
        elif not self._timer:
            self._timer = asyncio.get_running_loop().call_later(MAX_WAIT_SECONDS, self._on_timer)

    def flush(self) -> None:
        batch, self._waiting = self._waiting, []
        for observer in self._observers:
            observer(batch)

    def _on_timer(self) -> None:
        self._timer = None
        self.flush()
