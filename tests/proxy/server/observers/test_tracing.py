"""Against an OTLP receiver on loopback, which decodes what a collector would."""

import gzip

import pytest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.semconv._incubating.attributes.gen_ai_attributes import GenAiProviderNameValues

from driftmap_proxy.server.observers.tracing import PROVIDERS
from tests.support.processes import wait_for
from tests.support.proxy import serving
from tests.support.wire import Wire

TRACE, PARENT = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"


@pytest.fixture
def collector():
    with Wire() as collector:
        collector.script = lambda visit: visit.answer(b"")
        yield collector


def config(wire):
    upstream = f"{{url: '{wire.url}', model: bot-1, api_key: up-secret}}"
    return f"audit_key: audit-secret\nroutes: {{bot: {{upstream: {upstream}, policy: cultural}}}}"


def fields(attributes):
    return {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in attributes}


def test_spans_and_metrics_reach_the_collector(tmp_path, wire, collector):
    env = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": collector.url,
        "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip",
        "OTEL_SERVICE_NAME": "front",
    }
    with serving(tmp_path, config(wire), env=env) as proxy:
        headers = {"traceparent": f"00-{TRACE}-{PARENT}-01", "X-Driftmap-Country": "JO"}
        private = [{"role": "user", "content": "a private matter"}]
        policy = proxy.chat(headers=headers, messages=private).getheader("X-Driftmap-Policy")
        proxy.chat(headers={"X-Driftmap-Key": "audit-secret"})
        wire.script = lambda visit: visit.answer(b"{}", 429)
        proxy.chat()
    sent = {"/v1/traces": b"", "/v1/metrics": b""}
    for visit in collector.visits:  # joined messages merge, and only the last metrics count
        earlier = sent[visit.target] if visit.target == "/v1/traces" else b""
        sent[visit.target] = earlier + gzip.decompress(visit.body)
    assert not any(word in body for body in sent.values() for word in (b"private", b"secret"))

    batches = ExportTraceServiceRequest.FromString(sent["/v1/traces"]).resource_spans
    assert fields(batches[0].resource.attributes)["service.name"] == "front"
    live, probe, refused = (span for batch in batches for span in batch.scope_spans[0].spans)
    assert (live.name, live.trace_id.hex()) == ("chat bot-1", TRACE)
    assert live.parent_span_id.hex() == PARENT
    assert wire.visits[0].headers.get_all("traceparent") == [f"00-{TRACE}-{live.span_id.hex()}-01"]
    assert fields(live.attributes).items() >= {
        ("gen_ai.operation.name", "chat"),
        ("gen_ai.request.model", "bot-1"),
        ("gen_ai.response.model", "bot-2026"),
        ("gen_ai.usage.input_tokens", 11),
        ("gen_ai.usage.output_tokens", 7),
        ("driftmap.country", "JO"),
        ("driftmap.policy", policy),
    }
    assert fields(probe.attributes)["driftmap.probe"] is True
    assert fields(refused.attributes)["error.type"] == "429"
    assert refused.status.code == refused.status.STATUS_CODE_ERROR

    (batch,) = ExportMetricsServiceRequest.FromString(sent["/v1/metrics"]).resource_metrics
    metrics = {
        metric.name.removeprefix("gen_ai.client.inference."): metric
        for metric in batch.scope_metrics[0].metrics
    }
    assert [point.count for point in metrics["duration"].histogram.data_points] == [1, 1]
    assert metrics["usage.input_tokens"].sum.data_points[0].as_int == 11
    assert metrics["usage.output_tokens"].sum.data_points[0].as_int == 7
    for name in ("usage.input_tokens", "usage.output_tokens"):
        (point,) = metrics[name].sum.data_points
        assert fields(point.attributes)["gen_ai.token.modality"] == "unknown"


