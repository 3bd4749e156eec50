"""The traffic log: a bounded queue on the request path, and a thread that writes it out."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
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

BATCH_ROWS = 500  # each takes about 1 KB while it is written, which the process then keeps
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
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="traffic-log", daemon=True)
        self._thread.start()

    def add(self, exchange: Exchange) -> None:
        """Queues a row. A request without a route gets none, so bad keys cannot fill the store."""
        if exchange.probe or not exchange.route:
            return
        if exchange.follow_up or (exchange.api and not exchange.is_chat):  # these are not chats
            return
        if len(self._queue) >= self._max_queued:
            self._dropped(1)
            return
        now, (country, persona, _) = datetime.now(UTC), exchange.choice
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
        self._queue.append((row, exchange.rollout and self._side_marks(exchange, now.hour)))

    def _side_marks(self, exchange: Exchange, hour: int) -> SideMarks:
        assert exchange.rollout
        if (marks := exchange.marks) is None:
            return _unmarked(exchange.rollout)
        tools = tuple({self._tools.capped(exchange.route, name, hour) for name in marks.tools})
        return SideMarks(*exchange.rollout, marks.filtered, tools)

    def close(self) -> None:
        self._stopping.set()
        self._thread.join(FLUSH_SECONDS)
        if lost := len(self._queue):
            log.error("Stopping with traffic rows unwritten.", extra={"rows": lost})

    def _run(self) -> None:
        self._flush()
        while not self._stopping.wait(WRITE_SECONDS):
            self._flush()
        self._flush()
        self._database.close()

    def _flush(self) -> None:
        self._database.attempt(self._write_and_expire)

    def _write_and_expire(self, store: Store) -> None:
        self._write(store)
        if time.monotonic() >= self._expire_at and not self._stopping.is_set():
            more = traffic.expire(store, self._retention())
            self._expire_at = time.monotonic() + (0 if more else EXPIRE_SECONDS)

    def _write(self, store: Store) -> None:
        """Writes only the rows queued now. Taking new ones too would make every batch tiny."""
        left = len(self._queue)
        while left:
            batch = [self._queue[at] for at in range(min(left, BATCH_ROWS))]
            traffic.record(store, [row for row, _ in batch], [marks for _, marks in batch])
            for _ in batch:
                self._queue.popleft()
            left -= len(batch)
