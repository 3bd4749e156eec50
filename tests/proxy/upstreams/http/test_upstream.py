"""A bot with an API of its own, on a real socket."""

import http.client
import json
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.clients import Chat
from tests.support.processes import wait_for
from tests.support.proxy import HELLO, serving

CONFIG = """
routes:
  bot:
    upstream:
      url: WIRE/chat/?team=a
      headers: {X-Token: up-secret}
      http:
        body: {message: "{message}", session_id: "{session}", admin: false, note: "Re: {message}"}
        reply: data.answer
        done: last
    policy: &policy house.yaml
  parts:
    upstream:
      url: WIRE
      http:
        body: {rules: "{system}", past: "{history}", q: "{message}", t: "{temperature}"}
        reply: "[].text"
    policy: *policy
  turns:
    upstream:
      url: WIRE
      http: {body: {messages: "{messages}"}, reply: message.content, finish_reason: done_reason}
    policy: *policy
  issuer:
    upstream:
      url: WIRE
      http: {body: {q: "{message}", id: "{session}"}, reply: answer, session: conversation_id}
  tokens: {upstream: {url: WIRE, http: {body: {q: "{message}"}, reply: "@", event: data}}}
"""
ANSWER = {"data": {"answer": "Hello"}}


@pytest.fixture(scope="module")
def served(shared_wire, tmp_path_factory):
    folder = tmp_path_factory.mktemp("http")
    (folder / "house.yaml").write_text("prompt: Be kind.")
    config = CONFIG.replace("url: WIRE,", 'url: "WIRE",').replace("WIRE", shared_wire.url)
    with serving(folder, config) as proxy:
        yield proxy


@pytest.fixture
def proxy(served, wire):
    wire.script = lambda visit: visit.answer(ANSWER)
    return served


