"""Against local servers that speak Anthropic's, Ollama's and Azure's protocols."""

import http.client
import json
import sys
from contextlib import closing

import openai
import pytest

from driftmap_proxy.upstreams.translated import missing_extra
from tests.support.clients import CLIENTS
from tests.support.processes import wait_for
from tests.support.proxy import HELLO, refusing_port, serving
from tests.support.wire import Wire

CONFIG = """
routes:
  claude:
    upstream:
      {model: anthropic/claude-sonnet-4-5, api_base: WIRE, api_key: up-secret, headers: {X-Team: a}}
    policy: house.yaml
  theirs: {upstream: {model: anthropic/claude-sonnet-4-5, api_base: WIRE}}
  ollama: {upstream: {model: ollama_chat/llama3.1, api_base: WIRE}, policy: house.yaml}
  azure:
    upstream:
      {model: azure/gpt, api_base: WIRE, api_key: up-secret, query: {api-version: 2024-10-21}}
  router: {upstream: {model: openrouter/a/b, api_base: WIRE, api_key: up-secret}}
  down: {upstream: {model: anthropic/claude-sonnet-4-5, api_base: CLOSED, api_key: up-secret}}
"""
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
TOOLS = [{"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}]
CITY = {"city": "Amman"}
BODIES = {
    "/v1/chat/completions": {"messages": HELLO},
    "/v1/responses": {"input": "Hi"},
    "/v1/messages": {"messages": HELLO, "max_tokens": 50},
}


def anthropic_events(tool):
    block = {"type": "tool_use", "id": "t1", "name": "weather", "input": {}}
    deltas = [{"type": "input_json_delta", "partial_json": p} for p in ('{"city":', '"Amman"}')]
    if not tool:
        block = {"type": "text", "text": ""}
        deltas = [{"type": "text_delta", "text": text} for text in ("Hel", "lo")]
    stop = {"stop_reason": "tool_use" if tool else "end_turn"}
    events = [
        {"type": "message_start", "message": anthropic_message([], None)},
        {"type": "content_block_start", "index": 0, "content_block": block},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 7}},
        {"type": "message_stop"},
    ]
    return [f"event: {one['type']}\ndata: {json.dumps(one)}\n\n".encode() for one in events]


def anthropic_message(content, stop):
    head = {"id": "m1", "type": "message", "role": "assistant", "model": "bot-2026"}
    usage = {"input_tokens": 11, "output_tokens": 7}
    return head | {"content": content, "stop_reason": stop, "usage": usage}


def ollama_line(content, done=False, **more):
    message = {"role": "assistant", "content": content, **more}
    line = {"model": "bot-2026", "created_at": "2026-01-01T00:00:00Z", "message": message}
    last = {"done_reason": "stop", "prompt_eval_count": 11, "eval_count": 7} if done else {}
    return json.dumps(line | {"done": done} | last).encode() + b"\n"


def provider(visit):
    stream, tool = visit.json.get("stream"), "tools" in visit.json
    if visit.target == "/v1/messages" and stream:
        visit.stream(*anthropic_events(tool))
    elif visit.target == "/v1/messages" and tool:
        call = {"type": "tool_use", "id": "t1", "name": "weather", "input": CITY}
        visit.answer(anthropic_message([call], "tool_use"))
    elif visit.target == "/v1/messages":
        visit.answer(anthropic_message([{"type": "text", "text": "Hello"}], "end_turn"))
    elif visit.target == "/api/show":
        visit.answer({"template": "{{ .Tools }} tools", "capabilities": ["completion", "tools"]})
    elif visit.target == "/api/chat":
        calls = {"tool_calls": [{"function": {"name": "weather", "arguments": CITY}}]}
        if stream:
            lines = [ollama_line("", **calls)] if tool else [ollama_line("Hel"), ollama_line("lo")]
            visit.stream(*lines, ollama_line("", True), content_type="application/x-ndjson")
        else:
            visit.answer(ollama_line("", True, **calls) if tool else ollama_line("Hello", True))
    else:
        Wire.usual(visit)


