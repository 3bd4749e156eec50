"""Shares the event loop between ordinary requests and bulk work.

Bulk work is the reading, scanning and sending of large bodies, and the opening of streams. However
much of it is waiting, it gets one short slice in each turn of the loop, so that other requests
wait for a slice and not for all of it.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable

SLICE_SECONDS = 0.0002
# A busy loop has long turns. It gives one more slice for each such time, so bulk work never stops.
SECONDS_PER_EXTRA_SLICE = 0.002
MAX_SLICES = 32


class Pacer:
    def __init__(self) -> None:
        self._waiting: deque[Callable[[], None]] = deque()
        self._scheduled_at: float | None = None
        self._slice_ends = 0.0

    async def pause(self) -> None:
        """Returns at once while the current slice lasts, and otherwise in a later one."""
        if time.perf_counter() < self._slice_ends:
            return
        turn = asyncio.Event()
        self.call_in_slice(turn.set)
        await turn.wait()
        self._slice_ends = time.perf_counter() + SLICE_SECONDS

    def call_in_slice(self, work: Callable[[], None]) -> None:
        self._waiting.append(work)
        if self._scheduled_at is None:
            self._schedule()

    def _schedule(self) -> None:
        self._scheduled_at = time.perf_counter()
        asyncio.get_running_loop().call_soon(self._give_slices)

    def _give_slices(self) -> None:
        assert self._scheduled_at is not None
        extra = int((time.perf_counter() - self._scheduled_at) / SECONDS_PER_EXTRA_SLICE)
        try:
            for _ in range(min(1 + extra, MAX_SLICES, len(self._waiting))):
                self._waiting.popleft()()
        finally:
            self._scheduled_at = None
            if self._waiting:
                self._schedule()