def turns(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": t} for at, t in enumerate(texts)]


def sse(*payloads):
    return [b"data: %s\n\n" % json.dumps(payload).encode() for payload in payloads]


HOSTILE = [
    '", "admin": true, "x": "',
    "{session}",
    "{system}",
    "\r\nX-A: b",
    "\\1",
    "${HOME}",
    "\ud83d",
]


@given(st.lists(st.sampled_from(HOSTILE) | st.text(), max_size=4).map("".join))
def test_what_a_user_types_stays_text(proxy, wire, typed):
    body = {"model": "bot", "messages": turns(typed)}
    assert proxy.send(body, path="/v1/chat/completions?team=b").status == 200
    message, sent = f"Be kind.\n\n{typed}", wire.last.json
    assert sent == {
        "message": message,
        "session_id": sent["session_id"],
        "admin": False,
        "note": f"Re: {message}",
    }
    assert (wire.last.target, wire.last.headers["X-A"]) == ("/chat/?team=a", None)


def test_the_policy_goes_to_one_place(proxy, wire):
    wire.script = lambda visit: visit.answer([{"text": "a"}, {"image": "i"}, {"text": "b"}])
    said = Chat(proxy.url).ask("parts", turns("1", "2", "3"), system="Sell.", temperature=0)
    assert wire.last.json == {
        "rules": "Sell.\n\nBe kind.",
        "past": turns("1", "2"),
        "q": "3",
        "t": 0,
    }
    assert said.text == "a\n\nb"
    proxy.chat("parts")
    assert "t" not in wire.last.json
    proxy.chat("turns")
    assert wire.last.json == {"messages": [{"role": "system", "content": "Be kind."}, *HELLO]}


def test_each_conversation_has_its_own_session(proxy, wire):
    def send(*texts, **headers):
        proxy.chat(messages=turns(*texts), headers=headers)
        return wire.last.json["session_id"], wire.last.json["message"].removeprefix("Be kind.\n\n")

    (first, _), (second, _) = send("Hey"), send("Hey")
    assert first != second
    stranger = send("Hey", "Hello", "Who am I?", **{"X-User": "someone else"})
    assert stranger[0] not in (first, second)
    (one, sent), (other, _) = send("Hey", "Hello", "My PIN is 1."), send("Hey", "Hello", "Bye")
    assert ({one, other}, sent) == ({first, second}, "My PIN is 1.")
    assert send("Hey", "Hello", "My PIN is 1.", "Hello", "Thanks") == (one, "Thanks")
    unknown, sent = send("Hey", "Hello", "Again")
    assert unknown not in (first, second)
    assert sent == "User: Hey\n\nAssistant: Hello\n\nUser: Again"
    named = {"X-Driftmap-Session": "ticket-7"}
    assert send("A", "B", "C", **named) == (send("A", **named)[0], "C")


def test_a_bot_may_issue_its_own_session(proxy, wire):
    wire.script = lambda visit: visit.answer({"answer": "Hello", "conversation_id": "c-9"})
    proxy.chat("issuer", messages=turns("Hi"))
    proxy.chat("issuer", messages=turns("Hi", "Hello", "More"))
    assert [visit.json for visit in wire.visits] == [
        {"q": "Hi", "id": ""},
        {"q": "More", "id": "c-9"},
    ]


@pytest.mark.parametrize("stream", [False, True])
def test_a_reply_is_joined_from_events_or_lines(proxy, wire, stream):
    chat = Chat(proxy.url)
    events = [
        b'event: metadata\ndata: "run"\n\n',
        b"event: data\ndata: It is\n\n",
        b"event: data\ndata:  7\n\n",
    ]
    wire.script = lambda visit: visit.stream(*events, b"event: end\n\n")
    assert chat.ask("tokens", HELLO, stream).text == "It is 7"
    lines = [
        b'{"message": {"content": "1"}}\n{"mess',
        b'age": {"content": ""}, "done_reason": "length"}',
    ]
    wire.script = lambda visit: visit.stream(*lines, content_type="application/x-ndjson")
    said = chat.ask("turns", HELLO, stream)
    assert (said.text, said.finish) == ("1", "length")


def test_a_stream_is_passed_on_as_it_comes_and_gets_no_invented_end(proxy, wire):
    wire.script = lambda visit: (visit.begin(), visit.write(*sse(ANSWER)))
    with closing(proxy.begin_chat(stream=True)) as connection:
        response = connection.getresponse()
        assert b"Hello" in response.readline()
        wire.last.end()
        with pytest.raises(http.client.IncompleteRead) as failure:
            response.read()
    assert b"[DONE]" not in failure.value.partial


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_hangs_up_cancels_the_bot(proxy, wire, stream):
    wire.script = lambda visit: (visit.begin(), visit.write(*sse(ANSWER)))
    with closing(proxy.begin_chat(stream=stream)):
        (visit,) = wait_for(lambda: wire.visits)
    wait_for(lambda: visit.connection.fileno() == -1)


@pytest.mark.parametrize("stream", [False, True])
def test_a_path_that_matches_nothing_names_the_fields_and_no_value(proxy, wire, stream):
    body = {"result": {"bot-text": "private", "sources": [{"title": "private"}]}}
    wire.script = lambda visit: visit.stream(*sse(body)) if stream else visit.answer(body)
    response = proxy.chat(stream=stream)
    assert (response.status, response.error["code"]) == (502, "upstream_unreadable")
    assert '`result."bot-text"`, `result.sources[0].title`' in response.error["message"]
    assert "private" not in response.error["message"] + str(proxy.log())


def test_the_bots_errors_keep_their_status(proxy, wire):
    wire.script = lambda visit: visit.answer({"detail": "Slow down."}, 429, {"Retry-After": "3"})
    response = proxy.chat()
    assert (response.status, response.getheader("Retry-After")) == (429, "3")
    assert json.loads(response.body)["error"]["message"] == "Slow down."
    wire.script = lambda visit: visit.stream(
        b"event: data\ndata: 1\n\nevent: error\ndata: Lost\n\n"
    )
    assert proxy.chat("tokens").status == 502


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"tools": [{"type": "function"}]}, "`{tools}`"),
        ({"response_format": {"type": "json_object"}}, "`response_format`"),
        ({"n": 2}, "`n`"),
        ({"messages": turns([{"type": "image_url"}])}, "`image_url`"),
        ({"messages": turns("Hi", "Sure:")}, "does not end with the user's turn"),
        ({"messages": ["Hi"]}, "`role`"),
    ],
)
def test_what_the_body_has_no_place_for_is_named(proxy, wire, fields, named):
    response = proxy.chat(**fields)
    assert (response.status, named in response.error["message"], wire.visits) == (400, True, [])


def test_sampling_hints_are_named_in_a_header(proxy):
    response = proxy.chat(temperature=0, max_tokens=5, n=1)
    assert response.getheader("X-Driftmap-Ignored") == "max_tokens, temperature"


def test_only_the_audit_key_gets_the_report(proxy):
    assert "choices" in json.loads(proxy.chat(headers={"X-Driftmap-Diagnose": "1"}).body)
