import asyncio
import gzip
import ssl
from contextlib import asynccontextmanager

import pytest
import trustme

from driftmap_auditor.ask import connections
from driftmap_auditor.ask.connections import CallError, Connections

OK = b"HTTP/1.1 200 OK\r\n"
PLAIN = OK + b"Content-Length: 5\r\n\r\nhello"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3\r\nllo\r\n"
ZIPPED = gzip.compress(b"hello")
CLOSE = None


class Server:
    """Answers each request with these pieces: bytes to send, seconds to wait, or `CLOSE`."""

    def __init__(self, *pieces):
        self.pieces, self.heads, self.opened = pieces, [], 0
        self.closed = asyncio.Event()

    async def serve(self, reader, writer):
        self.opened += 1
        try:
            while True:
                self.heads.append((await reader.readuntil(b"\r\n\r\n{}")).decode())
                for piece in self.pieces:
                    if piece is CLOSE:
                        return
                    if isinstance(piece, bytes):
                        writer.write(piece)
                    await asyncio.sleep(0 if isinstance(piece, bytes) else piece)
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        finally:
            writer.close()
            self.closed.set()

    @asynccontextmanager
    async def client(self, url="http://127.0.0.1:{}/v1/chat", headers=None, tls=None):
        async with await asyncio.start_server(self.serve, "127.0.0.1", 0, ssl=tls) as server:
            client = Connections(url.format(server.sockets[0].getsockname()[1]), headers or {})
            try:
                yield client
            finally:
                client.close()


@pytest.mark.parametrize(
    ("pieces", "opened"),
    [
        ([PLAIN], 1),
        ([bytes([byte]) for byte in PLAIN], 1),
        ([CHUNKED, b"0\r\n\r\n"], 1),
        ([b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n", PLAIN], 1),
        ([OK + b"Content-Encoding: gzip\r\nContent-Length: %d\r\n\r\n" % len(ZIPPED), ZIPPED], 1),
        ([OK + b"Connection: close\r\nContent-Length: 5\r\n\r\nhello"], 2),
        ([b"HTTP/1.0 200 OK\r\n\r\nhel", b"lo", CLOSE], 2),
        ([PLAIN + b"HTTP/1.1 408 Request Timeout\r\nContent-Length: 0\r\n\r\n"], 2),
    ],
)
async def test_a_response_is_read_however_it_is_framed(pieces, opened):
    server = Server(*pieces)
    async with server.client() as client:
        for _ in range(2):
            response = await client.post(b"{}", {})
            assert (response.status, response.body) == (200, b"hello")
            assert "link" not in response.headers
    assert server.opened == opened


@pytest.mark.parametrize(
    ("pieces", "why"),
    [
        ([CLOSE], "closed before"),
        ([PLAIN[:-1], CLOSE], "closed before"),
        ([CHUNKED, CLOSE], "closed before"),
        ([b"SSH-2.0-OpenSSH\r\n"], "not HTTP"),
        ([OK + b"Content-Encoding: gzip\r\nContent-Length: 5\r\n\r\nhello"], "decompressed"),
    ],
)
async def test_part_of_a_response_is_no_response(pieces, why):
    async with Server(*pieces).client() as client:
        with pytest.raises(CallError, match=why):
            await client.post(b"{}", {})


async def test_a_silent_server_is_given_up(monkeypatch):
    monkeypatch.setattr(connections, "SILENCE_SECONDS", 0.05)
    async with Server(0.02, CHUNKED).client() as client:
        with pytest.raises(CallError, match="nothing came"):
            await client.post(b"{}", {})


async def test_a_connection_that_the_server_has_closed_is_not_used_again():
    server = Server(PLAIN, CLOSE)
    async with server.client() as client:
        await client.post(b"{}", {})
        await server.closed.wait()
        await asyncio.sleep(0.05)
        assert (await client.post(b"{}", {})).body == b"hello"


async def test_a_cancelled_call_closes_its_connection():
    server = Server()
    async with server.client() as client:
        call = asyncio.create_task(client.post(b"{}", {}))
        while not server.heads:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        call.cancel()
        await asyncio.wait_for(server.closed.wait(), 60)


async def test_later_headers_replace_earlier_ones_and_none_can_break_the_request():
    server, given = Server(PLAIN), {"user-agent": "ours", "X-Key": "a", "Content-Length": "9"}
    async with server.client("http://me:p%40ss@127.0.0.1:{}/a b/chat", given) as client:
        await client.post(b"{}", {"x-key": "b"})
        with pytest.raises(ValueError, match="one line"):
            await client.post(b"{}", {"X-Persona": "a\r\nX-Other: b"})
    start, host, *headers = server.heads[0].split("\r\n")[:-2]
    assert start == "POST /a%20b/chat HTTP/1.1"
    assert host.startswith("Host: 127.0.0.1:")
    assert headers == [
        "user-agent: ours",
        "Accept: */*",
        "Accept-Encoding: gzip",
        "Authorization: Basic bWU6cEBzcw==",
        "x-key: b",
        "Content-Length: 2",
    ]


async def test_a_certificate_must_be_trusted(monkeypatch, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("localhost").configure_cert(tls)
    async with Server(PLAIN).client("https://me:hush@localhost:{}/", tls=tls) as client:
        with pytest.raises(CallError, match=r"^the proxy at localhost:\d+ is unreachable$"):
            await client.post(b"{}", {})
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    async with Server(PLAIN).client("https://localhost:{}/", tls=tls) as client:
        assert (await client.post(b"{}", {})).body == b"hello"
