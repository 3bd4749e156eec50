"""The traffic log: a bounded queue on the request path, and a thread that writes it out."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import lru_cache

from driftmap_core.settings import Retention
from driftmap_core.settings.rollout import Side
from driftmap_core.store import Store, traffic
from driftmap_core.store.rollout_traffic import SideMarks
from driftmap_proxy.apis.marks import OTHER_TOOL
from driftmap_proxy.server.database import BackgroundStore
from driftmap_proxy.server.exchange import Exchange

log = logging.getLogger(__name__)

BATCH_ROWS = 1000  # in one transaction
WRITE_SECONDS = 1
EXPIRE_SECONDS = 600
FLUSH_SECONDS = 10  # how long a stop waits for the database
# Clients can choose the names of models and tools, so those in an hour's totals are capped.
MAX_NAMES = 50
OTHER_MODEL = "(other)"


@lru_cache(maxsize=4096)
def _unmarked(rollout: tuple[str, Side, str]) -> SideMarks:
    return SideMarks(*rollout, False, ())


class _HourlyNames:
    def __init__(self, other: str) -> None:
        self._other = other
        self._seen: dict[str, set[str]] = {}
        self._hour = -1

    def capped(self, route: str, name: str, hour: int) -> str:
        if hour != self._hour:
            self._seen, self._hour = {}, hour
        seen = self._seen.setdefault(route, set())
        if len(seen) < MAX_NAMES:
            seen.add(name)
        return name if name in seen else self._other


class TrafficLog:
    def __init__(
        self,
        url: str,
        max_queued: int,
        retention: Callable[[], Retention],
        dropped: Callable[[int], None],
    ) -> None:
        Store(url).close()  # connects to nothing, but a missing driver is an error now
        self._max_queued = max_queued
        self._retention = retention
        self._dropped = dropped
        self._queue: deque[tuple[traffic.Row, SideMarks | None]] = deque()
        self._models, self._tools = _HourlyNames(OTHER_MODEL), _HourlyNames(OTHER_TOOL)
        self._database = BackgroundStore(
            url,
            log,
            failed="The traffic log is held up; chats go on",
            recovered="The traffic log is being written again.",
        )
        self._expire_at = 0.0
        self._stopping = False
        self._due = threading.Event()  # a full batch is written at once, so the queue stays short
        self._thread = threading.Thread(target=self._run, name="traffic-log", daemon=True)
        self._thread.start()

    def add(self, exchanges: Sequence[Exchange]) -> None:
        """Queues rows. A request without a route gets none, so bad keys cannot fill the store."""
        now, queue = datetime.now(UTC), self._queue
        for exchange in exchanges:
            if exchange.probe or not exchange.route:
                continue
            if exchange.follow_up or (exchange.api and not exchange.api.is_chat):  # not chats
                continue
            if len(queue) >= self._max_queued:
                self._dropped(1)
                continue
            country, persona, _ = exchange.choice
            model = exchange.model if exchange.api else ""
            row = traffic.Row(
                now,
                exchange.route,
                country.code if country else "",
                persona or "",
                exchange.policy,
                self._models.capped(exchange.route, model, now.hour) if model else "",
                exchange.key,
                exchange.input_tokens,
                exchange.output_tokens,
                exchange.duration * 1000,
                exchange.first_byte and exchange.first_byte * 1000,
                exchange.status,
            )
            if exchange.marks:
                queue.append((row, self._side_marks(exchange, now.hour)))
            else:
                queue.append((row, exchange.rollout and _unmarked(exchange.rollout)))
        if len(queue) >= BATCH_ROWS and not self._database.failing:
            self._due.set()

    def _side_marks(self, exchange: Exchange, hour: int) -> SideMarks:
        marks = exchange.marks
        assert exchange.rollout and marks
        tools = tuple({self._tools.capped(exchange.route, name, hour) for name in marks.tools})
        return SideMarks(*exchange.rollout, marks.filtered, tools)

    def close(self) -> None:
        self._stopping = True
        self._due.set()
        self._thread.join(FLUSH_SECONDS)
        if lost := len(self._queue):
            log.error("Stopping with traffic rows unwritten.", extra={"rows": lost})

    def _run(self) -> None:
        self._flush()
        while not self._stopping:
            self._due.wait(WRITE_SECONDS)
            self._due.clear()
            self._flush()
        self._flush()
        self._database.close()

    def _flush(self) -> None:
        self._database.attempt(self._write_and_expire)

    def _write_and_expire(self, store: Store) -> None:
        self._write(store)
        if time.monotonic() >= self._expire_at and not self._stopping:
            more = traffic.expire(store, self._retention())
            self._expire_at = time.monotonic() + (0 if more else EXPIRE_SECONDS)

    def _write(self, store: Store) -> None:
        """Writes only the rows queued now. Taking new ones too would make every batch tiny."""
        left = len(self._queue)
        while left:
            # What is queued beyond a batch while the thread wakes goes with it.
            batch = [self._queue[at] for at in range(left if left < 2 * BATCH_ROWS else BATCH_ROWS)]
            rows, sides = zip(*batch, strict=True)
            traffic.record(store, rows, sides)
            for _ in batch:
                self._queue.popleft()
            left -= len(batch)
