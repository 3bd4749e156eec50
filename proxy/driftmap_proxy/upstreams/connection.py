"""HTTP requests to one upstream: its credentials, its CA and the environment's outbound proxy."""

import asyncio
import base64
import ssl
import urllib.request
from functools import partial
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.http_exceptions import HttpProcessingError
from yarl import URL

from driftmap_core.providers.apis import Api
from driftmap_core.settings.proxy import Upstream as UpstreamSettings
from driftmap_core.settings.values import Address
from driftmap_proxy.headers import returned_headers
from driftmap_proxy.upstreams.base import (
    UpstreamReply,
    broke_off,
    buffered_reply,
    mask_secrets,
    timed_out,
    unreachable,
    untrusted,
)
from driftmap_proxy.upstreams.credentials import (
    configured_headers,
    header_secrets,
    replaced_headers,
    tls_context,
)

# Node and uvicorn close an idle connection after 5 s; reusing one just then would fail a chat.
KEEP_ALIVE_SECONDS = 4
MAX_HEADER_BYTES = 64 * 1024
MAX_MASKED_BYTES = 64 * 1024  # an error this short is read whole, to mask our key in it
_FAILURES = (aiohttp.ClientError, HttpProcessingError, OSError)


class _ResponseHandler(ResponseHandler):
    """Raises in the body's reader after a malformed chunk, where aiohttp leaves it waiting."""

    def set_exception(self, exc: BaseException, *cause: Any, **named: Any) -> None:
        super().set_exception(exc, *cause, **named)
        if isinstance(exc, HttpProcessingError) and self._payload and not self._payload.is_eof():
            self._payload.set_exception(exc)


def open_session() -> aiohttp.ClientSession:
    """A session with no pool limit, cookies, decompression or automatic headers."""
    loop = asyncio.get_running_loop()
    connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=KEEP_ALIVE_SECONDS)
    connector._factory = partial(_ResponseHandler, loop=loop)  # type: ignore[assignment]
    return aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        auto_decompress=False,
        skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        read_bufsize=64 * 1024,
        max_line_size=MAX_HEADER_BYTES,
        max_field_size=MAX_HEADER_BYTES,
    )


class Connection:
    """Raises `ConfigError` for a URL or a CA file that cannot be used."""

    def __init__(
        self,
        url: str,
        config: UpstreamSettings,
        session: aiohttp.ClientSession,
        connect_timeout: float,
    ) -> None:
        try:
            given = URL(url)
        except ValueError:
            raise config.error("url", "`url` is not a valid URL") from None
        self.url = given.with_user(None).with_query(None).with_fragment(None)
        self.query = {**given.query, **config.query}
        self._proxy = _outbound_proxy(given)
        self._session = session
        self._timeout = aiohttp.ClientTimeout(total=None, connect=connect_timeout)
        self._tls: ssl.SSLContext | bool = tls_context(config) or True
        basic = {}
        if given.user:
            pair = base64.b64encode(f"{given.user}:{given.password or ''}".encode()).decode()
            basic["authorization"] = f"Basic {pair}"
        self._headers = {
            api: list((basic | configured_headers(config, api)).items()) for api in (None, *Api)
        }
        self.headers = dict(self._headers[None])
        self.secrets = header_secrets(dict(self._headers[Api.MESSAGES]))
        self.replaced_headers = replaced_headers(self.headers)

    async def request(
        self, method: str, url: URL, headers: list[tuple[str, str]], body: bytes, api: Api | None
    ) -> UpstreamReply:
        """Returns once the status is known. Raises `HttpError`."""
        try:
            response = await self._session.request(
                method,
                url,
                data=aiohttp.BytesPayload(body) if body else None,
                headers=headers + self._headers[api],
                allow_redirects=False,
                proxy=self._proxy,
                timeout=self._timeout,
                ssl=self._tls,
            )
        except TimeoutError as error:
            raise timed_out() from error
        except aiohttp.ClientConnectorCertificateError as error:
            raise untrusted(error.certificate_error) from error
        except _FAILURES as error:
            raise unreachable() from error
        if not 200 <= response.status < 600:
            response.close()
            raise broke_off()
        if response.status >= 400 and 0 < (response.content_length or 0) <= MAX_MASKED_BYTES:
            return await self._error_reply(response)
        return _streamed_reply(response)

    async def _error_reply(self, response: aiohttp.ClientResponse) -> UpstreamReply:
        try:
            body = await response.read()
        except _FAILURES as error:
            raise broke_off() from error
        headers = [
            pair for pair in returned_headers(response.raw_headers) if pair[0] != b"content-length"
        ]
        return buffered_reply(response.status, headers, mask_secrets(body, self.secrets))


def _streamed_reply(response: aiohttp.ClientResponse) -> UpstreamReply:
    content = response.content

    async def read() -> bytes:
        try:
            return await content.readany()
        except _FAILURES as error:
            # aiohttp raises at once, and has no public way to the bytes that came before.
            if last := content._read_nowait(-1):
                return last
            raise broke_off() from error

    framed = "Content-Length" in response.headers or "Transfer-Encoding" in response.headers
    return UpstreamReply(
        response.status, returned_headers(response.raw_headers), read, response.close, framed
    )


def _outbound_proxy(url: URL) -> str | None:
    """The proxy that the environment sets for this URL. aiohttp would look for it each request."""
    host = url.host or ""
    if Address(host, 0).is_loopback or urllib.request.proxy_bypass(host):
        return None
    return urllib.request.getproxies().get(url.scheme)
