"""The official clients, with only the base URL changed, in front of each kind of bot."""

import http.client
import json
from contextlib import ExitStack, closing
from itertools import permutations

import pytest

from driftmap_core.providers.apis import Api
from driftmap_proxy.apis.translation import translation_from
from tests.support.bot import GREETING, completion
from tests.support.clients import CLIENTS
from tests.support.dialects import BOTS, WEATHER, HomeMadeBot, weather_script
from tests.support.processes import wait_for
from tests.support.proxy import HELLO, serving
from tests.support.wire import DONE, event

POLICY = "Be kind."
PAIRS = list(permutations(BOTS, 2))
BODIES = {
    "chat": {"messages": HELLO},
    "responses": {"input": "Hi"},
    "messages": {"messages": HELLO, "max_tokens": 5000},
}


@pytest.fixture(scope="module")
def shared_bots():
    with ExitStack() as stack:
        kinds = BOTS | {"home-made": HomeMadeBot}
        yield {name: stack.enter_context(kind()) for name, kind in kinds.items()}


@pytest.fixture(scope="module")
def single(shared_bots, shared_wire, tmp_path_factory):
    folder = tmp_path_factory.mktemp("single")
    (folder / "house.yaml").write_text(f"prompt: {POLICY}")
    upstreams = {api: {"url": shared_bots[api].url, "api": api, "model": "m"} for api in BOTS}
    upstreams["home-made"] = {
        "url": f"{shared_bots['home-made'].url}/ask",
        "http": HomeMadeBot.HTTP,
    }
    for api in BOTS:
        upstreams[f"wire-{api}"] = {"url": shared_wire.url, "api": api, "api_key": "up-secret"}
    routes = {name: {"upstream": one, "policy": "house.yaml"} for name, one in upstreams.items()}
    with serving(folder, json.dumps({"routes": routes})) as proxy:
        yield proxy


@pytest.fixture
def bots(shared_bots):
    for bot in shared_bots.values():
        bot.requests, bot.raw, bot.script, bot.streams = [], [], weather_script, "when asked"
    return shared_bots


def post(proxy, client, route, **fields):
    return proxy.send({"model": route} | BODIES[client] | fields, path=f"/v1/{Api(client).path}")


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("upstream", BOTS)
@pytest.mark.parametrize("client", CLIENTS)
def test_a_chat_with_a_tool_call_and_its_result(single, bots, client, upstream, stream):
    chat, options = CLIENTS[client](single.url), {"stream": stream, "system": "You sell tickets."}
    greeting = chat.ask(upstream, HELLO, **options)
    assert (greeting.text, greeting.model) == (GREETING, "scripted-1")
    asked = chat.ask(upstream, HELLO, tools=True, **options)
    [(call_id, name, arguments)] = asked.calls
    assert (name, arguments) == ("weather", {"city": "Amman"})
    turns = [*HELLO, *asked.turns, chat.result(call_id, "sunny")]
    assert chat.ask(upstream, turns, tools=True, **options).text == "It is sunny."
    bot = bots[upstream]
    assert [json.dumps(body).count(POLICY) for body in bot.raw] == [1, 1, 1]
    assert {request.text("system") for request in bot.requests} == {
        f"You sell tickets.\n\n{POLICY}"
    }
    assert {body["model"] for body in bot.raw} == {"m"}
    assert bot.requests[-1].body["tools"][0]["function"]["parameters"] == WEATHER


@pytest.mark.parametrize("streams", ["when asked", "always"])
@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("client", CLIENTS)
def test_every_client_chats_with_a_home_made_bot(single, bots, client, stream, streams):
    bot, chat = bots["home-made"], CLIENTS[client](single.url)
    bot.streams = streams
    greeting = chat.ask("home-made", HELLO, stream)
    assert (greeting.text, greeting.model) == (GREETING, "scripted-1")
    turns = [*HELLO, *greeting.turns, {"role": "user", "content": "Weather?"}]
    assert chat.ask("home-made", turns, stream, tools=True).calls[0][1:] == (
        "weather",
        {"city": "Amman"},
    )
    first, second = bot.raw
    assert (first["message"], second["message"]) == (f"{POLICY}\n\nHi", f"{POLICY}\n\nWeather?")
    assert first["session_id"] == second["session_id"]


@pytest.mark.parametrize(("client", "upstream"), PAIRS)
def test_a_bot_that_streams_unasked_answers_a_plain_request(single, bots, client, upstream):
    bots[upstream].streams = "always"
    chat = CLIENTS[client](single.url)
    assert chat.ask(upstream, HELLO).text == GREETING
    assert chat.ask(upstream, HELLO, tools=True).calls[0][2] == {"city": "Amman"}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("client", "upstream"), PAIRS)
