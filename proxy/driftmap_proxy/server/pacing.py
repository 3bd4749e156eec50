"""Shares the event loop between ordinary requests and bulk work.

Bulk work is the reading, scanning and sending of large bodies, and the opening of streams. However
much of it is waiting, it gets one short slice in each turn of the loop, so that other requests
wait for a slice and not for all of it.
"""

import asyncio
import time
from collections import deque

SLICE_SECONDS = 0.0002
# A busy loop has long turns. It gives one more slice for each such time, so bulk work never stops.
SECONDS_PER_EXTRA_SLICE = 0.002
MAX_SLICES = 32


class Pacer:
    def __init__(self) -> None:
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._scheduled_at: float | None = None
        self._slice_ends = 0.0

    async def pause(self) -> None:
        """Returns at once while the current slice lasts."""
        if time.perf_counter() >= self._slice_ends:
            await self.next_slice()

    async def next_slice(self) -> None:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        if self._scheduled_at is None:
            self._schedule()
        await turn
        self._slice_ends = time.perf_counter() + SLICE_SECONDS

    def _schedule(self) -> None:
        self._scheduled_at = time.perf_counter()
        asyncio.get_running_loop().call_soon(self._give_slices)

    def _give_slices(self) -> None:
        assert self._scheduled_at is not None
        extra = int((time.perf_counter() - self._scheduled_at) / SECONDS_PER_EXTRA_SLICE)
        slices, self._scheduled_at = min(1 + extra, MAX_SLICES), None
        while slices and self._waiting:
            if not (turn := self._waiting.popleft()).cancelled():
                turn.set_result(None)
                slices -= 1
        if self._waiting:
            self._schedule()
