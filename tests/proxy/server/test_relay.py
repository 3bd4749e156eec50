"""What the client receives."""

import gzip
import http.client
import json
import os
import queue
import select
import socket
import struct
from contextlib import closing, nullcontext
from itertools import pairwise

import openai
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.processes import wait_for
from tests.support.proxy import HELLO
from tests.support.wire import COMPLETION, DONE, event

AWKWARD = (
    b": a comment\r\n\r\n"
    + event("مرحبا \u2028 😀")
    + b'data: {"choices":[{"delta":{"tool_calls":[{"index":0},{"index":1}],'
    + b'"reasoning_content":"hm","refusal":"no"},"logprobs":{"content":[{"logprob":-1e-07}]}}]}'
    + b'\r\n\r\ndata:{"choices":[],"usage":{"prompt_tokens":3,"completion_tokens":5}}\n\n'
    + DONE
)


@given(
    data=st.just(AWKWARD) | st.binary(min_size=1, max_size=300),
    cuts=st.sets(st.integers(1, len(AWKWARD)), max_size=25),
)
def test_however_a_stream_is_cut_each_piece_arrives_before_the_next_is_sent(
    proxy, wire, data, cuts
):
    edges = sorted({0, len(data), *(cut for cut in cuts if cut < len(data))})
    pieces, received = [data[start:end] for start, end in pairwise(edges)], queue.Queue()

    def in_step(visit):
        visit.begin()
        for piece in pieces:
            visit.write(piece)
            received.get(timeout=60)
        visit.end()

    wire.script = in_step
    with closing(proxy.begin_chat(stream=True)) as connection:
        response = connection.getresponse()
        for piece in pieces:
            assert response.read(len(piece)) == piece
            received.put(piece)
        assert response.read() == b""


def test_a_line_of_a_megabyte_passes(proxy, wire):
    data = event("x" * 2**20) + AWKWARD
    wire.script = lambda visit: visit.stream(data)
    assert proxy.chat(stream=True).body == data


def test_a_compressed_reply_keeps_its_bytes_and_is_still_counted(proxy, wire):
    packed = gzip.compress(json.dumps(COMPLETION | {"model": "packed"}).encode())
    wire.script = lambda visit: visit.answer(packed, headers={"Content-Encoding": "gzip"})
    response = proxy.chat(headers={"Accept-Encoding": "br, gzip"})
    assert wire.last.headers.get_all("Accept-Encoding") == ["gzip"]
    assert (response.body, response.getheader("Content-Encoding")) == (packed, "gzip")
    assert response.getheader("Content-Length") == str(len(packed))
    (row,) = wait_for(lambda: proxy.rows("model = 'packed'"))
    assert (row["input_tokens"], row["output_tokens"]) == (11, 7)


@pytest.mark.parametrize("status", [307, 400, 429, 500, 503])
def test_a_failure_or_redirect_passes_and_is_not_retried(proxy, wire, status):
    headers = {"Retry-After": "7", "x-ratelimit-remaining-tokens": "0", "Location": wire.url}
    wire.script = lambda visit: visit.answer(b"<h1>No</h1>", status, headers)
    response = proxy.chat()
    assert (response.status, response.body, len(wire.visits)) == (status, b"<h1>No</h1>", 1)
    assert all(response.getheader(name) == value for name, value in headers.items())
    assert response.getheader("X-Driftmap-Error") is None


def test_a_reply_without_a_body_passes(proxy, wire):
    wire.script = lambda visit: visit.head(204, {})
    assert proxy.send(path="/v1/files/file-1", method="DELETE").status == 204


def test_an_upstream_that_quotes_its_key_does_not_give_it_away(proxy, wire):
    wire.script = lambda visit: visit.answer(b"Wrong key: upstream-secret.", 401)
    assert proxy.chat().body == b"Wrong key: ***************."


def test_an_upstream_cannot_speak_for_the_proxy(proxy, wire):
    headers = {"X-Driftmap-Policy": "x@1", "X-Driftmap-Error": "x", "Alt-Svc": 'h3=":443"'}
    wire.script = lambda visit: visit.answer(headers=headers)
    names = dict(proxy.chat("bare").getheaders())
    assert names.keys() == {"content-type", "content-length", "x-driftmap-policy"}
    assert names["x-driftmap-policy"] == "none"


def test_an_upstream_that_is_down_is_a_502_without_its_address(proxy):
    response = proxy.chat("down")
    assert (response.status, response.error["code"]) == (502, "upstream_unreachable")
    assert b"127.0.0.1" not in response.body
    assert b"secret" not in response.body


@pytest.mark.parametrize("junk", [b"", b"not HTTP\r\n\r\n", b"HTTP/1.1 999 X\r\n\r\n"])
def test_an_upstream_that_gives_no_answer_is_a_502_and_is_asked_once(proxy, wire, junk):
    wire.script = lambda visit: (visit.connection.sendall(junk), visit.die())
    assert (proxy.chat().status, len(wire.visits)) == (502, 1)


