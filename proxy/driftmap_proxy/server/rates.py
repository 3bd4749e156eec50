"""Rate limits by key: a token bucket that holds a minute's requests and refills evenly."""

import fcntl
import hashlib
import math
import os
import struct
import time
from pathlib import Path

from driftmap_policies.errors import ErrorCode, HttpError

_MINUTE = 60.0
_TIME = struct.Struct("d")


class RateLimiter:
    """Stores each bucket as the time at which it will be full again."""

    def __init__(self) -> None:
        self._full_at: dict[str, float] = {}

    def consume(self, key: str, rpm: int) -> None:
        """Counts a request, or raises a 429."""
        self._full_at[key] = _next_full_at(self._full_at.get(key, 0.0), rpm)


class SharedRateLimiter(RateLimiter):
    """Stores that time in a file, so that the workers of one proxy share each bucket."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[str, int] = {}

    def consume(self, key: str, rpm: int) -> None:
        if key not in self._files:
            path = self._folder / f"rate-{hashlib.sha256(key.encode()).hexdigest()}"
            self._files[key] = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        file = self._files[key]
        fcntl.flock(file, fcntl.LOCK_EX)
        try:
            (full_at,) = _TIME.unpack(os.pread(file, _TIME.size, 0) or _TIME.pack(0))
            os.pwrite(file, _TIME.pack(_next_full_at(full_at, rpm)), 0)
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)


def _next_full_at(full_at: float, rpm: int) -> float:
    now = time.monotonic()
    owed = max(full_at - now, 0.0) + _MINUTE / rpm
    if owed > _MINUTE:
        wait = (b"retry-after", b"%d" % math.ceil(owed - _MINUTE))
        message = f"This key is limited to {rpm} requests a minute."
        raise HttpError(ErrorCode.RATE_LIMIT_EXCEEDED, message, headers=[wait])
    return now + owed
