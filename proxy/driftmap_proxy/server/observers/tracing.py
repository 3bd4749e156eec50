"""Spans and metrics in OpenTelemetry's GenAI conventions. Imported only if they are exported."""

import time
from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from opentelemetry.metrics import Meter

from driftmap_core.spans import Attributes, Span, encode_attributes
from driftmap_core.telemetry import Telemetry
from driftmap_policies.choice import Choice
from driftmap_policies.errors import ErrorCode
from driftmap_proxy.server.exchange import Exchange
from driftmap_proxy.server.observers.metrics import DURATION_BUCKETS
from driftmap_proxy.server.routing import Route
from driftmap_proxy.upstreams.base import UpstreamRequest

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


class _Call(NamedTuple):
    """What is known of a call when it begins."""

    name: str
    attributes: Attributes


class _Outcome(NamedTuple):
    """The fields of an `Exchange` that its span shows, and that many exchanges have in common."""

    model: str
    status: int
    error: ErrorCode | None
    policy: str
    choice: Choice
    key: str
    probe: bool


_outcome = attrgetter(*_Outcome._fields)
_Target = tuple[str, str, str, str]
"""The operation, the route's name, its provider and the model."""


class Tracing:
    def __init__(self, telemetry: Telemetry) -> None:
        self._tracer = telemetry.tracer
        self._instruments = _Instruments(telemetry.meter) if telemetry.meter else None
        self._open: dict[Exchange, tuple[_Target, Span | None]] = {}

    def begin(self, exchange: Exchange, route: Route, request: UpstreamRequest) -> None:
        """Continues the client's trace, and makes our span the parent of the upstream's."""
        operation = "chat" if exchange.is_chat else exchange.endpoint
        model = route.model or route.name  # never the client's own text
        target, span = (operation, route.name, route.provider, model), None
        if self._tracer:
            span, request.headers = self._tracer.start(*_call(target), request.headers)
        self._open[exchange] = target, span

    def end(self, exchanges: Sequence[Exchange]) -> None:
        to_epoch = time.time() - time.perf_counter()
        for exchange in exchanges:
            target, span = self._open.pop(exchange, (None, None))
            if target and span and self._tracer:
                attributes = _span_attributes(target, _outcome(exchange))
                attributes += _count_attribute("input", exchange.input_tokens)
                attributes += _count_attribute("output", exchange.output_tokens)
                ended_ns = int((to_epoch + exchange.started + exchange.duration) * 1e9)
                self._tracer.end(span, attributes, ended_ns, exchange.status >= 400)
            if target and self._instruments and not exchange.probe and exchange.is_chat:
                failure = _failure_attributes(exchange.status, exchange.error)
                self._instruments.record(exchange, _call(target).attributes | failure)


@lru_cache(maxsize=1024)
def _call(target: _Target) -> _Call:
    operation, route, provider, model = target
    attributes = {
        "gen_ai.operation.name": operation,
        "gen_ai.provider.name": PROVIDERS.get(provider, provider),
        "gen_ai.request.model": model,
        "driftmap.route": route,
    }
    return _Call(f"{operation} {model}", attributes)


def _failure_attributes(status: int, error: ErrorCode | None) -> Attributes:
    return {"error.type": str(error or status)} if status >= 400 else {}


@lru_cache(maxsize=1024)
def _span_attributes(target: _Target, fields: tuple[Any, ...]) -> bytes:
    outcome = _Outcome(*fields)
    country, persona, _ = outcome.choice
    values = {
        "gen_ai.response.model": outcome.model,
        "http.response.status_code": outcome.status,
        "driftmap.policy": outcome.policy,
        "driftmap.country": country and country.code,
        "driftmap.persona": persona,
        "driftmap.key": outcome.key,
        "driftmap.probe": outcome.probe,
    }
    known = {name: value for name, value in values.items() if value not in (None, "")}
    failure = _failure_attributes(outcome.status, outcome.error)
    return encode_attributes(_call(target).attributes | failure | known)


@lru_cache(maxsize=4096)
def _count_attribute(kind: str, tokens: int | None) -> bytes:
    return b"" if tokens is None else encode_attributes({f"gen_ai.usage.{kind}_tokens": tokens})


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
