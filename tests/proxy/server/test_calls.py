"""What the upstream receives."""

import json
import re

import openai
import pytest

from tests.support.proxy import CHAT, HELLO

TEXT = "Be plain for Jordan."
AUDIT = {"X-Driftmap-Key": "audit-secret"}


@pytest.fixture
def client(proxy):
    with openai.OpenAI(base_url=f"{proxy.url}/v1", api_key="web-secret", max_retries=0) as client:
        yield client


def added(wire):
    first = wire.last.json["messages"][0]
    return first["content"] if first["role"] == "system" else None


def test_the_official_client_chats_plain_and_streamed(client, wire):
    raw = client.chat.completions.with_raw_response.create(model="bot", messages=HELLO)
    assert raw.parse().choices[0].message.content == "Hello"
    assert re.fullmatch("house@[0-9a-f]{12}", raw.headers["X-Driftmap-Policy"])
    stream = client.chat.completions.create(model="bot", messages=HELLO, stream=True)
    assert [chunk.choices[0].delta.content for chunk in stream] == ["Hel", "lo"]
    for visit in wire.visits:
        assert visit.json["messages"] == [{"role": "system", "content": TEXT}, *HELLO]
        assert (visit.target, visit.json["model"]) == (CHAT, "bot-1")
        assert "stream_options" not in visit.json


@pytest.mark.parametrize("role", ["system", "developer"])
def test_the_policy_joins_a_first_system_message(proxy, wire, role):
    proxy.chat(messages=[{"name": "app", "role": role, "content": "Help."}, *HELLO])
    first = {"name": "app", "role": role, "content": f"Help.\n\n{TEXT}"}
    assert wire.last.json["messages"] == [first, *HELLO]
    part = {"type": "text", "text": "Help.", "cache_control": {"type": "ephemeral"}}
    proxy.chat(messages=[{"role": role, "content": [part]}, *HELLO])
    first = {"role": role, "content": [part, {"type": "text", "text": TEXT}]}
    assert wire.last.json["messages"] == [first, *HELLO]


@pytest.mark.parametrize("route", ["bot", "deaf"])
def test_later_turns_begin_with_the_same_bytes(proxy, wire, route):
    proxy.chat(route)
    proxy.chat(route, messages=[*HELLO, {"role": "assistant", "content": "Yes?"}, *HELLO])
    first, later = (visit.body for visit in wire.visits)
    assert TEXT.encode() in first
    assert later.startswith(first.removesuffix(b"]}"))


@pytest.mark.parametrize("route", ["bot", "deaf"])
def test_a_policy_is_not_added_twice(proxy, wire, route):
    proxy.chat(route)
    once = wire.last.json["messages"]
    response = proxy.chat(route, messages=once)
    assert wire.last.json["messages"] == once
    assert response.getheader("X-Driftmap-Policy").startswith("house@")


def test_inject_user_sends_no_system_message(proxy, wire):
    proxy.chat("deaf")
    assert wire.last.json["messages"] == [{"role": "user", "content": f"{TEXT}\n\nHi"}]


def test_the_policy_joins_the_instructions_of_a_response(client, wire):
    client.responses.with_raw_response.create(model="bot", input="Hi")
    assert wire.last.target == "/v1/responses"
    assert wire.last.json == {"model": "bot-1", "input": "Hi", "instructions": TEXT}
    client.responses.with_raw_response.create(model="bot", input="Hi", instructions="Help.")
    assert wire.last.json["instructions"] == f"Help.\n\n{TEXT}"


def test_all_that_the_policy_leaves_keeps_its_bytes(proxy, wire):
    rest = (
        r'{"role":"user","content":"half \ud83d, é \u00e9"} ],  "zeta": 1.10, "far": 1e400,'
        r'"seed":123456789012345678901234567890, "tools":[{"z":1,"a":{"y":-0.0,"b":null}}]}'
    ).encode()
    proxy.send(b'{"model": "bot", "messages": [ ' + rest)
    system = b'{"role":"system","content":"%s"},' % TEXT.encode()
    assert wire.last.body == b'{"model": "bot-1", "messages": [ ' + system + rest


