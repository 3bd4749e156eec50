"""The upstream client in this process, on the event loop that the proxy uses."""

import asyncio
import socket
import ssl

import pytest
import trustme
import uvloop
from yarl import URL

from driftmap_policies.payload import Payload
from driftmap_proxy.upstreams.dialer import Dialer
from driftmap_proxy.upstreams.pool import Pool
from driftmap_proxy.upstreams.response import MAX_UNREAD_BYTES
from tests.policies.scanning import no_pause
from tests.proxy.upstreams.test_connection import TlsWire

GET = b"GET / HTTP/1.1\r\n\r\n"


async def turns(count=20):
    for _ in range(count):
        await asyncio.sleep(0)


@pytest.mark.parametrize("framed", [True, False])
def test_a_slow_reader_gets_the_end_of_a_reply_whose_tls_connection_has_closed(framed):
    authority, tls = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(tls)
    start, end = b"x" * (MAX_UNREAD_BYTES + 1), b"the end"
    length = {"Content-Length": len(start + end)} if framed else {}

    async def read_late():
        response = await Pool(Dialer(URL(wire.url), tls, 60)).send(GET, Payload(no_pause))
        connection = wire.last.connection
        await asyncio.to_thread(connection.sendall, start)
        while not response._paused:
            await asyncio.sleep(0.01)
        connection.sendall(end)
        socket.socket.shutdown(connection, socket.SHUT_WR)
        await turns()
        body = b""
        while chunk := await response.read():
            body += chunk
        return body

    with TlsWire(authority) as wire:
        wire.script = lambda visit: visit.head(200, length)
        assert uvloop.run(read_late()).removeprefix(start) == end
