"""Spans and metrics in OpenTelemetry's GenAI conventions. Imported only if they are exported."""

from typing import TYPE_CHECKING, Any, NamedTuple

from opentelemetry.metrics import Meter

from driftmap_core.telemetry import Telemetry
from driftmap_proxy.server.exchange import Exchange
from driftmap_proxy.server.observers.metrics import DURATION_BUCKETS
from driftmap_proxy.server.routing import Route
from driftmap_proxy.upstreams.base import UpstreamRequest

if TYPE_CHECKING:
    from driftmap_core.spans import Span

# litellm's prefixes, where the conventions have another name for the provider.
PROVIDERS = {
    "azure": "azure.ai.openai",
    "azure_ai": "azure.ai.inference",
    "bedrock": "aws.bedrock",
    "cohere_chat": "cohere",
    "gemini": "gcp.gemini",
    "mistral": "mistral_ai",
    "vertex_ai": "gcp.vertex_ai",
    "watsonx": "ibm.watsonx.ai",
    "xai": "x_ai",
}


class _OpenRequest(NamedTuple):
    attributes: dict[str, Any]
    span: "Span | None"


class Tracing:
    def __init__(self, telemetry: Telemetry) -> None:
        self._tracer = telemetry.tracer
        self._instruments = _Instruments(telemetry.meter) if telemetry.meter else None
        self._open: dict[Exchange, _OpenRequest] = {}

    def begin(self, exchange: Exchange, route: Route, request: UpstreamRequest) -> None:
        """Continues the client's trace, and makes our span the parent of the upstream's."""
        operation = "chat" if exchange.is_chat else exchange.endpoint
        model = route.model or route.name  # never the client's own text
        attributes = {
            "gen_ai.operation.name": operation,
            "gen_ai.provider.name": PROVIDERS.get(route.provider, route.provider),
            "gen_ai.request.model": model,
            "driftmap.route": route.name,
        }
        span = None
        if self._tracer:
            span, passed = self._tracer.start(
                f"{operation} {model}", attributes, dict(request.headers)
            )
            kept = [pair for pair in request.headers if pair[0] not in passed]
            request.headers = [*kept, *passed.items()]
        self._open[exchange] = _OpenRequest(attributes, span)

    def end(self, exchange: Exchange) -> None:
        if exchange not in self._open:
            return
        attributes, span = self._open.pop(exchange)
        if exchange.status >= 400:
            attributes["error.type"] = str(exchange.error or exchange.status)
        if span and self._tracer:
            span.attributes = attributes | _outcome_attributes(exchange)
            span.failed = exchange.status >= 400
            self._tracer.end(span)
        if self._instruments and not exchange.probe and exchange.is_chat:
            self._instruments.record(exchange, attributes)


def _outcome_attributes(exchange: Exchange) -> dict[str, Any]:
    country, persona, _ = exchange.choice
    values = {
        "gen_ai.response.model": exchange.model,
        "gen_ai.usage.input_tokens": exchange.input_tokens,
        "gen_ai.usage.output_tokens": exchange.output_tokens,
        "http.response.status_code": exchange.status,
        "driftmap.policy": exchange.policy,
        "driftmap.country": country and country.code,
        "driftmap.persona": persona,
        "driftmap.key": exchange.key,
        "driftmap.probe": exchange.probe,
    }
    return {name: value for name, value in values.items() if value not in (None, "")}


class _Instruments:
    def __init__(self, meter: Meter) -> None:
        prefix = "gen_ai.client.inference"
        self._duration, self._first_chunk = (
            meter.create_histogram(name, "s", explicit_bucket_boundaries_advisory=DURATION_BUCKETS)
            for name in (f"{prefix}.duration", f"{prefix}.time_to_first_chunk")
        )
        self._input = meter.create_counter(f"{prefix}.usage.input_tokens", "{token}")
        self._output = meter.create_counter(f"{prefix}.usage.output_tokens", "{token}")

    def record(self, exchange: Exchange, attributes: dict[str, Any]) -> None:
        self._duration.record(exchange.duration, attributes)
        if exchange.streamed and exchange.first_byte is not None:
            self._first_chunk.record(exchange.first_byte, attributes)
        # Required of these counters, and a reply's totals do not tell text from images or sound.
        attributes = attributes | {"gen_ai.token.modality": "unknown"}
        if exchange.input_tokens:
            self._input.add(exchange.input_tokens, attributes)
        if exchange.output_tokens:
            self._output.add(exchange.output_tokens, attributes)
