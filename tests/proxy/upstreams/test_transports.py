"""The upstream client in this process, on the event loop that the proxy uses."""

import asyncio
import gc
import mmap
import socket
import ssl
import weakref
from collections import Counter
from contextlib import suppress

import pytest
import trustme
import uvloop
from yarl import URL

from driftmap_policies.payload import CHUNK_BYTES, Payload
from driftmap_proxy.upstreams.dialer import Dialer
from driftmap_proxy.upstreams.pool import Pool
from driftmap_proxy.upstreams.response import MAX_UNREAD_BYTES
from tests.policies.scanning import no_pause
from tests.proxy.upstreams.test_connection import TlsWire
from tests.support.processes import wait_for
from tests.support.wire import Wire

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
        await asyncio.to_thread(wait_for, lambda: response._paused)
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


def test_new_connections_take_a_names_addresses_in_turn():
    async def ports(addresses):
        async def look_up(host, port, **_):
            found = addresses if host == "localhost" else [(host, port)]
            return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", one) for one in found]

        asyncio.get_running_loop().getaddrinfo = look_up
        dialer, reached = Dialer(URL("http://localhost"), None, 60), Counter()

        class Counting(asyncio.Protocol):
            def connection_made(self, transport):
                reached[transport.get_extra_info("peername")] += 1
                transport.close()

        for _ in range(6):
            await dialer.connect(Counting)
        return reached

    with Wire() as one, Wire() as other:
        addresses = [one.server_address, other.server_address]
        assert uvloop.run(ports(addresses)) == dict.fromkeys(addresses, 3)


def test_a_body_that_is_given_up_half_sent_is_freed_without_a_collection():
    async def give_up(url):
        paused = asyncio.Event()

        async def pause():
            paused.set()
            await asyncio.Event().wait()

        body, pages = Payload(pause), mmap.mmap(-1, 2 * CHUNK_BYTES)
        body.pieces, held = [memoryview(pages)], weakref.ref(pages)
        del pages
        sending = asyncio.create_task(Pool(Dialer(url, None, 60)).send(GET, body))
        await paused.wait()
        sending.cancel()
        with suppress(asyncio.CancelledError):
            await sending
        del sending
        body.release()
        await turns()
        return held()

    gc.disable()
    try:
        with socket.create_server(("127.0.0.1", 0)) as silent:
            url = URL.build(scheme="http", host="127.0.0.1", port=silent.getsockname()[1])
            assert uvloop.run(give_up(url)) is None
    finally:
        gc.enable()
