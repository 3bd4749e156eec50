"""HTTP requests to one upstream, with its credentials."""

from yarl import URL

from driftmap_core.providers.apis import Api
from driftmap_core.settings.proxy import Upstream as UpstreamSettings
from driftmap_policies.asgi import Header
from driftmap_policies.errors import ErrorCode, HttpError
from driftmap_policies.payload import Payload
from driftmap_proxy.headers import encoded_headers, has_line_break, returned_headers
from driftmap_proxy.upstreams.base import UpstreamReply, broke_off, buffered_reply, mask_secrets
from driftmap_proxy.upstreams.credentials import (
    configured_headers,
    header_secrets,
    replaced_headers,
    tls_context,
)
from driftmap_proxy.upstreams.dialer import Dialer, basic_credentials
from driftmap_proxy.upstreams.pool import Pool
from driftmap_proxy.upstreams.replies import read_whole

MAX_MASKED_BYTES = 64 * 1024  # an error this short is read whole, to mask our key in it
_WITHOUT_BODY = ("GET", "HEAD", "OPTIONS", "TRACE")


class Connection:
    """Raises `ConfigError` for a URL or a CA file that cannot be used."""

    def __init__(self, url: str, config: UpstreamSettings, connect_timeout: float) -> None:
        try:
            given = URL(url)
            dialer = Dialer(given, tls_context(config), connect_timeout)
        except ValueError:
            message = "`url`, or the environment's proxy for it, is not a valid URL"
            raise config.error("url", message) from None
        self.url = given.with_user(None).with_query(None).with_fragment(None)
        self.query = {**given.query, **config.query}
        self._pool = Pool(dialer)
        self._target_prefix = dialer.target_prefix
        credentials = basic_credentials(given) if given.user else None
        basic = {"authorization": credentials} if credentials else {}
        by_api = {api: basic | configured_headers(config, api) for api in (None, *Api)}
        host = {"host": str(given.host_port_subcomponent)}
        self._own_lines = {
            api: _header_lines(encoded_headers(host | headers)) + dialer.header_lines.encode()
            for api, headers in by_api.items()
        }
        self.headers = by_api[None]
        self.secrets = header_secrets(by_api[Api.MESSAGES])
        self.replaced_headers = replaced_headers(self.headers)

    def target(self, url: URL) -> bytes:
        """The URL as a request's first line has it."""
        return (self._target_prefix + url.raw_path_qs).encode()

    async def request(
        self, method: str, target: bytes, headers: list[Header], body: Payload, api: Api | None
    ) -> UpstreamReply:
        """Returns once the status is known. Raises `HttpError`."""
        size = body.size
        if size or method not in _WITHOUT_BODY:
            headers = [*headers, (b"content-length", b"%d" % size)]
        own, others = self._own_lines[api], _header_lines(headers)
        head = b"%s %s HTTP/1.1\r\n%s%s\r\n" % (method.encode(), target, own, others)
        response = await self._pool.send(head, body)
        if not 200 <= response.status < 600:
            response.close()
            raise broke_off()
        reply = UpstreamReply(
            response.status,
            returned_headers(response.headers),
            response.read,
            response.close,
            response.framed,
            response.divert,
            response.whole,
        )
        return reply if reply.status < 400 or method == "HEAD" else await self._masked(reply)

    async def _masked(self, reply: UpstreamReply) -> UpstreamReply:
        if not 0 < int(dict(reply.headers).get(b"content-length", 0)) <= MAX_MASKED_BYTES:
            return reply
        try:
            body = await read_whole(reply)
        finally:
            reply.close()
        headers = [pair for pair in reply.headers if pair[0] != b"content-length"]
        return buffered_reply(reply.status, headers, mask_secrets(body, self.secrets))


def _header_lines(headers: list[Header]) -> bytes:
    lines = [*map(b": ".join, headers), b""]
    if has_line_break(b"".join(lines)):
        raise HttpError(ErrorCode.INVALID_HEADER, "A header for the upstream holds a line break.")
    return b"\r\n".join(lines)