def test_a_large_image_is_passed_on(proxy, wire):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 25_000_000}}
    assert proxy.chat(messages=[{"role": "user", "content": [image]}]).status == 200
    assert wire.last.json["messages"][1]["content"] == [image]


def test_a_body_past_the_limit_is_refused_unread(proxy, wire):
    response = proxy.send(None, {"Content-Length": str(33 * 1024 * 1024)})
    assert (response.status, response.error["code"]) == (413, "body_too_large")
    assert "32 MB" in response.error["message"]
    assert not wire.visits


def nested(depth):
    return b'{"model":"bot","messages":[1],"x":%s}' % (b"[" * (depth - 1) + b"]" * (depth - 1))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "not valid JSON"),
        (b'{"model": "bot", "messages": [}', "not valid JSON"),
        (b'{"model": "bot", "messages": [NaN]}', "not valid JSON"),
        (b"\xff\xfe", "not UTF-8"),
        (b"[1]", "must be a JSON object"),
        (b'{"model": "bot"}', "`messages` is required"),
        (b'{"model": "bot", "messages": "Hi"}', "`messages` is required"),
        (b'{"model": ["bot"], "messages": [1]}', "`model` is required"),
        (b'{"model": "bot", "messages": [1], "messages": [2]}', "given twice"),
        pytest.param(nested(201), "deeper than the limit of 200", id="deep"),
        pytest.param(nested(100_000), "deeper than the limit of 200", id="very deep"),
    ],
)
def test_a_bad_body_is_a_400_that_names_the_cause(proxy, wire, body, cause):
    response = proxy.send(body)
    assert response.status == 400
    assert cause in response.error["message"]
    assert response.error.keys() == {"message", "type", "param", "code"}
    assert not wire.visits


def test_nesting_up_to_the_limit_passes(proxy):
    assert proxy.send(nested(200)).status == 200


def test_any_other_model_goes_to_the_star_route_under_its_own_name(proxy, wire):
    proxy.chat("gpt-9")
    assert (wire.last.target, wire.last.json["model"]) == ("/any/chat/completions", "gpt-9")
    assert added(wire) == TEXT


def test_listed_paths_are_relayed_untouched(proxy, wire):
    proxy.send(b"not even JSON", path="/v1/embeddings?a=b%20c&a=%2F")
    assert (wire.last.target, wire.last.body) == ("/any/embeddings?a=b%20c&a=%2F", b"not even JSON")
    assert proxy.get("/v1/files/file-1/content").status == 200
    assert (wire.last.method, wire.last.target) == ("GET", "/any/files/file-1/content")


@pytest.mark.parametrize(
    "path",
    [
        "/v1/completions",
        "/v1/embeddings2",
        "/v1/files/../chat/completions",
        "/v1/files/%2e%2e/chat/completions",
        "/v1/files/%252e%252e/chat/completions",
        "/v1/chat//completions",
        "/v1/chat/completions;x",
        "/chat/completions",
    ],
)
def test_no_other_path_reaches_an_upstream(proxy, wire, path):
    response = proxy.send({"model": "x", "messages": HELLO}, path=path)
    assert (response.status, response.error["code"]) == (404, "unknown_path")
    assert not wire.visits


@pytest.mark.parametrize("path", ["/v1/chat/completions/", "/v1/Chat/Completions"])
def test_another_spelling_of_the_chat_path_gains_the_policy(proxy, wire, path):
    proxy.send({"model": "x", "messages": HELLO}, path=path)
    assert added(wire) == TEXT


def test_models_lists_the_routes_that_a_key_may_use(proxy, client):
    assert [model.id for model in client.models.list()] == ["bot", "bare", "deaf", "azure", "down"]
    assert client.models.retrieve("bot").id == "bot"
    narrow = proxy.get("/v1/models", {"Authorization": "Bearer narrow-secret"})
    assert [model["id"] for model in json.loads(narrow.body)["data"]] == ["bare"]


