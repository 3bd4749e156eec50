"""`/v1/messages`, relayed."""

import http.client
import json
from contextlib import closing

import anthropic
import pytest

from tests.support.processes import wait_for
from tests.support.proxy import HELLO

PATH, POLICY = "/v1/messages", "Be plain for Jordan."
BODY = {"model": "bot", "max_tokens": 9, "messages": HELLO}
START = (
    b'event: message_start\r\ndata: {"type":"message_start","message":{"content":[],'
    b'"model":"claude-9","usage":{"input_tokens":5,"cache_read_input_tokens":700}}}\r\n\r\n'
)
END = (
    b'event: message_delta\ndata: {"type":"message_delta","usage":{"output_tokens":42}}\n\n'
    b'event: message_stop\ndata: {"type":"message_stop"}\n\n'
)


@pytest.fixture
def client(proxy):
    with anthropic.Anthropic(base_url=proxy.url, api_key="web-secret", max_retries=0) as client:
        yield client


@pytest.mark.parametrize("path", [PATH, f"{PATH}/count_tokens"])
def test_the_policy_follows_the_cached_prefix_and_no_other_byte_changes(proxy, wire, path):
    sent = (
        b'{ "system" : [ {"type":"text", "text":"caf\\u00e9",'
        b' "cache_control":{"type":"ephemeral"}} %s],'
        b' "n": 123456789012345678901234567890, "model":"%s", "messages":[{"role":"user"}]}'
    )
    response = proxy.send(sent % (b"", b"bot"), path=f"{path}?beta=true")
    block = b',{"type":"text","text":"%s"}' % POLICY.encode()
    assert (wire.last.target, wire.last.body) == (f"{path}?beta=true", sent % (block, b"bot-1"))
    assert response.getheader("X-Driftmap-Policy").startswith("house@")


@pytest.mark.parametrize(
    ("system", "expected"),
    [
        (None, POLICY),
        ("Sell.", f"Sell.\n\n{POLICY}"),
        (f"Sell. {POLICY}", f"Sell. {POLICY}"),
        ([], [{"type": "text", "text": POLICY}]),
        ([{"type": "text", "text": POLICY}], [{"type": "text", "text": POLICY}]),
    ],
)
def test_the_policy_joins_any_system_once(proxy, wire, system, expected):
    proxy.send(BODY | {"system": system}, path=PATH)
    assert (wire.last.json["system"], wire.last.json["messages"]) == (expected, HELLO)


def test_a_bot_that_drops_system_gets_it_in_the_first_turn(proxy, wire):
    proxy.send(BODY | {"model": "deaf"}, path=PATH)
    assert wire.last.json["messages"][0]["content"] == f"{POLICY}\n\nHi"
    assert "system" not in wire.last.json


def test_the_clients_key_is_replaced_and_its_other_headers_pass(client, wire):
    wire.script = lambda visit: visit.answer({"input_tokens": 14})
    beta = {"anthropic-beta": "a-beta"}
    assert (
        client.messages.count_tokens(model="bot", messages=HELLO, extra_headers=beta).input_tokens
        == 14
    )
    headers = wire.last.headers
    assert headers.get_all("x-api-key") == ["upstream-secret"]
    assert (headers["anthropic-version"], headers["anthropic-beta"]) == (
        client.default_headers["anthropic-version"],
        "a-beta",
    )
    assert "web-secret" not in str(headers)


def test_a_stream_keeps_its_bytes_and_its_usage_is_logged(proxy, wire):
    pieces = [START[:30], START[30:], b": ping\n\n" * 600, END]
    wire.script = lambda visit: visit.stream(*pieces)
    assert proxy.send(BODY | {"stream": True}, path=PATH).body == b"".join(pieces)
    [row] = wait_for(lambda: proxy.rows("model = 'claude-9' AND output_tokens = 42"))
    assert (row["input_tokens"], row["status"]) == (705, 200)


@pytest.mark.parametrize("whole", [False, True])
def test_a_stream_that_ends_by_closing_is_whole_only_after_message_stop(proxy, wire, whole):
    sent = START + END.replace(b"42", b"43") * whole

    def script(visit):
        visit.head(200, {"Content-Type": "text/event-stream", "Connection": "close"})
        visit.connection.sendall(sent)
        visit.die()

    wire.script = script
    if whole:
        assert proxy.send(BODY, path=PATH).body == sent
    else:
        with pytest.raises(http.client.IncompleteRead):
            proxy.send(BODY, path=PATH)


def test_a_client_that_hangs_up_cancels_the_upstream(proxy, wire):
    wire.script = lambda visit: (visit.begin(), visit.write(START))
    with closing(proxy.begin(BODY, path=PATH)) as connection, connection.getresponse() as response:
        assert response.read(5) == b"event"
    wait_for(lambda: wire.last.connection.fileno() == -1)


@pytest.mark.parametrize(
    ("change", "key", "status", "kind"),
    [
        ({}, "wrong", 401, "authentication_error"),
        ({}, "narrow-secret", 403, "permission_error"),
        ({"system": 7}, "web-secret", 400, "invalid_request_error"),
        ({"messages": []}, "web-secret", 400, "invalid_request_error"),
        ({"model": "down"}, "web-secret", 502, "api_error"),
    ],
)
def test_errors_have_anthropics_shape(client, change, key, status, kind):
    with pytest.raises(anthropic.APIStatusError) as raised:
        client.with_options(api_key=key).messages.create(**BODY | change)
    body = raised.value.body
    assert (raised.value.status_code, body["type"], body["error"]["type"]) == (
        status,
        "error",
        kind,
    )


def test_a_second_system_field_cannot_bypass_the_policy(proxy, wire):
    body = json.dumps(BODY | {"system": "a"}).replace("{", '{"system": "b", ', 1)
    assert proxy.send(body.encode(), path=PATH).status == 200
    assert wire.last.body.count(b'"system"') == 1
    assert wire.last.json["system"].startswith("a\n\nBe ")


def test_the_client_lists_the_routes(client):
    first, *_ = client.models.list()
    assert (first.type, first.display_name) == ("model", "bot")