@pytest.mark.parametrize("framing", ["chunked", "length", "none", "garbled"])
def test_an_upstream_that_dies_midway_is_a_failure_for_the_client(proxy, wire, framing):
    def die(visit):
        if framing in ("chunked", "garbled"):
            visit.begin()
            visit.write(event("Hel"))
        else:
            length = {"Content-Length": 9999} if framing == "length" else {}
            visit.head(200, {"Content-Type": "text/event-stream", **length})
            visit.connection.sendall(event("Hel"))
        if framing == "garbled":
            seen.get(timeout=60)
            visit.connection.sendall(b"no chunk\r\n")
        visit.die()

    wire.script, seen = die, queue.Queue()
    with closing(proxy.begin_chat(stream=True)) as connection:
        response = connection.getresponse()
        assert response.read(len(event("Hel"))) == event("Hel")
        seen.put(True)
        with pytest.raises(http.client.IncompleteRead) as failure:
            response.read()
    assert failure.value.partial == b""


def test_the_official_client_raises_when_the_upstream_dies(proxy, wire):
    wire.script = lambda visit: (visit.begin(), visit.write(event("Hel")), visit.die())
    with openai.OpenAI(base_url=f"{proxy.url}/v1", api_key="web-secret") as client:
        stream = client.chat.completions.create(model="bot", messages=HELLO, stream=True)
        assert next(stream).choices[0].delta.content == "Hel"
        with pytest.raises(Exception, match=r"(?i)incomplete|connection"):
            next(stream)


def test_a_whole_stream_that_ends_by_closing_is_no_failure(proxy, wire):
    def old_style(visit):
        visit.head(200, {"Content-Type": "text/event-stream"})
        visit.connection.sendall(AWKWARD)
        visit.die()

    wire.script = old_style
    assert proxy.chat(stream=True).body == AWKWARD


@pytest.mark.parametrize("ending", [DONE, b""])
def test_a_reset_fails_a_stream_without_a_length_only_before_its_last_event(proxy, wire, ending):
    wire.script = lambda visit: (
        visit.head(200, {"Content-Type": "text/event-stream"}),
        visit.connection.sendall(event("Hel") + ending),
        seen.get(timeout=60),
        visit.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)),
        os.close(visit.connection.detach()),
    )
    seen = queue.Queue()
    with closing(proxy.begin_chat(stream=True)) as connection:
        response = connection.getresponse()
        assert response.read(len(event("Hel") + ending)) == event("Hel") + ending
        seen.put(True)
        with nullcontext() if ending else pytest.raises(http.client.IncompleteRead):
            assert response.read() == b""


@pytest.mark.parametrize("begun", [False, True])
def test_a_client_that_hangs_up_cancels_the_upstream(proxy, wire, begun):
    wire.script = lambda visit: begun and (visit.begin(), visit.write(event("Hel")))
    before = proxy.metric("requests_total", status="499")
    with closing(proxy.begin_chat(stream=True)) as connection:
        wait_for(lambda: wire.visits)
        if begun:
            with connection.getresponse() as response:
                assert response.read(4) == b"data"
    wait_for(lambda: wire.last.connection.fileno() == -1)
    wait_for(lambda: proxy.metric("requests_total", status="499") == before + 1)


def test_hanging_up_after_the_last_event_is_a_success(proxy, wire):
    data = event("Hi").replace(b"bot-2026", b"lingers") + DONE
    wire.script = lambda visit: (visit.begin(), visit.write(data))
    with closing(proxy.begin_chat(stream=True)) as connection, connection.getresponse() as response:
        assert response.read(len(data)) == data
    assert wait_for(lambda: proxy.rows("model = 'lingers'"))[0]["status"] == 200


def test_a_slow_reader_holds_the_upstream_back(proxy, wire):
    piece, total, blocked_at = b"x" * 2**15, 2**12, queue.Queue()

    def flood(visit):
        visit.begin()
        for count in range(total):
            if not select.select([], [visit.connection], [], 1)[1]:
                blocked_at.put(count)
            visit.write(piece)
        blocked_at.put(total)
        visit.end()

    wire.script = flood
    with closing(proxy.begin_chat(stream=True)) as connection:
        response = connection.getresponse()
        assert blocked_at.get(timeout=60) < total / 2  # what the sockets' own buffers can hold
        assert sum(map(len, iter(lambda: response.read(2**20), b""))) == total * len(piece)


def test_a_cookie_reaches_its_own_client_and_no_other(proxy, wire):
    cookies = [("Set-Cookie", "a=1; Path=/"), ("Set-Cookie", "b=2; Path=/")]
    wire.script = lambda visit: visit.answer(headers=cookies)
    assert proxy.chat().headers.get_all("Set-Cookie") == ["a=1; Path=/", "b=2; Path=/"]
    proxy.chat()
    assert "Cookie" not in wire.last.headers
