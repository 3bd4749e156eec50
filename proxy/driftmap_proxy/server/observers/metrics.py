"""Prometheus metrics. Every label comes from the config or a fixed table, never from a client."""

import os
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from operator import attrgetter

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from driftmap_proxy.server.exchange import Exchange

# Where this is set as prometheus_client is imported, it keeps every value in a file there.
SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
DURATION_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 160)

_labels = attrgetter("probe", "route", "endpoint", "status", "error", "policy", "choice")


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"driftmap_{name}", meaning, labels, registry=registry)

        def seconds(name: str, meaning: str) -> Histogram:
            name = f"driftmap_{name}_seconds"
            return Histogram(name, meaning, ["route"], buckets=DURATION_BUCKETS, registry=registry)

        # `labels` costs more than counting does, so what it returns is kept.
        self._requests = cache(
            counter("requests", "Live requests.", "route", "endpoint", "status", "error").labels
        )
        self._choices = cache(
            counter(
                "policy_requests",
                "Live requests by the policy that they gained.",
                *("route", "policy", "country", "persona"),
            ).labels
        )
        self._unknown = cache(
            counter(
                "unknown_values", "Countries and personas that we do not hold.", "route", "kind"
            ).labels
        )
        self._tokens = cache(counter("tokens", "Tokens of live requests.", "route", "type").labels)
        self._probes = cache(counter("probe_requests", "Probes.", "route", "status").labels)
        self._duration = cache(seconds("request_duration", "Time to a reply's end.").labels)
        self._first_byte = cache(seconds("first_byte", "Time to a reply's first byte.").labels)
        self.reloads = counter("config_reloads", "Changes of config or policy.", "result")
        self.dropped_rows = counter("traffic_rows_dropped", "Rows that the traffic log lost.")
        self.dropped_spans = counter("spans_dropped", "Spans that the collector never got.")
        self.in_flight = Gauge(
            "driftmap_requests_in_flight",
            "Open requests, probes included.",
            registry=registry,
            multiprocess_mode="livesum",
        )
        self.config_ok = Gauge(
            "driftmap_config_ok",
            "0 while a broken file leaves the last good config in force.",
            registry=registry,
            multiprocess_mode="livemin",
        )
        self.config_ok.set(1)
        if os.environ.get(SHARED_FOLDER_VARIABLE):
            self._registry = CollectorRegistry()
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
        else:
            ProcessCollector(registry=registry)

    def record(self, exchanges: Sequence[Exchange]) -> None:
        groups: defaultdict[object, list[Exchange]] = defaultdict(list)
        for exchange in exchanges:
            groups[_labels(exchange)].append(exchange)
        for alike in groups.values():
            self._record_alike(alike)

    def _record_alike(self, alike: list[Exchange]) -> None:
        first, count = alike[0], len(alike)
        route, (country, persona, unknown) = first.route, first.choice
        if first.probe:
            self._probes(route, first.status).inc(count)
            return
        self._requests(route, first.endpoint, first.status, first.error or "").inc(count)
        if not route:
            return
        code = country.code if country else ""
        self._choices(route, first.policy, code, persona or "").inc(count)
        for kind in unknown:
            self._unknown(route, kind).inc(count)
        given = made = 0
        for exchange in alike:
            self._duration(route).observe(exchange.duration)
            if exchange.first_byte is not None:
                self._first_byte(route).observe(exchange.first_byte)
            given += exchange.input_tokens or 0
            made += exchange.output_tokens or 0
        if given:
            self._tokens(route, "input").inc(given)
        if made:
            self._tokens(route, "output").inc(made)

    def exposition(self) -> tuple[bytes, bytes]:
        """The page and its content type."""
        return generate_latest(self._registry), CONTENT_TYPE_PLAIN_0_0_4.encode()