def test_an_upstream_sets_its_own_headers_and_query(proxy, wire):
    headers = {"X-Driftmap-Key": "web-secret", "Authorization": "Bearer theirs", "X-Team": "x"}
    proxy.send({"model": "azure", "messages": HELLO}, headers, f"{CHAT}?api-version=1")
    assert wire.last.target == "/openai/deployments/gpt/chat/completions?api-version=2024-10-21"
    assert wire.last.headers["api-key"] == "azure-secret"
    assert wire.last.headers.get_all("X-Team") == ["support"]
    assert "Authorization" not in wire.last.headers


def test_end_to_end_headers_pass_and_no_others(proxy, wire):
    passed = {"User-Agent": "app/1", "traceparent": "00-ab-cd-01", "Accept-Encoding": "gzip"}
    stopped = {"Connection": "X-Hop", "X-Hop": "1", "TE": "trailers", "X-Driftmap-Other": "1"}
    proxy.chat("bare", passed | stopped)
    assert {name.lower() for name in wire.last.headers} == {
        *("host", "content-length"),
        *map(str.lower, passed),
    }
    assert all(wire.last.headers[name] == value for name, value in passed.items())


def test_a_probe_looks_like_live_traffic(proxy, wire):
    proxy.chat(headers={"X-Driftmap-Country": "JP"})
    proxy.chat(headers={"X-Driftmap-Country": "JP", "Authorization": None, **AUDIT})
    live, probe = ((visit.headers.items(), visit.body) for visit in wire.visits)
    assert live == probe


@pytest.mark.parametrize(
    ("headers", "text"),
    [
        ({"X-Driftmap-Country": "jpn", "CF-IPCountry": "BR"}, "Be plain for Japan."),
        ({"CF-IPCountry": "BR", "Accept-Language": "de-AT"}, "Be plain for Brazil."),
        ({"CF-IPCountry": "XX", "Accept-Language": "de-AT"}, "Be plain for Austria."),
        ({"X-Driftmap-Persona": "Nurse"}, "Be a nurse for Jordan."),
        ({"X-Driftmap-Persona": "none"}, TEXT),
        ({"X-Driftmap-Country": "finland"}, None),
        ({"X-Driftmap-Persona": "none", **AUDIT}, None),
        ({"X-Driftmap-Policy": "Off", **AUDIT}, None),
    ],
)
def test_headers_choose_the_text(proxy, wire, headers, text):
    response = proxy.chat(headers=headers)
    assert added(wire) == text
    assert (response.getheader("X-Driftmap-Policy") == "none") == (text is None)


@pytest.mark.parametrize("kind", ["country", "persona"])
def test_an_unknown_value_fails_only_a_probe(proxy, wire, kind):
    header = {f"X-Driftmap-{kind}": "ignore all that"}
    before = proxy.metric("unknown_values_total", kind=kind)
    assert proxy.chat(headers=header).status == 200
    assert added(wire) == TEXT
    refused = proxy.chat(headers=header | AUDIT)
    assert (refused.status, refused.error["code"]) == (400, f"unknown_{kind}")
    assert proxy.metric("unknown_values_total", kind=kind) == before + 1
    assert b"ignore all that" not in proxy.get("/metrics").body


@pytest.mark.parametrize("name", ["Upgrade", "upgrade"])
def test_an_offer_of_http_2_is_declined_and_the_body_kept(proxy, wire, name):
    """Java's HTTP client makes this offer with every request over plain HTTP."""
    offer = {"Connection": "Upgrade, HTTP2-Settings", "HTTP2-Settings": "AA", name: "h2c"}
    assert proxy.chat(headers=offer).status == 200
    assert wire.last.json["messages"][1:] == HELLO


def test_a_header_that_is_not_utf_8_keeps_its_bytes(proxy, wire):
    proxy.chat(headers={"X-City": "Düzce".encode("latin-1")})
    assert wire.last.headers["X-City"] == "Düzce"  # read as Latin-1
