"""How many probes may be in flight, and how soon the next may start."""

import asyncio
import time


class Pacer:
    """Limits concurrency: halves it when the server throttles, and raises it after successes.

    Make each call within `async with`.
    """

    def __init__(self, concurrency: int, rpm: float | None) -> None:
        self._max_window = concurrency
        self._window = float(concurrency)
        self._spacing = 60 / rpm if rpm else 0
        self._in_flight = 0
        self._not_before = 0.0
        self._freed = asyncio.Event()
        self._start_lock = asyncio.Lock()

    async def __aenter__(self) -> None:
        async with self._start_lock:
            while self._in_flight >= int(self._window):
                self._freed.clear()
                await self._freed.wait()
            # A throttled reply may put the start off again while we sleep.
            while (wait := self._not_before - time.monotonic()) > 0:  # noqa: ASYNC110
                await asyncio.sleep(wait)
            self._not_before = time.monotonic() + self._spacing
            self._in_flight += 1

    async def __aexit__(self, *_: object) -> None:
        self._in_flight -= 1
        self._freed.set()

    def succeeded(self) -> None:
        self._window = min(self._window + 1 / self._window, self._max_window)

    def throttled(self, seconds: float) -> None:
        """Delays all requests for this long, since a rate limit applies to the whole account."""
        self._window = max(self._window / 2, 1)
        self._not_before = max(self._not_before, time.monotonic() + seconds)
