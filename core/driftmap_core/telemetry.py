"""OpenTelemetry, set up from the standard `OTEL_*` variables. Without them no SDK is loaded."""

import os
import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import TYPE_CHECKING

from driftmap_core.errors import ConfigError

if TYPE_CHECKING:
    from opentelemetry.metrics import Meter
    from opentelemetry.sdk.resources import Resource

    from driftmap_core.spans import Tracer

PROTOCOL = "http/protobuf"
SCOPE = "driftmap"
FLUSH_SECONDS = 5


@dataclass
class Telemetry:
    """`tracer` and `meter` are None for a signal that is not exported."""

    tracer: "Tracer | None" = None
    meter: "Meter | None" = None
    _shutdowns: list[Callable[[], object]] = field(default_factory=list)

    def close(self) -> None:
        """Exports what is still queued, waiting at most `FLUSH_SECONDS`."""
        deadline = time.monotonic() + FLUSH_SECONDS
        threads = [threading.Thread(target=shutdown, daemon=True) for shutdown in self._shutdowns]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))


def start_telemetry(service: str, dropped: Callable[[int], None] = lambda _: None) -> Telemetry:
    """`OTEL_SERVICE_NAME` overrides `service`. `dropped` is called with a count of lost spans."""
    telemetry = Telemetry()
    traces, metrics = _is_exported("TRACES"), _is_exported("METRICS")
    if traces or metrics:
        resource = _resource(service)
        if traces:
            _start_traces(telemetry, resource, dropped)
        if metrics:
            _start_metrics(telemetry, resource)
    return telemetry


def _otel_variable(*names: str) -> str:
    values = (os.environ.get(f"OTEL_{name}", "").strip().lower() for name in names)
    return next(filter(None, values), "")


def _is_exported(signal: str) -> bool:
    exporter = _otel_variable(f"{signal}_EXPORTER")
    endpoint = _otel_variable(f"EXPORTER_OTLP_{signal}_ENDPOINT", "EXPORTER_OTLP_ENDPOINT")
    if _otel_variable("SDK_DISABLED") == "true" or not (
        "otlp" in exporter if exporter else endpoint
    ):
        return False
    protocol = _otel_variable(f"EXPORTER_OTLP_{signal}_PROTOCOL", "EXPORTER_OTLP_PROTOCOL")
    if protocol not in ("", PROTOCOL):
        raise ConfigError(
            f"OTLP is exported as {PROTOCOL}, not {protocol}: set OTEL_EXPORTER_OTLP_PROTOCOL to "
            "that, and the endpoint to the collector's HTTP port (usually 4318)"
        )
    return True


def _resource(service: str) -> "Resource":
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource

    defaults = {
        "service.name": service,
        "service.version": version("driftmap"),
        "service.instance.id": str(uuid.uuid4()),  # keeps each process's counters apart
    }
    return Resource.create(defaults).merge(OTELResourceDetector().detect())


def _start_traces(
    telemetry: Telemetry, resource: "Resource", dropped: Callable[[int], None]
) -> None:
    from driftmap_core.spans import Tracer

    telemetry.tracer = Tracer(resource, SCOPE, dropped)
    telemetry._shutdowns.append(telemetry.tracer.close)


def _start_metrics(telemetry: Telemetry, resource: "Resource") -> None:
    from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
    from opentelemetry.sdk.metrics import MeterProvider
    from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader

    reader = PeriodicExportingMetricReader(OTLPMetricExporter())
    provider = MeterProvider([reader], resource, shutdown_on_exit=False)
    telemetry.meter = provider.get_meter(SCOPE)
    telemetry._shutdowns.append(provider.shutdown)