def test_a_reply_that_was_cut_off_or_filtered_says_so(single, bots, client, upstream, stream):
    words = {
        "chat": ["length", "content_filter"],
        "responses": ["max_output_tokens", "content_filter"],
        "messages": ["max_tokens", "refusal"],
    }
    sent = words["chat"]
    if upstream == "chat":
        sent = ["model_length", "content_filter: PROHIBITED_CONTENT"]
    got = []
    for reason in sent:
        bots[upstream].script = lambda request, reason=reason: completion("1", reason)
        got.append(CLIENTS[client](single.url).ask(upstream, HELLO, stream).finish)
    assert got == words[client]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("client", "upstream"), PAIRS)
def test_usage_and_the_providers_model_reach_the_traffic_log(
    single, bots, client, upstream, stream
):
    bots[upstream].mind.model = model = f"{client}-{upstream}-{stream}"
    usage = {"stream_options": {"include_usage": True}} if stream and client == "chat" else {}
    try:
        post(single, client, upstream, stream=stream, **usage)
    finally:
        bots[upstream].mind.model = "scripted-1"
    [row] = wait_for(lambda: single.rows(f"model = '{model}'"))
    assert (row["input_tokens"], row["output_tokens"]) == (len(f"{POLICY}\n\nHi") // 4, 3)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("client", "upstream"), PAIRS)
def test_an_error_keeps_its_status_and_code_in_the_clients_shape(
    single, wire, client, upstream, stream
):
    body = {"error": {"code": "insufficient_quota", "message": "No funds for up-secret."}}
    wire.script = lambda visit: visit.answer(body, 429, {"Retry-After": "7"})
    response = post(single, client, f"wire-{upstream}", stream=stream)
    assert (response.status, response.getheader("Retry-After")) == (429, "7")
    fields = json.loads(response.body)
    assert fields.get("type") == ("error" if client == "messages" else None)
    assert (fields["error"]["code"], fields["error"]["message"]) == (
        "insufficient_quota",
        "No funds for *********.",
    )
    assert len(wire.visits) == 1


@pytest.mark.parametrize("client", ["responses", "messages"])
def test_a_failure_reported_with_200_is_never_an_answer(single, wire, client):
    wire.script = lambda visit: visit.answer(completion("1", "error"))
    assert post(single, client, "wire-chat").status == 502
    wire.script = lambda visit: visit.stream(b'data: {"error": {"code": 429}}\n\n')
    assert post(single, client, "wire-chat", stream=True).status == 429


@pytest.mark.parametrize("ending", [[], [event("", "error"), DONE]], ids=["cut", "error"])
@pytest.mark.parametrize("client", ["responses", "messages"])
def test_a_stream_that_fails_gets_no_invented_end(single, wire, client, ending):
    wire.script = lambda visit: (visit.begin(), visit.write(event("1")))
    body = {"model": "wire-chat", "stream": True} | BODIES[client]
    with closing(single.begin(body, path=f"/v1/{client}")) as connection:
        response = connection.getresponse()
        wire.last.write(*ending)
        wire.last.end()
        with pytest.raises(http.client.IncompleteRead) as failure:
            response.read()
    for invented in (b"message_stop", b"end_turn", b"response.completed"):
        assert invented not in failure.value.partial


@pytest.mark.parametrize("begun", [False, True])
def test_a_client_that_hangs_up_cancels_the_upstream(single, wire, begun):
    wire.script = lambda visit: begun and (visit.begin(), visit.write(event("Hel")))
    body = {"model": "wire-chat", "stream": True} | BODIES["messages"]
    with closing(single.begin(body, path="/v1/messages")) as connection:
        (visit,) = wait_for(lambda: wire.visits)
        if begun:
            with connection.getresponse() as response:
                assert response.read(5) == b"event"
    wait_for(lambda: visit.connection.fileno() == -1, timeout=30)


def test_the_upstream_gets_its_own_key_or_else_the_clients(single, bots, wire):
    post(single, "chat", "wire-messages")
    assert wire.last.headers.get_all("x-api-key") == ["up-secret"]
    CLIENTS["messages"](single.url).ask("chat", HELLO, extra_headers={"X-Team": "a"})
    CLIENTS["chat"](single.url).ask("messages", HELLO)
    to_chat, to_messages = (
        {name.lower(): value for name, value in bots[api].requests[0].headers.items()}
        for api in ("chat", "messages")
    )
    assert (to_chat["authorization"], to_chat["x-team"]) == ("Bearer own-key", "a")
    assert to_messages["x-api-key"] == "own-key"


SCHEMA = {"name": "n", "schema": WEATHER}
FUNCTION = {"name": "weather", "parameters": WEATHER}
SHARED = {"temperature": 0.3, "top_p": 0.3, "top_k": 3, "service_tier": "auto"}
OPENAI = SHARED | {
    **{"user": "u1", "safety_identifier": "s1", "prompt_cache_key": "k", "store": True},
    **{"tool_choice": "required", "parallel_tool_calls": False, "top_logprobs": 2},
}
EXAMPLES = {
    "chat": OPENAI
    | {"max_tokens": 77, "max_completion_tokens": 77, "n": 2, "stop": ["Z"], "seed": 7}
    | {"presence_penalty": 0.5, "frequency_penalty": 0.5, "logit_bias": {"1": 1}, "logprobs": True}
    | {"response_format": {"type": "json_object"}, "reasoning_effort": "low", "verbosity": "low"}
    | {"functions": [FUNCTION], "function_call": "none", "web_search_options": {}}
    | {"thinking": {"type": "enabled", "budget_tokens": 2000}, "modalities": ["audio"]}
    | {
        "audio": {"voice": "ash", "format": "wav"},
        "prediction": {"type": "content", "content": "x"},
    },
    "responses": OPENAI
    | {"instructions": "Be brief.", "max_output_tokens": 77, "reasoning": {"effort": "low"}}
    | {"text": {"format": {"type": "json_object"}}, "include": ["reasoning.encrypted_content"]}
    | {"truncation": "auto", "previous_response_id": "resp_1"},
    "messages": SHARED
    | {
        "system": "Be brief.",
        "max_tokens": 77,
        "stop_sequences": ["Z"],
        "metadata": {"user_id": "u1"},
    }
    | {"tool_choice": {"type": "any"}, "thinking": {"type": "enabled", "budget_tokens": 2000}}
    | {"output_config": {"effort": "low"}, "cache_control": {"type": "ephemeral"}},
}
TOOLS = {
    "chat": [{"type": "function", "function": FUNCTION}],
    "responses": [{"type": "function", **FUNCTION}],
    "messages": [{"name": "weather", "input_schema": WEATHER}],
}


@pytest.mark.parametrize(("client", "upstream"), PAIRS)
def test_every_field_arrives_or_is_named(single, wire, client, upstream):
    reply = BOTS[upstream]().write(
        completion("Hi") | {"id": "1", "usage": {"prompt_tokens": 1, "total_tokens": 4}}
    )
    wire.script = lambda visit: visit.answer(reply)
    assert post(single, client, f"wire-{upstream}", tools=TOOLS[client]).status == 200
    plain, lost = wire.last.json, []
    tested_elsewhere = {"messages", "input", "tools", "stream", "stream_options"}
    for name in translation_from(Api(client)).fields - tested_elsewhere:
        fields = {"tools": TOOLS[client], name: EXAMPLES[client][name]}
        response = post(single, client, f"wire-{upstream}", **fields)
        named = name in response.getheader("X-Driftmap-Ignored", "")
        if response.status != 200:
            named = response.status == 400 and name in response.body.decode()
        if not named and (response.status != 200 or wire.last.json == plain):
            lost.append((name, response.status, response.body[:200] * (response.status != 200)))
    assert not lost, str(lost)


def user(*parts):
    return [{"role": "user", "content": list(parts)}]


@pytest.mark.parametrize(
    ("client", "upstream", "fields", "named"),
    [
        ("chat", "messages", {"api_base": "elsewhere"}, "api_base"),
        ("chat", "responses", {"metadata": {"a": "b"}}, "metadata"),
        ("chat", "messages", {"enable_thinking": False}, "enable_thinking"),
        ("chat", "messages", {"messages": user({"type": "input_audio"})}, "input_audio"),
        ("responses", "chat", {"input": [{"type": "item_reference", "id": "1"}]}, "item_reference"),
        ("responses", "messages", {"tools": [{"type": "code_interpreter"}]}, "code_interpreter"),
        ("responses", "chat", {"background": True}, "background"),
        ("messages", "chat", {"mcp_servers": [{"name": "a"}]}, "mcp_servers"),
        ("messages", "chat", {"max_tokens": None}, "max_tokens"),
        ("messages", "responses", {"messages": user({"type": "search_result"})}, "search_result"),
        (
            "messages",
            "chat",
            {"messages": user({"type": "document", "source": {"type": "text"}})},
            "text",
        ),
    ],
)
def test_what_cannot_be_translated_is_a_400_that_names_it(
    single, wire, client, upstream, fields, named
):
    response = post(single, client, f"wire-{upstream}", **fields)
    assert response.status == 400
    assert f"`{named}`" in response.error["message"]
    assert not wire.visits


def test_a_token_count_is_not_estimated_for_a_bot_that_has_none(single, wire):
    body = {"model": "wire-chat", "messages": HELLO}
    response = single.send(body, path="/v1/messages/count_tokens")
    assert (response.status, "count_tokens" in response.error["message"]) == (400, True)
