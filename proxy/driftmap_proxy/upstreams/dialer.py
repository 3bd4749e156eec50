"""Opens connections to one server: name lookup, TLS and the environment's outbound proxy."""

import asyncio
import base64
import itertools
import socket
import ssl
import urllib.request
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

import aiohappyeyeballs
from yarl import URL

from driftmap_core.settings.values import Address
from driftmap_proxy.upstreams.base import timed_out, unreachable, untrusted

LOOKUP_SECONDS = 10  # for which a name's addresses are kept
NEXT_ADDRESS_SECONDS = 0.25  # RFC 8305
MAX_TUNNEL_REPLY_BYTES = 64 * 1024

P = TypeVar("P", bound=asyncio.Protocol)


class Dialer:
    """`tls` is for an `https` URL; None trusts the system's CAs."""

    def __init__(self, url: URL, tls: ssl.SSLContext | None, timeout: float) -> None:
        self._url = url
        self._timeout = timeout
        self._tls = (tls or _system_tls()) if url.scheme == "https" else None
        self._proxy = proxy = _outbound_proxy(url)
        self._first_hop = proxy or url
        self._first_tls = self._tls
        self._proxy_headers = ""
        if proxy:
            self._first_tls = _system_tls() if proxy.scheme == "https" else None
            if credentials := basic_credentials(proxy):
                self._proxy_headers = f"proxy-authorization: {credentials}\r\n"
        self._lookup: asyncio.Task[Sequence[Any]] | None = None
        self._lookup_expires = 0.0
        self._turns = itertools.count()
        # Without TLS there is no tunnel, and each request is addressed to the outbound proxy.
        forwarded = proxy and not self._tls
        self.target_prefix = str(url.origin()) if forwarded else ""
        self.header_lines = self._proxy_headers if forwarded else ""

    async def connect(self, new_protocol: Callable[[], P]) -> P:
        """Raises `HttpError`."""
        try:
            async with asyncio.timeout(self._timeout):
                if self._proxy and self._tls:
                    return await self._tunnel(new_protocol(), self._tls)
                return (await self._open(new_protocol))[1]
        except TimeoutError as error:
            raise timed_out() from error
        except ssl.SSLCertVerificationError as error:
            raise untrusted(error) from error
        except (OSError, UnicodeError) as error:
            raise unreachable() from error

    async def _open(self, new_protocol: Callable[[], P]) -> tuple[asyncio.Transport, P]:
        connected = await aiohappyeyeballs.start_connection(
            self._rotated(await self._addresses()), happy_eyeballs_delay=NEXT_ADDRESS_SECONDS
        )
        name = _server_name(self._first_hop) if self._first_tls else None
        transport, protocol = await asyncio.get_running_loop().create_connection(
            new_protocol, sock=connected, ssl=self._first_tls, server_hostname=name
        )
        if self._first_tls:
            _stop_reading_ahead(transport)
        return transport, protocol

    async def _addresses(self) -> Sequence[Any]:
        """Connections that are opened together share one lookup. A failed one is not kept."""
        loop, lookup, hop = asyncio.get_running_loop(), self._lookup, self._first_hop
        if not lookup or (
            lookup.done() and (lookup.exception() or loop.time() > self._lookup_expires)
        ):
            lookup = self._lookup = loop.create_task(
                loop.getaddrinfo(hop.raw_host, hop.port, type=socket.SOCK_STREAM)
            )
            self._lookup_expires = loop.time() + LOOKUP_SECONDS
        return await asyncio.shield(lookup)

    def _rotated(self, addresses: Sequence[Any]) -> list[Any]:
        """Spreads connections over a name's replicas, in the family that the system prefers."""
        preferred = [one for one in addresses if one[0] == addresses[0][0]]
        others = [one for one in addresses if one[0] != addresses[0][0]]
        first = next(self._turns) % len(preferred)
        return [*preferred[first:], *preferred[:first], *others]

    async def _tunnel(self, protocol: P, tls: ssl.SSLContext) -> P:
        transport, tunnel = await self._open(_TunnelReply)
        try:
            target = f"{self._url.host_subcomponent}:{self._url.port}"
            head = f"CONNECT {target} HTTP/1.1\r\nhost: {target}\r\n{self._proxy_headers}\r\n"
            transport.write(head.encode())
            await tunnel.ended.wait()
            if not tunnel.accepted or transport.is_closing():
                raise ConnectionRefusedError
            secured = await asyncio.get_running_loop().start_tls(
                transport, protocol, tls, server_hostname=_server_name(self._url)
            )
        except BaseException:
            transport.abort()
            raise
        assert secured
        _stop_reading_ahead(secured)
        protocol.connection_made(secured)
        return protocol


class _TunnelReply(asyncio.Protocol):
    """An outbound proxy's answer to CONNECT."""

    def __init__(self) -> None:
        self.ended = asyncio.Event()
        self.accepted = False
        self._head = b""

    def data_received(self, data: bytes) -> None:
        self._head += data
        if b"\r\n\r\n" in self._head or len(self._head) > MAX_TUNNEL_REPLY_BYTES:
            self.accepted = self._head.partition(b" ")[2].startswith(b"2")
            self.ended.set()

    def connection_lost(self, error: Exception | None) -> None:
        self.ended.set()


def basic_credentials(url: URL) -> str | None:
    """The user and password in a URL, as the value of a header."""
    if not url.user and not url.password:
        return None
    pair = f"{url.user or ''}:{url.password or ''}"
    return "Basic " + base64.b64encode(pair.encode()).decode()


def _stop_reading_ahead(tls_transport: Any) -> None:
    """A paused TLS transport reads on, and drops what it holds if it then meets the end."""
    tls_transport.set_read_buffer_limits(high=1, low=0)


def _server_name(url: URL) -> str:
    return (url.raw_host or "").rstrip(".")  # a certificate's names have no last dot


@cache
def _system_tls() -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.set_alpn_protocols(["http/1.1"])
    return context


def _outbound_proxy(url: URL) -> URL | None:
    host = url.host or ""
    if Address(host, 0).is_loopback or urllib.request.proxy_bypass(host):
        return None
    proxy = urllib.request.getproxies().get(url.scheme)
    return URL(proxy if "://" in proxy else f"http://{proxy}") if proxy else None
