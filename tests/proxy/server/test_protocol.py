"""HTTP/1.1 as clients may speak it, written byte by byte."""

import http.client
import json
import socket
from contextlib import closing
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.processes import wait_for
from tests.support.proxy import HELLO
from tests.support.wire import DONE, event


def chat(*lines, version="1.1", chunked=False, key="web-secret", **fields):
    body = json.dumps({"model": "bare", "messages": HELLO, **fields}).encode()
    framing = "Transfer-Encoding: chunked" if chunked else f"Content-Length: {len(body)}"
    head = [f"POST /v1/chat/completions HTTP/{version}", f"X-Driftmap-Key: {key}", framing, *lines]
    if chunked:
        body = b"%x\r\n%s\r\n0\r\nX-Trailer: 1\r\n\r\n" % (len(body), body)
    return "\r\n".join([*head, "", ""]).encode() + body


class Line:
    """A connection whose responses are read one after another from one buffer."""

    def __init__(self, proxy):
        self.socket = socket.create_connection(("127.0.0.1", proxy.port), timeout=60)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.write, self._file = self.socket.sendall, self.socket.makefile("rb")
        self.read, self.readline = self._file.read, self._file.readline

    def makefile(self, _):
        return self

    def flush(self):
        pass

    close = flush  # which each response calls

    def response(self, method="POST"):
        response = http.client.HTTPResponse(self, method=method)
        response.begin()
        response.body = response.read()
        return response

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with closing(self.socket):
            self._file.close()


OFFER = ("Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AA")
REQUESTS = chat(n=0) + chat(n=1, chunked=True, stream=True) + chat(*OFFER, n=2) + chat(n=3)


@settings(max_examples=30)
@given(cuts=st.sets(st.integers(1, len(REQUESTS) - 1), max_size=6))
def test_pipelined_requests_are_answered_in_order_however_they_are_cut(proxy, wire, cuts):
    wire.reset()
    edges = [0, *sorted(cuts), len(REQUESTS)]
    with Line(proxy) as line:
        for start, end in pairwise(edges):
            line.write(REQUESTS[start:end])
            proxy.get("/healthz")  # so that the piece is read by itself
        responses = [line.response() for _ in range(4)]
    assert [response.status for response in responses] == [200] * 4
    assert responses[1].body == event("Hel") + event("lo", "stop") + DONE
    assert [visit.json["n"] for visit in wire.visits] == [0, 1, 2, 3]
    assert not any("X-Trailer" in visit.headers for visit in wire.visits)


def test_a_large_request_may_follow_another_without_waiting(proxy, wire):
    with Line(proxy) as line:
        line.write(chat() + chat(padding="x" * 3_000_000) + chat())
        assert [line.response().status for _ in range(3)] == [200] * 3


def test_a_connection_goes_on_after_a_refused_body_and_after_head(proxy):
    with Line(proxy) as line:
        line.write(chat(key="wrong", padding="x" * 5_000_000))
        assert line.response().status == 401
        line.write(b"HEAD /healthz HTTP/1.1\r\n\r\n" + chat())
        assert (line.response("HEAD").status, line.response().status) == (200, 200)


def test_a_client_that_waits_for_leave_gets_it_only_if_it_is_admitted(proxy):
    for key, first in (("web-secret", b"100"), ("wrong", b"401")):
        head, gap, body = chat("Expect: 100-continue", key=key).partition(b"\r\n\r\n")
        with Line(proxy) as line:
            line.write(head + gap)
            assert line.readline().split()[1] == first
            if first == b"100":
                line.readline()
                line.write(body)
                assert line.response().status == 200
            else:
                assert b"connection: close" in line.read()


@pytest.mark.parametrize("request_", [chat("Connection: close"), chat(version="1.0")])
def test_a_connection_is_closed_where_the_client_expects_that(proxy, request_):
    with Line(proxy) as line:
        line.write(request_)
        assert (line.response().status, line.read()) == (200, b"")


@pytest.mark.parametrize(
    ("data", "status"),
    [
        (b"not HTTP\r\n\r\n", 400),
        (b"GET /\xff HTTP/1.1\r\n\r\n", 400),
        (b"CONNECT bot.invalid:443 HTTP/1.1\r\n\r\n", 400),
        (chat("Content-Length: 2", chunked=True), 400),
        (chat(chunked=True).replace(b"\r\n0\r\n", b"\r\nzz\r\n"), 400),
        (b"GET /healthz HTTP/1.1\r\nX-Long: ".ljust(256 * 1024 + 1, b"x"), 431),
        (b"GET /healthz HTTP/1.1\r\n\r\n" * 300, 400),
    ],
    ids=["junk", "path", "tunnel", "two lengths", "bad chunk", "long header", "long pipeline"],
)
def test_what_is_not_http_is_refused_and_reaches_no_upstream(proxy, wire, data, status):
    with Line(proxy) as line:
        line.write(data)
        assert (line.response().status, line.read()) == (status, b"")
    assert proxy.chat().status == 200
    assert len(wire.visits) == 1


def test_a_hang_up_is_seen_after_a_large_body(proxy, wire):
    wire.script = lambda visit: None
    with Line(proxy) as line:
        line.write(chat(padding="x" * 3_000_000))
        wait_for(lambda: wire.visits)
    wait_for(lambda: wire.last.connection.fileno() == -1)
