"""Records client spans and exports them over OTLP. Imported only if traces are exported.

The sampler, propagators, queue and HTTP client are OpenTelemetry's, so their `OTEL_*` variables
apply. Its span objects and their encoder are not used: they cost as much as relaying a chat.
"""

import logging
import os
import random
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from opentelemetry import propagate, trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1 import trace_pb2
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExportResult
from opentelemetry.sdk.trace.sampling import Decision
from opentelemetry.trace import SpanContext, SpanKind, TraceFlags

Attributes = dict[str, Any]
"""Each value is a string, an integer or a flag."""

_W3C_HEADERS = frozenset(("traceparent", "tracestate", "baggage"))
_LOCAL = trace_pb2.SPAN_FLAGS_CONTEXT_HAS_IS_REMOTE_MASK
_REMOTE = _LOCAL | trace_pb2.SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK


@dataclass(slots=True)
class Span:
    name: str
    context: SpanContext
    parent_id: int  # 0 for the first span of a trace
    attributes: Attributes
    started_ns: int
    ended_ns: int = 0
    failed: bool = False


class Tracer:
    """`dropped` is called with a count of lost spans."""

    def __init__(self, resource: Resource, scope: str, dropped: Callable[[int], None]) -> None:
        def count_overflow(record: logging.LogRecord) -> bool:
            """Counts the SDK's log line for each dropped span, its only report of a full queue."""
            if overflow := str(record.msg).startswith("Queue full"):
                dropped(1)
            return not overflow

        # First in the list, since the SDK's own filter hides repeats.
        logging.getLogger("opentelemetry.sdk._shared_internal").filters.insert(0, count_overflow)
        self._sampler = TracerProvider(resource=resource, shutdown_on_exit=False).sampler
        self._queue: Any = BatchSpanProcessor(_Exporter(resource, scope, dropped))
        self._w3c_only = "OTEL_PROPAGATORS" not in os.environ

    def start(
        self, name: str, attributes: Attributes, headers: Mapping[str, str]
    ) -> tuple[Span, dict[str, str]]:
        """A span in the trace that `headers` name, and the headers that make it a parent."""
        is_new = self._w3c_only and _W3C_HEADERS.isdisjoint(headers)
        outer = None if is_new else propagate.extract(headers)
        parent = trace.get_current_span(outer).get_span_context()
        trace_id = parent.trace_id or random.getrandbits(128) or 1
        sampling = self._sampler.should_sample(outer, trace_id, name, SpanKind.CLIENT, attributes)
        flags = (
            TraceFlags.SAMPLED
            if sampling.decision is Decision.RECORD_AND_SAMPLE
            else TraceFlags.DEFAULT
        )
        if not parent.is_valid or parent.trace_flags.random_trace_id:
            flags |= TraceFlags.RANDOM_TRACE_ID
        span_id = random.getrandbits(64) or 1
        context = SpanContext(trace_id, span_id, False, TraceFlags(flags), sampling.trace_state)
        span = Span(name, context, parent.span_id, attributes, time.time_ns())
        if is_new:
            return span, {"traceparent": f"00-{trace_id:032x}-{span_id:016x}-{flags:02x}"}
        passed: dict[str, str] = {}
        propagate.inject(passed, trace.set_span_in_context(trace.NonRecordingSpan(context), outer))
        return span, passed

    def end(self, span: Span) -> None:
        span.ended_ns = time.time_ns()
        self._queue.on_end(span)  # of which it reads only `context`

    def close(self) -> None:
        """Exports what is still queued."""
        self._queue.shutdown()


class _Exporter(OTLPSpanExporter):
    def __init__(self, resource: Resource, scope: str, dropped: Callable[[int], None]) -> None:
        super().__init__()
        self._resource = [_key_value(*pair) for pair in resource.attributes.items()]
        self._scope = scope
        self._dropped = dropped

    def export(self, spans: Sequence[Any]) -> SpanExportResult:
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
    context = span.context
    into.MergeFromString(b"".join(map(_attribute, span.attributes, span.attributes.values())))
    into.name, into.kind = span.name, trace_pb2.Span.SPAN_KIND_CLIENT
    into.trace_id, into.span_id = context.trace_id.to_bytes(16), context.span_id.to_bytes(8)
    into.start_time_unix_nano, into.end_time_unix_nano = span.started_ns, span.ended_ns
    into.flags = _REMOTE if span.parent_id else _LOCAL
    if span.parent_id:
        into.parent_span_id = span.parent_id.to_bytes(8)
        into.trace_state = context.trace_state.to_header()
    if span.failed:
        into.status.code = trace_pb2.Status.STATUS_CODE_ERROR


@lru_cache(maxsize=4096, typed=True)
def _attribute(name: str, value: object) -> bytes:
    """A span with this attribute alone. Encoded messages merge when they are joined."""
    return bytes(trace_pb2.Span(attributes=[_key_value(name, value)]).SerializeToString())


def _key_value(name: str, value: object) -> KeyValue:
    if isinstance(value, bool):
        return KeyValue(key=name, value=AnyValue(bool_value=value))
    if isinstance(value, int):
        return KeyValue(key=name, value=AnyValue(int_value=value))
    return KeyValue(key=name, value=AnyValue(string_value=str(value)))