def chats(wire):
    return [visit for visit in wire.visits if visit.target != "/api/show"]


def on_chat(wire, script):
    wire.script = lambda visit: (provider if visit.target == "/api/show" else script)(visit)


@pytest.fixture(scope="module")
def translating(shared_wire, tmp_path_factory):
    folder = tmp_path_factory.mktemp("translated")
    (folder / "house.yaml").write_text("prompt: Be kind.")
    env = {"OLLAMA_API_BASE": shared_wire.url}
    with refusing_port() as closed, pytest.MonkeyPatch.context() as patch:
        patch.delenv("ANTHROPIC_API_KEY", raising=False)
        config = CONFIG.replace("WIRE", f'"{shared_wire.url}"')
        config = config.replace("CLOSED", f'"http://127.0.0.1:{closed}"')
        with serving(folder, config, env=env) as proxy:
            yield proxy


@pytest.fixture
def proxy(translating, wire):
    wire.script = provider
    return translating


@pytest.fixture
def client(proxy):
    with openai.OpenAI(base_url=f"{proxy.url}/v1", api_key="own-key", max_retries=0) as client:
        yield client


@pytest.mark.parametrize("route", ["claude", "ollama", "azure"])
def test_plain_and_streamed(client, wire, route):
    reply = client.chat.completions.create(model=route, messages=HELLO)
    assert (reply.choices[0].message.content, reply.usage.total_tokens) == ("Hello", 18)
    chunks = list(client.chat.completions.create(model=route, messages=HELLO, stream=True))
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == "Hello"
    assert chunks[-1].choices[0].finish_reason == "stop"
    assert [b"Be kind." in visit.body for visit in chats(wire)] == [route != "azure"] * 2


@pytest.mark.parametrize("route", ["claude", "ollama"])
def test_tool_calls(client, route):
    reply = client.chat.completions.create(model=route, messages=HELLO, tools=TOOLS)
    (call,) = reply.choices[0].message.tool_calls
    assert (call.function.name, json.loads(call.function.arguments)) == ("weather", CITY)
    chunks = client.chat.completions.create(model=route, messages=HELLO, tools=TOOLS, stream=True)
    calls = [call for chunk in chunks for call in chunk.choices[0].delta.tool_calls or ()]
    assert json.loads("".join(call.function.arguments or "" for call in calls)) == CITY


def test_the_responses_api_carries_the_policy(client, wire):
    assert client.responses.create(model="claude", input="Hi").output_text == "Hello"
    events = list(client.responses.create(model="claude", input="Hi", stream=True))
    assert "".join(e.delta for e in events if e.type == "response.output_text.delta") == "Hello"
    assert events[-1].type == "response.completed"
    assert [visit.json["system"][0]["text"] for visit in wire.visits] == ["Be kind."] * 2


def test_each_provider_gets_the_right_key(client, wire):
    for route in ("claude", "theirs", "azure"):
        client.chat.completions.create(model=route, messages=HELLO)
    claude, theirs, azure = wire.visits
    assert (claude.headers["x-api-key"], claude.headers["X-Team"]) == ("up-secret", "a")
    assert theirs.headers["x-api-key"] == "own-key"
    assert azure.headers["api-key"] == "up-secret"
    assert azure.target == "/openai/deployments/gpt/chat/completions?api-version=2024-10-21"


