"""Large bodies and bursts of streams, counted in bytes and turns of the loop."""

import asyncio
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from driftmap_core.files import MB
from driftmap_proxy.server import pacing
from driftmap_proxy.server.protocol import HttpProtocol
from tests.proxy.scripts import config, hold_streams
from tests.support.processes import wait_for
from tests.support.proxy import CHAT, serving
from tests.support.wire import DONE, event

JAPAN = {"X-Driftmap-Country": "JP"}


def chat_of(megabytes):
    text = b"word " * (megabytes * MB // 5) + "😀".encode()
    return b'{"model":"bot","messages":[{"role":"user","content":"%s"}]}' % text


def peak_bytes(proxy):
    status = Path(f"/proc/{proxy.process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024


@pytest.fixture
def counting(wire):
    """An upstream that keeps the size of each body, and not the body."""
    sizes = []

    def script(visit):
        sizes.append(len(visit.body))
        visit.body = b""
        visit.answer()

    wire.script = script
    return sizes


def test_large_bodies_take_their_own_size_and_together_the_budget(tmp_path, wire, counting):
    lines = "proxy: {max_buffered_mb: 45}"
    with serving(tmp_path, config(wire, lines, "policy: cultural")) as proxy:
        proxy.chat()
        wait_for(proxy.rows)
        before, body = peak_bytes(proxy), chat_of(50)
        assert proxy.send(body, JAPAN).status == 200
        assert len(body) < counting[-1] < len(body) + 1000
        body = chat_of(10)
        with ThreadPoolExecutor(20) as pool:
            replies = list(pool.map(lambda _: proxy.send(body, JAPAN), range(20)))
        # On a slow machine the last may wait too long, and be told to come again.
        assert {reply.status for reply in replies} in ({200}, {200, 503})
        assert peak_bytes(proxy) - before < 70 * MB


def test_small_chats_go_on_and_a_stalled_upload_gives_way_to_one_that_waits(
    tmp_path, wire, counting
):
    body = chat_of(1)
    expect = {"Content-Length": len(body), "Expect": "100-continue"}
    with (
        serving(tmp_path, config(wire, "proxy: {max_buffered_mb: 1.5}")) as proxy,
        closing(proxy.begin(None, expect)) as stalled,
    ):
        assert stalled.sock.recv(100).startswith(b"HTTP/1.1 100")  # it has its share
        assert proxy.chat().status == 200
        assert proxy.send(body).status == 200
        assert stalled.getresponse().status == 408
    assert counting[-1] == len(body)


@pytest.mark.parametrize("kind", ["", "http: {body: {q: '{message}'}, reply: a}"])
def test_a_stalled_upstream_keeps_only_half_of_the_budget_from_those_that_wait(
    tmp_path, wire, counting, kind
):
    with socket.create_server(("127.0.0.1", 0)) as deaf, ExitStack() as stack:
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        route = f"  deaf: {{upstream: {{url: '{url}', {kind}}}}}"
        lines = "proxy: {max_buffered_mb: 42, max_body_mb: 21}"
        proxy = stack.enter_context(serving(tmp_path, config(wire, lines) + route))
        body, stalled = chat_of(20), []
        deaf.settimeout(60)
        for _ in range(2):
            begun = proxy.begin(body.replace(b'"bot"', b'"deaf"'))
            stalled.append(stack.enter_context(closing(begun)))
            stack.enter_context(deaf.accept()[0])
        assert proxy.send(body).status == 200
        newest = stalled[1].getresponse()
        assert (newest.status, newest.getheader("Retry-After")) == (503, "1")
        assert proxy.metric("requests_in_flight") == 1


def test_a_body_that_has_been_sent_leaves_the_budget_before_its_reply(tmp_path, wire):
    both = threading.Barrier(2, timeout=60)
    wire.script = lambda visit: (both.wait(), visit.answer())
    with (
        serving(tmp_path, config(wire, "proxy: {max_buffered_mb: 1}")) as proxy,
        ThreadPoolExecutor(2) as pool,
    ):
        assert [*pool.map(lambda _: proxy.send(chat_of(1)).status, range(2))] == [200, 200]


def test_a_body_of_unknown_length_gains_the_policy(proxy, wire):
    body = chat_of(2)
    with closing(proxy.begin(None, path="/healthz", method="GET")) as connection:
        connection.getresponse().read()
        headers = {"Authorization": f"Bearer {proxy.key}"}
        connection.request("POST", CHAT, iter([body[:MB], body[MB:]]), headers)
        assert connection.getresponse().status == 200
    assert wire.last.json["messages"][1:] == json.loads(body)["messages"]


def test_streams_that_open_together_all_finish(proxy, wire):
    release = hold_streams(wire)
    with ExitStack() as stack:
        opened = [stack.enter_context(closing(proxy.begin_chat(stream=True))) for _ in range(200)]
        assert proxy.chat().status == 200
        release.set()
        assert {one.getresponse().read() for one in opened} == {event("Hel") + DONE}


class Transport:
    def is_closing(self):
        return False

    def resume_reading(self):
        pass

    def close(self):
        pass


async def test_a_chat_goes_ahead_of_5000_streams_of_which_a_turn_of_the_loop_opens_a_few():
    pacer, begun, tasks, most = pacing.Pacer(), [], set(), 0

    async def app(client):
        begun.append(json.loads((await client.receive())["body"])["n"])

    for number in [*range(5000), "chat"]:
        body = json.dumps({"n": number, "stream": number != "chat"}).encode()
        connection = HttpProtocol(app, pacer, set(), tasks)
        connection.connection_made(Transport())
        connection.data_received(
            b"POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
        )
    while (before := len(begun)) <= 5000:
        await asyncio.sleep(0)
        most = max(most, len(begun) - before)
    assert most <= pacing.MAX_SLICES
    assert begun == ["chat", *range(5000)]