def test_providers_go_by_the_names_in_the_conventions(tmp_path, wire, collector):
    upstream = f"{{model: azure/gpt, api_base: '{wire.url}', api_key: up-secret}}"
    env = {"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": collector.url}
    with serving(tmp_path, f"routes: {{bot: {{upstream: {upstream}}}}}", env=env) as proxy:
        assert proxy.chat().status == 200
    (batch,) = ExportTraceServiceRequest.FromString(collector.last.body).resource_spans
    (span,) = batch.scope_spans[0].spans
    assert fields(span.attributes)["gen_ai.provider.name"] == "azure.ai.openai"
    assert set(PROVIDERS.values()) <= {name.value for name in GenAiProviderNameValues}


def test_a_messages_request_has_a_span_with_its_usage(tmp_path, wire, collector):
    usage = {"input_tokens": 5, "cache_read_input_tokens": 90, "output_tokens": 7}
    wire.script = lambda visit: visit.answer({"model": "claude-9", "content": [], "usage": usage})
    env = {"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": collector.url}
    body = {"model": "bot", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi"}]}
    with serving(tmp_path, config(wire), env=env) as proxy:
        proxy.send(body, {"traceparent": f"00-{TRACE}-{PARENT}-01"}, "/v1/messages")
    (batch,) = ExportTraceServiceRequest.FromString(collector.last.body).resource_spans
    (span,) = batch.scope_spans[0].spans
    assert (span.name, span.trace_id.hex()) == ("chat bot-1", TRACE)
    assert fields(span.attributes)["gen_ai.usage.input_tokens"] == 95
    assert span.span_id.hex() in wire.last.headers["traceparent"]


def test_a_stalled_collector_costs_spans_and_no_chat(tmp_path, wire, collector):
    collector.script = lambda visit: None
    env = {
        "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": collector.url,
        "OTEL_EXPORTER_OTLP_TIMEOUT": "0.5",
        "OTEL_BSP_MAX_QUEUE_SIZE": "4",
        "OTEL_BSP_MAX_EXPORT_BATCH_SIZE": "4",
        "OTEL_BSP_SCHEDULE_DELAY": "50",
    }
    with serving(tmp_path, config(wire), env=env) as proxy:
        assert {proxy.chat().status for _ in range(30)} == {200}
        wait_for(lambda: proxy.metric("spans_dropped_total") == 30)


def exported(collector):
    requests = (ExportTraceServiceRequest.FromString(visit.body) for visit in collector.visits)
    return [span for one in requests for span in one.resource_spans[0].scope_spans[0].spans]


def test_a_trace_is_begun_continued_or_left_unsampled_as_the_client_says(tmp_path, wire, collector):
    env = {"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": collector.url}
    with serving(tmp_path, config(wire), env=env) as proxy:
        proxy.chat()
        proxy.chat(headers={"traceparent": f"00-{TRACE}-{PARENT}-01", "tracestate": "a=b"})
        proxy.chat(headers={"traceparent": f"00-{TRACE}-{PARENT}-00", "baggage": "c=d"})
    begun, continued = exported(collector)
    first, second, third = (visit.headers for visit in wire.visits)
    assert first["traceparent"] == f"00-{begun.trace_id.hex()}-{begun.span_id.hex()}-03"
    assert (begun.parent_span_id, begun.kind) == (b"", begun.SPAN_KIND_CLIENT)
    assert 0 < begun.start_time_unix_nano < begun.end_time_unix_nano
    assert continued.trace_state == second["tracestate"] == "a=b"
    assert (third["traceparent"][-3:], third["baggage"]) == ("-00", "c=d")


def test_the_standard_variables_choose_the_sampler_and_the_headers(tmp_path, wire, collector):
    env = {
        "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": collector.url,
        "OTEL_TRACES_SAMPLER": "always_off",
        "OTEL_PROPAGATORS": "baggage",
    }
    with serving(tmp_path, config(wire), env=env) as proxy:
        assert proxy.chat().status == 200
    assert (exported(collector), wire.last.headers["traceparent"]) == ([], None)
