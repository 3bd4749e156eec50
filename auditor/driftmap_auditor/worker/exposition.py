"""The text of `/metrics`. Each route's lines are kept, and read again when its rows change."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import cycle

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlmodel import Session

from driftmap_auditor.worker.changes import RouteChanges
from driftmap_auditor.worker.config import Config, ConfigReloader
from driftmap_auditor.worker.gauges import HELP, Sample, route_samples, shared_samples
from driftmap_core.clock import now
from driftmap_core.store import Store, StoreUnavailableError

Lines = dict[str, bytes]
"""The lines of each gauge's samples, by its name in `HELP`."""


class Exposition:
    def __init__(self, store: Store, config: ConfigReloader, writable: Callable[[], bool]) -> None:
        self._store = store
        self._config = config
        self._writable = writable
        self._lock = threading.Lock()
        self._changes = RouteChanges()
        self._read_with: Config | None = None
        self._read_in_month = 0
        self._turns: Iterator[str] = iter(())
        self._stale: set[str] = set()
        self._by_route: dict[str, Lines] = {}
        self._joined: Lines | None = None

    def text(self) -> bytes:
        config = self._config.current
        try:
            with self._store.session() as session:
                samples = list(shared_samples(session, config.settings))
                routes = self._route_lines(session, config)
            samples.append(Sample("worker_store_up", self._writable()))
        except StoreUnavailableError:
            samples, routes = [Sample("worker_store_up", 0)], {}
        shared = _lines([*samples, Sample("worker_config_ok", self._config.error is None)])
        return b"".join(
            part
            for name, header in _HEADERS.items()
            for part in (header, shared.get(name, b""), routes.get(name, b""))
        )

    def refresh(self) -> None:
        """Reads the routes that have changed, and one more in turn: coverage follows traffic."""
        with self._store.session() as session, self._lock:
            self._read_stale(session, self._config.current, in_turn=True)

    def _route_lines(self, session: Session, config: Config) -> Lines:
        with self._lock:
            self._read_stale(session, config, in_turn=False)
            if self._joined is None:
                routes = self._by_route.values()
                self._joined = {n: b"".join(each.get(n, b"") for each in routes) for n in HELP}
            return self._joined

    def _read_stale(self, session: Session, config: Config, *, in_turn: bool) -> None:
        session.rollback()  # a snapshot from before the lock could be older than the lines kept
        routes = config.settings.routes
        if config is not self._read_with or now().month != self._read_in_month:
            self._read_with, self._read_in_month, self._turns = config, now().month, cycle(routes)
            self._by_route, self._stale = {route: {} for route in routes}, set(routes)
        self._stale |= self._changes.poll(session, routes)
        if in_turn:
            self._stale.add(next(self._turns))
        for route in list(self._stale):
            lines = _lines(route_samples(self._store, session, config, route))
            if lines != self._by_route[route]:
                self._by_route[route], self._joined = lines, None
            self._stale.remove(route)


class _Gauge(Collector):
    def __init__(self, name: str, samples: Iterable[Sample] = ()) -> None:
        self._family = GaugeMetricFamily(f"driftmap_{name}", HELP[name])
        for sample in samples:
            self._family.add_sample(self._family.name, sample.labels, sample.number)

    def collect(self) -> list[GaugeMetricFamily]:
        return [self._family]


_HEADERS = {name: generate_latest(_Gauge(name)) for name in HELP}


def _lines(samples: Iterable[Sample]) -> Lines:
    by_name = defaultdict(list)
    for sample in samples:
        if sample.value is not None:
            by_name[sample.name].append(sample)
    return {
        name: generate_latest(_Gauge(name, own)).removeprefix(_HEADERS[name])
        for name, own in by_name.items()
    }
