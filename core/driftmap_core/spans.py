"""Records client spans and exports them over OTLP. Imported only if telemetry is exported.

The sampler, propagators, queue and HTTP client are OpenTelemetry's, so their `OTEL_*` variables
apply. Its span objects and their encoder are not used: they cost as much as relaying a chat.
"""

import os
import random
import time
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, ClassVar

from msgspec import Struct
from opentelemetry import propagate, trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1 import trace_pb2
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExportResult
from opentelemetry.sdk.trace.sampling import DEFAULT_ON, Decision
from opentelemetry.trace import SpanContext, SpanKind, TraceFlags

Attributes = dict[str, Any]
"""Each value is a string, an integer or a flag."""

Header = tuple[bytes, bytes]

_W3C_HEADERS = frozenset((b"traceparent", b"tracestate", b"baggage"))
_CLIENT = trace_pb2.Span.SPAN_KIND_CLIENT
_LOCAL = trace_pb2.SPAN_FLAGS_CONTEXT_HAS_IS_REMOTE_MASK
_REMOTE = _LOCAL | trace_pb2.SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK
_NEW_TRACE = b"00-%%032x-%%016x-%02x" % (TraceFlags.SAMPLED | TraceFlags.RANDOM_TRACE_ID)


class Span(Struct):
    """One that is sampled."""

    name: str
    trace_id: int
    span_id: int
    started_ns: int
    parent_id: int = 0  # 0 for the first span of a trace
    trace_state: str = ""
    attributes: bytes = b""
    ended_ns: int = 0
    failed: bool = False
    number: int = 0  # counts the spans that have ended
    context: ClassVar = SpanContext(1, 1, False, TraceFlags(TraceFlags.SAMPLED))
    """The SDK's queue reads only whether this is sampled."""


class Tracer:
    """`dropped` is called with a count of lost spans."""

    def __init__(self, resource: Resource, scope: str, dropped: Callable[[int], None]) -> None:
        self._sampler = TracerProvider(resource=resource, shutdown_on_exit=False).sampler
        self._queue: Any = BatchSpanProcessor(_Exporter(resource, scope, dropped))
        self._numbers = count(1)
        self._has_defaults = "OTEL_PROPAGATORS" not in os.environ and self._sampler is DEFAULT_ON

    def start(
        self, name: str, attributes: Attributes, headers: list[Header]
    ) -> tuple[Span | None, list[Header]]:
        """A span in the trace that `headers` name, and those headers with it as the parent."""
        span_id = random.getrandbits(64) or 1
        if self._has_defaults and _W3C_HEADERS.isdisjoint(dict(headers)):
            span = Span(name, random.getrandbits(128) or 1, span_id, time.time_ns())
            return span, [*headers, (b"traceparent", _NEW_TRACE % (span.trace_id, span_id))]
        outer = propagate.extract({n.decode(): v.decode(errors="replace") for n, v in headers})
        parent = trace.get_current_span(outer).get_span_context()
        trace_id = parent.trace_id or random.getrandbits(128) or 1
        sampling = self._sampler.should_sample(outer, trace_id, name, SpanKind.CLIENT, attributes)
        sampled = sampling.decision is Decision.RECORD_AND_SAMPLE
        flags = TraceFlags.SAMPLED if sampled else TraceFlags.DEFAULT
        if not parent.is_valid or parent.trace_flags.random_trace_id:
            flags |= TraceFlags.RANDOM_TRACE_ID
        context = SpanContext(trace_id, span_id, False, TraceFlags(flags), sampling.trace_state)
        passed: dict[str, str] = {}
        propagate.inject(passed, trace.set_span_in_context(trace.NonRecordingSpan(context), outer))
        headers = [pair for pair in headers if pair[0].decode() not in passed]
        headers += [(header.encode(), value.encode()) for header, value in passed.items()]
        state = context.trace_state.to_header()
        span = Span(name, trace_id, span_id, time.time_ns(), parent.span_id, state)
        return span if sampled else None, headers

    def end(self, span: Span, attributes: bytes, ended_ns: int, failed: bool) -> None:
        """`attributes` joins one or more results of `encode_attributes`."""
        span.attributes, span.ended_ns, span.failed = attributes, ended_ns, failed
        span.number = next(self._numbers)
        self._queue.on_end(span)

    def close(self) -> None:
        """Exports what is still queued."""
        self._queue.shutdown()


class _Exporter(OTLPSpanExporter):
    def __init__(self, resource: Resource, scope: str, dropped: Callable[[int], None]) -> None:
        super().__init__()
        self._resource = [_key_value(*pair) for pair in resource.attributes.items()]
        self._scope = scope
        self._dropped = dropped
        self._last_number = 0

    def export(self, spans: Sequence[Any]) -> SpanExportResult:
        # A full queue drops its oldest spans, which leaves gaps in the numbers.
        self._dropped(spans[-1].number - self._last_number - len(spans))
        self._last_number = spans[-1].number
        request = ExportTraceServiceRequest()
        batch = request.resource_spans.add(resource={"attributes": self._resource})
        encoded = batch.scope_spans.add(scope={"name": self._scope}).spans
        for span in spans:
            _encode(span, encoded.add())
        if self._client.export(request.SerializeToString()).success:
            return SpanExportResult.SUCCESS
        self._dropped(len(spans))
        return SpanExportResult.FAILURE


def _encode(span: Span, into: trace_pb2.Span) -> None:
    into.MergeFromString(span.attributes)
    into.name, into.kind = span.name, _CLIENT
    into.trace_id, into.span_id = span.trace_id.to_bytes(16), span.span_id.to_bytes(8)
    into.start_time_unix_nano, into.end_time_unix_nano = span.started_ns, span.ended_ns
    into.flags = _REMOTE if span.parent_id else _LOCAL
    if span.parent_id:
        into.parent_span_id, into.trace_state = span.parent_id.to_bytes(8), span.trace_state
    if span.failed:
        into.status.code = trace_pb2.Status.STATUS_CODE_ERROR


def encode_attributes(attributes: Attributes) -> bytes:
    """A span with these attributes alone. Encoded messages merge when they are joined."""
    pairs = [_key_value(*pair) for pair in attributes.items()]
    return bytes(trace_pb2.Span(attributes=pairs).SerializeToString())


def _key_value(name: str, value: object) -> KeyValue:
    if isinstance(value, bool):
        return KeyValue(key=name, value=AnyValue(bool_value=value))
    if isinstance(value, int):
        return KeyValue(key=name, value=AnyValue(int_value=value))
    return KeyValue(key=name, value=AnyValue(string_value=str(value)))
