"""Holds request bodies: reads them within a shared memory budget, and hands them on in chunks."""

import mmap
import time
from collections.abc import Generator

import anyio

from driftmap_core.files import MB
from driftmap_policies.asgi import ClientDisconnected, Message, Receive
from driftmap_policies.errors import RETRY_SOON, ErrorCode, HttpError
from driftmap_policies.scanner import Pause, Raw

SMALL_BYTES = 64 * 1024  # a body up to this size is outside the budget, and never waits
MAPPED_BYTES = MB  # a larger body gets pages of its own, which go back to the system with it
CHUNK_BYTES = 256 * 1024
WAIT_SECONDS = 10
STALL_SECONDS = 5  # without a byte, after which a body gives way to one that waits


class Budget:
    """The memory that the large bodies of one process share. One alone may exceed it."""

    def __init__(self, max_mb: float) -> None:
        self.max_mb = max_mb
        self.used = 0
        self._waiting: dict[Payload, tuple[int, anyio.Event]] = {}

    @property
    def is_awaited(self) -> bool:
        return bool(self._waiting)

    async def reserve(self, payload: "Payload", size: int) -> None:
        """Waits in turn for the memory. Raises a 503 after `WAIT_SECONDS`."""
        if not self._waiting and self._grant(payload, size):
            return
        _, granted = self._waiting[payload] = size, anyio.Event()
        try:
            with anyio.move_on_after(WAIT_SECONDS):
                await granted.wait()
        finally:
            self._waiting.pop(payload, None)
            self.shrink(payload, payload.reserved)  # those behind it may fit
        if not granted.is_set():
            message = f"Other large requests take up the limit of {self.max_mb:g} MB."
            raise HttpError(ErrorCode.OVERLOADED, message, headers=RETRY_SOON)

    async def grow(self, payload: "Payload", size: int, limit: int) -> None:
        """For a body of unknown length. It takes what has arrived, while that leaves room for one
        body of `limit` bytes, and otherwise waits for that room: so one of them can always end."""
        if self._waiting or not self._grant(payload, size, spare=limit):
            await self.reserve(payload, limit)

    def shrink(self, payload: "Payload", size: int) -> None:
        self.used -= payload.reserved - size
        payload.reserved = size
        while self._waiting:
            first, (wanted, granted) = next(iter(self._waiting.items()))
            if not self._grant(first, wanted):
                break
            del self._waiting[first]
            granted.set()

    def _grant(self, payload: "Payload", size: int, spare: int = 0) -> bool:
        others = self.used - payload.reserved
        if (others or spare) and others + size + spare > self.max_mb * MB:
            return False
        self.used = others + size
        payload.reserved = size
        return True


class Payload:
    """The bytes of one request. Call `release` when they are no longer needed."""

    __slots__ = ("_budget", "pause", "pieces", "reserved", "taken_at")

    def __init__(self, pause: Pause, budget: Budget | None = None) -> None:
        self.pieces: list[bytes | memoryview] = []
        self.reserved = 0
        self.taken_at = 0.0  # when `chunks` last gave part of a large body, by `time.perf_counter`
        self.pause = pause
        self._budget = budget

    async def read(self, receive: Receive, declared: bytes | None, max_mb: float) -> Raw:
        """Reads the whole body. One that is declared to be past the limit gets a 413 unread."""
        limit, expected, size = int(max_mb * MB), int(declared or 0), 0
        if expected > limit:
            raise _too_large(max_mb)
        if expected > SMALL_BYTES and self._budget:
            await self._budget.reserve(self, expected)
        buffer: Raw = _pages(expected) if expected > MAPPED_BYTES else b""
        while True:
            message = await (self._receive_or_give_way(receive) if self.reserved else receive())
            if message["type"] == "http.disconnect":
                raise ClientDisconnected
            chunk: bytes = message.get("body", b"")
            if size + len(chunk) > limit:
                raise _too_large(max_mb)
            buffer = _extended(buffer, size, chunk)
            size += len(chunk)
            if size > max(SMALL_BYTES, self.reserved) and self._budget:
                await self._budget.grow(self, size, limit)
            if not message.get("more_body"):
                break
            await self.pause()
        if self.reserved > size and self._budget:
            self._budget.shrink(self, size)
        raw = buffer if size == len(buffer) else buffer[:size]
        self.pieces = [memoryview(raw)]
        return raw

    async def _receive_or_give_way(self, receive: Receive) -> Message:
        while True:
            with anyio.move_on_after(STALL_SECONDS):
                return await receive()
            if self._budget and self._budget.is_awaited:
                message = "The body stopped arriving, and other requests need its memory."
                raise HttpError(ErrorCode.REQUEST_TIMEOUT, message)

    @property
    def size(self) -> int:
        return sum(map(len, self.pieces))

    def joined(self) -> bytes:
        return b"".join(self.pieces)

    def replaced(self, content: bytes) -> "Payload":
        """Another body for the same request. It is not counted in the budget."""
        other = Payload(self.pause)
        other.pieces = [content]
        return other

    def chunks(self) -> Generator[bytes]:
        """A small body is one chunk, and an empty one has none."""
        if self.size <= CHUNK_BYTES:
            yield from filter(None, [self.joined()])
            return
        for piece in self.pieces:
            for start in range(0, len(piece), CHUNK_BYTES):
                self.taken_at = time.perf_counter()
                yield bytes(piece[start : start + CHUNK_BYTES])

    def release(self) -> None:
        self.pieces = []
        if self.reserved and self._budget:
            self._budget.shrink(self, 0)


def _extended(buffer: Raw, size: int, chunk: bytes) -> Raw:
    """The buffer with `chunk` after its first `size` bytes. A body in one chunk is not copied."""
    if not buffer:
        return chunk
    # A body can outgrow its declared length, where a middleware before ours inflates it.
    if isinstance(buffer, bytes) or (
        isinstance(buffer, mmap.mmap) and size + len(chunk) > len(buffer)
    ):
        buffer = bytearray(buffer[:size])
    buffer[size : size + len(chunk)] = chunk
    return buffer


def _pages(size: int) -> mmap.mmap:
    """Unlike a `bytearray`, it is neither cleared at once nor copied as it fills."""
    return mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)


def _too_large(max_mb: float) -> HttpError:
    message = f"The body is larger than the limit of {max_mb:g} MB."
    return HttpError(ErrorCode.BODY_TOO_LARGE, message)
