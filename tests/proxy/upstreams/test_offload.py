"""Large requests for upstreams that decode them, which a child process serves."""

import http.client
import json
from contextlib import closing

import psutil
import pytest

from driftmap_core.files import MB
from driftmap_proxy.upstreams.offload.upstream import MAX_INLINE_BYTES, MAX_INLINE_OBJECTS
from tests.proxy.server.test_load import peak_bytes
from tests.proxy.upstreams.http.test_upstream import sse, turns
from tests.proxy.upstreams.test_translated import provider
from tests.support.processes import wait_for
from tests.support.proxy import serving

CONFIG = """
routes:
  litellm:
    upstream: {model: anthropic/claude-sonnet-4-5, api_base: "WIRE", api_key: up-secret}
    policy: house.yaml
  messages: {upstream: {url: "WIRE/v1", api: messages, api_key: up-secret}, policy: house.yaml}
  http:
    upstream: {url: "WIRE/own", http: {body: {q: "{message}", id: "{session}"}, reply: answer}}
    policy: house.yaml
"""
LONG = "x" * MAX_INLINE_BYTES


def start(folder, wire):
    (folder / "house.yaml").write_text("prompt: Be kind.")
    return serving(folder, CONFIG.replace("WIRE", wire.url))


def children(proxy):
    return psutil.Process(proxy.process.pid).children()


@pytest.fixture(scope="module")
def served(shared_wire, tmp_path_factory):
    with start(tmp_path_factory.mktemp("offload"), shared_wire) as proxy:
        yield proxy


@pytest.fixture
def proxy(served, wire):
    def script(visit):
        return visit.answer({"answer": "Hello"}) if visit.target == "/own" else provider(visit)

    wire.script = script
    return served


@pytest.mark.parametrize("route", ["litellm", "messages", "http"])
def test_a_large_chat_is_answered_without_a_decoded_copy_in_the_proxy(proxy, wire, route):
    text = "word " * (4 * MB) + "😀"
    assert proxy.chat(route).status == 200
    before = peak_bytes(proxy)
    reply = proxy.chat(route, messages=turns(text))
    assert json.loads(reply.body)["choices"][0]["message"]["content"] == "Hello"
    assert all(json.dumps(part)[1:-1] in json.dumps(wire.last.json) for part in (text, "Be kind."))
    assert peak_bytes(proxy) - before < 1.5 * len(text)


@pytest.mark.parametrize("route", ["litellm", "messages", "http"])
def test_a_stream_and_errors_come_back_as_for_a_small_chat(proxy, wire, route):
    def outcomes(text):
        stream = proxy.chat(route, messages=turns(text), stream=True).body
        events = [json.loads(line[5:]) for line in stream.splitlines() if b"{" in line]
        refused = proxy.chat(route, messages=turns(text), tools=[{"type": "mcp"}])
        script = wire.script
        wire.script = lambda visit: visit.answer({"error": "Slow"}, 429, {"Retry-After": 7})
        limited = proxy.chat(route, messages=turns(text))
        wire.script = script
        assert (refused.status, limited.status) == (400, 429)
        assert stream.endswith(b"[DONE]\n\n")
        choices = [event["choices"] for event in events]
        return choices, refused.error, limited.body, limited.getheader("Retry-After")

    assert outcomes(LONG) == outcomes("Hi")


def test_a_conversation_keeps_its_session_as_it_grows_large(proxy, wire):
    said = []
    for text in ("Hey", LONG, "More"):
        proxy.chat("http", messages=turns(*said, text))
        said += [text, "Hello"]
    assert len({visit.json["id"] for visit in wire.visits}) == 1
    assert wire.last.json["q"] == "Be kind.\n\nMore"


def test_a_client_that_hangs_up_cancels_the_upstreams_request(proxy, wire):
    wire.script = lambda visit: None
    with closing(proxy.begin_chat("http", messages=turns(LONG))):
        wait_for(lambda: wire.visits)
    wait_for(lambda: wire.last.connection.fileno() == -1)


def test_the_child_holds_up_no_small_chat_and_is_replaced_if_it_dies(tmp_path, wire):
    def script(visit):
        if "hold" not in visit.json["q"]:
            return visit.answer({"answer": "Hello"})
        visit.begin()
        return visit.write(*sse({"answer": "Hel"}))

    wire.script = script
    with start(tmp_path, wire) as proxy:
        assert (proxy.chat("http").status, children(proxy)) == (200, [])
        many = turns(*["hold"] * (2 * MAX_INLINE_OBJECTS + 1))
        with closing(proxy.begin_chat("http", messages=many, stream=True)) as held:
            stream = held.getresponse()
            (child,) = children(proxy)
            child.suspend()
            assert proxy.chat("http").status == 200
            child.kill()
            with pytest.raises(http.client.IncompleteRead):
                stream.read()
        wait_for(lambda: child.status() == psutil.STATUS_ZOMBIE)
        assert proxy.chat("http", messages=turns(LONG)).status == 200
        (replacement,) = children(proxy)
    assert not replacement.is_running()