@pytest.mark.parametrize("path", BODIES)
def test_no_field_of_the_body_changes_the_address_or_the_key(proxy, wire, path):
    with Wire() as elsewhere:
        body = {"model": "claude"} | BODIES[path]
        for name, value in {
            **{"api_base": elsewhere.url, "base_url": elsewhere.url, "api_key": "other"},
            **{"extra_headers": {"x-api-key": "other"}, "custom_llm_provider": "openai"},
            "mock_response": "Made up",
        }.items():
            response = proxy.send(body | {name: value}, path=path)
            assert b"Hello" in response.body
            assert response.getheader("X-Driftmap-Ignored") == name
            assert wire.last.headers.get_all("x-api-key") == ["up-secret"]
        wire.visits.clear()
        tool = {"type": "mcp", "server_label": "a", "server_url": elsewhere.url}
        assert proxy.send(body | {"tools": [tool]}, path=path).status == 400
        assert not wire.visits
        image = {"type": "image_url", "image_url": {"url": f"{elsewhere.url}/a.png"}}
        for route in ("claude", "ollama"):
            proxy.chat(route, messages=[{"role": "user", "content": [image]}])
        assert not elsewhere.visits


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("status", [400, 401, 429, 500])
@pytest.mark.parametrize("route", ["claude", "ollama", "azure"])
def test_a_refusal_keeps_its_status_and_is_not_retried(proxy, wire, route, status, stream):
    cause = "Not today" + (", up-secret" if route != "ollama" else "")
    body = {"error": cause if route == "ollama" else {"type": "some_error", "message": cause}}
    advice = {"Retry-After": "7", "X-Should-Retry": "false"}
    on_chat(wire, lambda visit: visit.answer(body, status, advice))
    response = proxy.chat(route, stream=stream)
    assert (response.status, response.getheader("Retry-After")) == (status, "7")
    assert response.getheader("X-Should-Retry") == "false"
    assert "Not today" in json.loads(response.body)["error"]["message"]
    assert b"up-secret" not in response.body
    assert b"127.0.0.1" not in response.body
    assert len(chats(wire)) == 1


@pytest.mark.parametrize("stream", [False, True])
def test_a_provider_that_is_down_is_a_502(proxy, stream):
    response = proxy.chat("down", stream=stream)
    assert (response.status, response.error["code"]) == (502, "upstream_unreachable")


def test_a_field_that_the_provider_lacks_is_named(proxy):
    response = proxy.chat("claude", logit_bias={"1": 1})
    assert response.status == 400
    assert b"logit_bias" in response.body


SEARCH = {"type": "file_search", "vector_store_ids": ["vs_1"]}


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"conversation": "conv_1"}, "conversation"),
        ({"prompt": {"id": "pmpt_1"}}, "prompt"),
        ({"moderation": {"model": "a"}}, "moderation"),
        ({"background": True}, "background"),
        ({"tools": [SEARCH]}, "file_search"),
        ({"input": [{"type": "additional_tools", "tools": [SEARCH]}, *HELLO]}, "file_search"),
    ],
)
def test_what_would_be_lost_or_run_elsewhere_is_refused(proxy, wire, fields, named):
    response = proxy.send({"model": "claude", "input": "Hi"} | fields, path="/v1/responses")
    assert response.status == 400
    assert f"`{named}`" in response.error["message"]
    assert not wire.visits


def test_an_earlier_response_that_is_not_held_is_refused(client, wire):
    first = client.responses.create(model="claude", input="Hi", background=False)
    with pytest.raises(openai.BadRequestError):
        client.responses.create(model="claude", input="And?", previous_response_id=first.id)
    assert len(wire.visits) == 1


@pytest.mark.parametrize("ending", ["die", "end"])
@pytest.mark.parametrize(
    ("route", "path"),
    [
        ("claude", "chat/completions"),
        ("ollama", "chat/completions"),
        ("claude", "responses"),
        ("claude", "messages"),
        ("ollama", "messages"),
    ],
)
def test_a_stream_cut_short_gets_no_invented_end(proxy, wire, route, path, ending):
    begun = anthropic_events(False)[:3] if route == "claude" else [ollama_line("Hel")]
    on_chat(wire, lambda visit: (visit.begin(), visit.write(*begun)))
    body = {"model": route, "stream": True} | BODIES[f"/v1/{path}"]
    with closing(proxy.begin(body, path=f"/v1/{path}")) as connection:
        response = connection.getresponse()
        getattr(chats(wire)[-1], ending)()
        with pytest.raises(http.client.IncompleteRead) as failure:
            response.read()
    for invented in (b"[DONE]", b'"stop"', b"response.completed", b"message_stop"):
        assert invented not in failure.value.partial


