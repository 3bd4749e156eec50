"""HTTP/1.1 to an upstream: reuse of connections, odd responses and outbound proxies."""

import base64
import json
import socket
import ssl
import threading

import pytest
import trustme

from tests.proxy.scripts import config
from tests.support.processes import wait_for
from tests.support.proxy import serving
from tests.support.wire import Wire

OK = b"HTTP/1.1 200 OK\r\n"
HELLO = OK + b"Content-Length: 5\r\n\r\nHello"


def test_a_connection_is_reused_until_the_upstream_closes_it(proxy, wire):
    assert [proxy.chat().status for _ in range(3)] == [200] * 3
    assert len({visit.connection for visit in wire.visits}) == 1
    wire.script = lambda visit: visit.answer(headers={"Connection": "close"})
    assert [proxy.chat().status for _ in range(2)] == [200] * 2
    assert wire.visits[-1].connection is not wire.visits[-2].connection


@pytest.mark.parametrize(
    "written",
    [
        b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nX-Not: 1\r\n\r\n" + HELLO,
        OK + b"Transfer-Encoding: chunked\r\n\r\n2;a=b\r\nHe\r\n3 \r\nllo\r\n0\r\nX-Not: 1\r\n\r\n",
        b"HTTP/1.1 200 OK\nContent-Length: 5\n\nHello",
        OK + b"X-Long: %s\r\nContent-Length: 5\r\n\r\nHello" % (b"x" * 60_000),
        HELLO + OK + b"X-Not: 1\r\nContent-Length: 5\r\n\r\nOther",
        HELLO + b"junk",
    ],
    ids=["interim", "trailer", "bare newlines", "long header", "two responses", "junk after"],
)
def test_only_the_one_final_response_reaches_a_client(proxy, wire, written):
    wire.script = lambda visit: visit.connection.sendall(written)
    for _ in range(2):
        response = proxy.chat()
        assert (response.status, response.body, response.getheader("X-Not")) == (
            200,
            b"Hello",
            None,
        )


@pytest.mark.parametrize(
    ("method", "last_words", "status", "visits"),
    [
        ("GET", b"", 200, 2),
        ("HEAD", b"", 200, 2),
        ("GET", OK, 502, 1),
        ("POST", b"", 502, 1),
        ("DELETE", b"", 502, 1),
    ],
)
def test_only_a_read_is_repeated_when_a_kept_connection_closes_unanswered(
    proxy, wire, method, last_words, status, visits
):
    assert proxy.get("/v1/files").status == 200
    kept = wire.last.connection

    def script(visit):
        if visit.connection is not kept:
            return visit.answer(b"")
        visit.connection.sendall(last_words)
        return visit.die()

    wire.visits, wire.script = [], script
    assert proxy.send(path="/v1/files", method=method).status == status
    assert len(wire.visits) == visits


def test_a_read_is_repeated_only_once(proxy, wire):
    proxy.get("/v1/files")
    wire.visits, wire.script = [], lambda visit: visit.die()
    assert (proxy.get("/v1/files").status, len(wire.visits)) == (502, 2)


def test_headers_without_end_are_a_502(proxy, wire):
    wire.script = lambda visit: visit.connection.sendall(OK + b"X-More: 1\r\n" * 100_000)
    assert proxy.chat().status == 502


def test_a_response_to_head_has_no_body(proxy, wire):
    wire.script = lambda visit: visit.head(404, {"Content-Length": 9})
    response = proxy.send(path="/v1/files/file-1", method="HEAD")
    assert (response.status, response.getheader("Content-Length")) == (404, "9")


def test_an_upstream_may_refuse_a_large_body_before_it_has_read_it(tmp_path):
    done = threading.Event()

    def refuse(listener):
        with listener.accept()[0] as connection:
            connection.recv(1000)
            connection.sendall(b"HTTP/1.1 413 No\r\nContent-Length: 2\r\n\r\nNo")
            done.wait(60)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=refuse, args=(listener,), daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with serving(tmp_path, f"routes: {{bot: {{upstream: {{url: '{url}'}}}}}}") as proxy:
            response = proxy.chat(padding="x" * 30_000_000)
            done.set()
            assert (response.status, response.body) == (413, b"No")


def test_an_idle_connection_is_closed(tmp_path, wire):
    with serving(tmp_path, config(wire)) as proxy:
        proxy.chat()
        wait_for(lambda: wire.last.connection.fileno() == -1)


@pytest.mark.parametrize("pair", ["us:pass", ":token"])
def test_the_environments_proxy_carries_plain_requests_and_tunnels_tls(tmp_path, pair):
    """The outbound proxy answers for the upstream, whose name is never looked up."""
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("bot.invalid").configure_cert(tls)
    tunnelled = []

    def script(visit):
        if visit.method != "CONNECT":
            return visit.connection.sendall(HELLO)
        if visit.target != "bot.invalid:443":
            return visit.answer(b"", 403)
        visit.head(200, {})
        with tls.wrap_socket(visit.connection.dup(), server_side=True) as inner:
            tunnelled.append(inner.recv(65_536))
            inner.sendall(HELLO)
            inner.recv(1)
        return None

    upstreams = {
        "plain": {"url": "http://bot.invalid:81/v1"},
        "tls": {"url": "https://me:pw@bot.invalid/v1", "ca_file": "ca.pem"},
        "untrusted": {"url": "https://bot.invalid/v1"},
        "barred": {"url": "https://other.invalid/v1"},
    }
    routes = json.dumps({"routes": {name: {"upstream": one} for name, one in upstreams.items()}})
    with Wire() as outbound:
        outbound.script = script
        address = outbound.url.replace("//", f"//{pair}@")
        env = {"http_proxy": address, "https_proxy": address, "no_proxy": "localhost"}
        with serving(tmp_path, routes, env=env) as proxy:
            assert proxy.chat("plain").body == proxy.chat("tls").body == b"Hello"
            assert proxy.chat("untrusted").error["code"] == "upstream_certificate"
            assert proxy.chat("barred").error["code"] == "upstream_unreachable"
    plain = outbound.visits[0]
    assert plain.target == "http://bot.invalid:81/v1/chat/completions"
    assert plain.headers["Host"] == "bot.invalid:81"
    credentials = {visit.headers["Proxy-Authorization"] for visit in outbound.visits}
    assert credentials == {f"Basic {base64.b64encode(pair.encode()).decode()}"}
    assert tunnelled[0].startswith(b"POST /v1/chat/completions HTTP/1.1\r\nhost: bot.invalid\r\n")
    assert b"authorization: Basic " + base64.b64encode(b"me:pw") in tunnelled[0]
    assert b"proxy-" not in tunnelled[0]
