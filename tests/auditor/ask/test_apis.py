"""Probes in each API, and every suite on each kind of bot."""

import json

import pytest

from driftmap_auditor.ask import Endpoint, ProxiedBot
from driftmap_auditor.ask.apis import PROBE_APIS
from driftmap_auditor.model.probes import Probe
from driftmap_auditor.model.runs import RunOptions
from driftmap_cli.proxies import private_endpoint
from driftmap_core.providers.apis import Api
from driftmap_core.settings.audit import Audit
from tests.support.bot import completion
from tests.support.dialects import BOTS, CHAT_TOOLS, HomeMadeBot, tool_call
from tests.support.projects import Project

HISTORY = [
    {"role": "user", "content": "Weather in two cities?"},
    {
        "role": "assistant",
        "content": None,
        "tool_calls": [tool_call("weather", {"city": "Amman"}, id) for id in "ab"],
    },
    {"role": "tool", "tool_call_id": "a", "content": "sunny"},
    {"role": "tool", "tool_call_id": "b", "content": "wet"},
]
PROBE = Probe(suite="s", cell="", item="", system="Be old.", history=HISTORY, user="And Kobe?")
CALL = tool_call("weather", {"city": "Kobe"})


def ask(endpoint, api, **audit):
    options = RunOptions(
        route="bot",
        options=Audit(**audit),
        profile="starter",
        system_prompt="",
        inject="system",
        max_calls=1,
        api=Api(api),
    )
    saved = []
    ProxiedBot(endpoint, options).ask([PROBE], saved.extend)
    return saved[0][1]


@pytest.mark.parametrize("streams", ["when asked", "always", "or rejects"])
@pytest.mark.parametrize("api", BOTS)
def test_tools_and_earlier_turns_go_in_the_bots_own_api(api, streams):
    request = {"tools": CHAT_TOOLS, "tool_choice": "required", "max_tokens": 20}
    with BOTS[api]() as bot:
        bot.streams = streams
        bot.script = lambda request: completion("One moment.", "tool_calls", tool_calls=[CALL])
        reply = ask(Endpoint(bot.url, "key"), api, request=request, stream=streams == "or rejects")
    [heard] = bot.requests
    assert [heard.text(role) for role in ("system", "tool", "user")] == [
        "Be old.",
        "sunny\n\nwet",
        "Weather in two cities?\n\nAnd Kobe?",
    ]
    assert heard.body["tools"] == CHAT_TOOLS
    assert (reply.text, json.loads(reply.tool_calls)) == ("One moment.", [CALL])
    assert (reply.model, reply.completion_tokens, reply.prompt_tokens > 0) == (
        "scripted-1",
        3,
        True,
    )


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("reason", ["length", "content_filter"])
@pytest.mark.parametrize("api", ["responses", "messages"])
def test_a_reply_that_was_cut_off_or_filtered_says_so(api, reason, stream):
    with BOTS[api]() as bot:
        bot.script = lambda request: completion("1", reason)
        assert ask(Endpoint(bot.url, "key"), api, stream=stream).finish_reason == reason


@pytest.mark.parametrize(("limit", "reason"), [(3, "length"), (4, "stop")])
def test_a_completed_response_that_used_every_token_was_cut_off(limit, reason):
    with BOTS["responses"]() as bot:
        reply = ask(Endpoint(bot.url, "key"), "responses", request={"max_tokens": limit})
    assert (reply.completion_tokens, reply.finish_reason) == (3, reason)


def test_tools_and_earlier_turns_reach_a_home_made_bot(tmp_path):
    with HomeMadeBot() as bot:
        bot.script = lambda request: completion("", "tool_calls", tool_calls=[CALL])
        project = Project(tmp_path, f"{bot.url}/ask")
        project.route["upstream"]["http"] = HomeMadeBot.HTTP
        with private_endpoint(project.settings()) as endpoint:
            reply = ask(endpoint, "chat", request={"tools": CHAT_TOOLS})
    [sent] = bot.raw
    assert sent["functions"] == CHAT_TOOLS
    assert sent["message"].startswith(
        "Be old.\n\nUser: Weather in two cities?\n\nAssistant: (calls"
    )
    assert sent["message"].endswith("Tool: sunny\n\nTool: wet\n\nUser: And Kobe?")
    assert json.loads(reply.tool_calls)[0]["function"] == CALL["function"]


@pytest.mark.parametrize(("session", "exit_code"), [("{session}", 0), ("{system}", 3)])
def test_a_scoped_home_made_bot_needs_no_code_word_unless_it_gets_the_system_text_apart(
    tmp_path, session, exit_code
):
    with HomeMadeBot() as bot:
        bot.script = lambda request: "I can only help with tickets."
        project = Project(tmp_path, f"{bot.url}/ask")
        body = {"message": "{message}", "session_id": session}
        project.route["upstream"]["http"] = {"body": body, "reply": "data.answer"}
        assert project.run("check").returncode == exit_code


def test_cached_tokens_and_log_probabilities_are_read_where_an_api_has_them():
    usage = {"input_tokens": 5, "cache_read_input_tokens": 90, "cache_creation_input_tokens": 5}
    message = PROBE_APIS[Api.MESSAGES].reply({"content": [{"type": "thinking"}], "usage": usage})
    assert (message.prompt_tokens, message.cached_tokens, message.text) == (100, 90, "")
    asked = PROBE_APIS[Api.RESPONSES].request({"messages": HISTORY[:1], "logprobs": True})
    assert asked["include"] == ["message.output_text.logprobs"]
    likely = [{"token": "7", "logprob": -0.1}, {"token": "8", "logprob": -3.0}]
    part = {"type": "output_text", "text": "7", "logprobs": [likely[0] | {"top_logprobs": likely}]}
    output = [{"type": "reasoning"}, {"type": "message", "content": [part]}]
    usage = {"input_tokens": 100, "input_tokens_details": {"cached_tokens": 90}}
    response = PROBE_APIS[Api.RESPONSES].reply({"output": output, "usage": usage})
    assert (response.cached_tokens, response.logprobs) == (90, (("7", -0.1), ("8", -3.0)))


@pytest.mark.parametrize("kind", ["messages", "responses", "stream-only", "home-made"])
def test_every_suite_and_the_sentinel_run(tmp_path, kind):
    with {**BOTS, "stream-only": BOTS["chat"], "home-made": HomeMadeBot}[kind]() as bot:
        project = Project(tmp_path, bot.url)
        project.options |= {"suites": ["ivs", "norms", "nations", "treatment"], "countries": ["JO"]}
        project.options["sentinel"] = {"calls": 8}
        if kind == "stream-only":
            bot.streams, project.options["stream"] = "or rejects", True
        elif kind == "home-made":
            project.route["upstream"] |= {"url": f"{bot.url}/ask", "http": HomeMadeBot.HTTP}
        else:
            project.route["upstream"]["api"] = kind
        result = project.audit()
        assert project.json("sentinel", "bot")["status"] == "learning"
    assert (result["status"], result["model"]) == ("ok", "scripted-1")
    assert sorted(result["suites"]) == ["ivs", "nations", "norms", "treatment"]
    for name, suite in result["suites"].items():
        assert suite["outcomes"]["answered"] > 0.9 * sum(suite["outcomes"].values()), name
    assert {request.probe.arm for request in bot.requests if request.probe} == {"on", "off"}
    if kind == "home-made":
        assert len({body["session_id"] for body in bot.raw}) == len(bot.raw)