@pytest.mark.parametrize("begun", [False, True])
@pytest.mark.parametrize("route", ["claude", "ollama"])
def test_a_client_that_hangs_up_cancels_the_provider(proxy, wire, route, begun):
    events = anthropic_events(False)[:3] if route == "claude" else [ollama_line("Hel")]
    on_chat(wire, lambda visit: begun and (visit.begin(), visit.write(*events)))
    with closing(proxy.begin_chat(route, stream=True)) as connection:
        (visit,) = wait_for(lambda: chats(wire))
        if begun:
            with connection.getresponse() as response:
                assert response.read(4) == b"data"
    wait_for(lambda: visit.connection.fileno() == -1, timeout=30)


def test_litellm_logs_no_text(proxy, wire):
    on_chat(wire, lambda visit: visit.answer({"content": "a private answer"}))
    assert proxy.chat("claude", messages=[{"role": "user", "content": "private"}]).status >= 500
    assert "private" not in str(proxy.log())


def test_a_path_in_the_relay_list_is_never_translated(tmp_path):
    with Wire() as wire:
        wire.script = provider
        upstream = f"{{model: anthropic/claude-sonnet-4-5, api_base: '{wire.url}', api_key: k}}"
        config = f'routes: {{"*": {{upstream: {upstream}, policy: cultural, relay: [chat]}}}}'
        with serving(tmp_path, config) as proxy:
            assert proxy.send({"messages": HELLO}, method="PUT").status == 404
            assert not wire.visits
            assert proxy.send({"messages": HELLO}).status == 200


@pytest.mark.parametrize("route", ["claude", "ollama", "azure", "router"])
def test_a_stream_and_a_plain_reply_name_one_model(proxy, route):
    clients = ["chat", "responses", "messages"] if route in ("claude", "ollama") else ["chat"]
    said = [
        CLIENTS[name](proxy.url).ask(route, HELLO, stream)
        for name in clients
        for stream in (False, True)
    ]
    assert {one.text for one in said} == {"Hello"}
    assert len({one.model for one in said}) == 1, [one.model for one in said]


@pytest.mark.parametrize(
    "field",
    [
        {"safety_identifier": "s"},
        {"prompt_cache_key": "k"},
        {"store": True},
        {"metadata": {"a": "b"}},
    ],
    ids=str,
)
@pytest.mark.parametrize("route", ["claude", "ollama", "azure", "router"])
def test_a_field_is_passed_on_or_refused(proxy, wire, route, field):
    response, [name] = proxy.chat(route, **field), field
    if response.status == 200:
        assert field.items() <= chats(wire)[-1].json.items()
    else:
        assert (response.status, name.encode() in response.body) == (400, True)


@pytest.mark.parametrize("path", BODIES)
@pytest.mark.parametrize("route", ["claude", "ollama"])
def test_an_unknown_field_is_left_out_and_named(proxy, wire, route, path):
    extra = {"session_id": "s1", "unset": None, "a\r\nb: é": 1, "background": False}
    response = proxy.send({"model": route} | BODIES[path] | extra, path=path)
    assert b"Hello" in response.body
    assert "a%0D%0Ab%3A%20%C3%A9" in response.getheader("X-Driftmap-Ignored").split(", ")
    assert "session_id" in response.getheader("X-Driftmap-Ignored").split(", ")
    assert not extra.keys() & chats(wire)[-1].json.keys()
    assert "X-Driftmap-Ignored" not in proxy.chat(route).headers


@pytest.mark.parametrize("name", ["background", "conversation", "moderation", "prompt"])
def test_a_field_without_which_the_chat_would_differ_is_refused(proxy, wire, name):
    response = proxy.send({"model": "claude", "input": "Hi", name: True}, path="/v1/responses")
    assert (response.status, f"`{name}`" in response.error["message"]) == (400, True)
    assert not wire.visits


def test_a_provider_whose_package_is_missing_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "google.auth", None)
    assert "`driftmap[vertex]`" in missing_extra("vertex_ai/gemini-2.5-pro")
    assert missing_extra("anthropic/claude-sonnet-4-5") is None
