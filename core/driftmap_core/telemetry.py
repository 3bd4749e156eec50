"""OpenTelemetry, set up from the standard `OTEL_*` variables. Unset, the SDK is not even loaded."""

import os
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import TYPE_CHECKING

from driftmap_core.errors import ConfigError

if TYPE_CHECKING:
    from opentelemetry.metrics import Meter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.trace import Tracer

PROTOCOL = "http/protobuf"
SCOPE = "driftmap"


@dataclass
class Telemetry:
    """`tracer` and `meter` are None for a signal that is not exported."""

    tracer: "Tracer | None" = None
    meter: "Meter | None" = None
    _shutdowns: list[Callable[[], object]] = field(default_factory=list)

    def close(self) -> None:
        """Send what is still queued. It blocks for as long as the exporter's timeout allows."""
        for shutdown in self._shutdowns:
            shutdown()


def start_telemetry(service: str) -> Telemetry:
    """`service` is the name to report unless `OTEL_SERVICE_NAME` gives one."""
    telemetry = Telemetry()
    traces, metrics = _exported("TRACES"), _exported("METRICS")
    if traces or metrics:
        resource = _resource(service)
        if traces:
            _start_traces(telemetry, resource)
        if metrics:
            _start_metrics(telemetry, resource)
    return telemetry


def _setting(*names: str) -> str:
    values = (os.environ.get(f"OTEL_{name}", "").strip().lower() for name in names)
    return next(filter(None, values), "")


def _exported(signal: str) -> bool:
    exporter = _setting(f"{signal}_EXPORTER")
    endpoint = _setting(f"EXPORTER_OTLP_{signal}_ENDPOINT", "EXPORTER_OTLP_ENDPOINT")
    if _setting("SDK_DISABLED") == "true" or not ("otlp" in exporter if exporter else endpoint):
        return False
    protocol = _setting(f"EXPORTER_OTLP_{signal}_PROTOCOL", "EXPORTER_OTLP_PROTOCOL")
    if protocol not in ("", PROTOCOL):
        raise ConfigError(
            f"OTLP is exported as {PROTOCOL}, not {protocol}: set OTEL_EXPORTER_OTLP_PROTOCOL to "
            "that, and the endpoint to the collector's HTTP port (usually 4318)"
        )
    return True


def _resource(service: str) -> "Resource":
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource

    ours = {
        "service.name": service,
        "service.version": version("driftmap"),
        "service.instance.id": str(uuid.uuid4()),  # keeps each process's counters apart
    }
    return Resource.create(ours).merge(OTELResourceDetector().detect())


def _start_traces(telemetry: Telemetry, resource: "Resource") -> None:
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    telemetry.tracer = provider.get_tracer(SCOPE)
    telemetry._shutdowns.append(provider.shutdown)


def _start_metrics(telemetry: Telemetry, resource: "Resource") -> None:
    from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
    from opentelemetry.sdk.metrics import MeterProvider
    from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader

    reader = PeriodicExportingMetricReader(OTLPMetricExporter())
    provider = MeterProvider([reader], resource, shutdown_on_exit=False)
    telemetry.meter = provider.get_meter(SCOPE)
    telemetry._shutdowns.append(provider.shutdown)
