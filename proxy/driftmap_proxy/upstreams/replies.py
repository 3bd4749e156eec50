"""Reads and writes replies, for the upstreams that cannot relay bytes as they are."""

import json
import re
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping
from typing import Any

from driftmap_core.providers.events import Event, EventParser
from driftmap_core.providers.outcomes import Classification, Outcome
from driftmap_core.providers.signals import ProviderError
from driftmap_policies.asgi import Header
from driftmap_policies.errors import ErrorCode, ErrorFormat, HttpError
from driftmap_proxy.upstreams.base import UpstreamReply, broke_off, buffered_reply, mask_secrets

MAX_READ_MB = 64  # of a reply that is held whole, or of one event
IGNORED_HEADER = b"x-driftmap-ignored"
JSON_TYPE = (b"content-type", b"application/json")
JSON_REQUEST_HEADERS = [JSON_TYPE, (b"accept-encoding", b"identity")]
_EVENT_HEADERS = [(b"content-type", b"text/event-stream"), (b"cache-control", b"no-cache")]
_URL = re.compile(r"https?://[^\s\"'\\]+")


class ProviderFailure(Exception):
    """A provider's own error, to be passed on in the client's API."""

    def __init__(self, result: Classification, headers: Mapping[str, str]) -> None:
        super().__init__(result.case.name)
        self._result = result
        self._headers = headers

    def reply(self, error_format: ErrorFormat, secrets: Iterable[str]) -> UpstreamReply:
        """Keeps the status, code and message, so that it is classified as the original was."""
        signals, status = self._result.signals, self._status()
        error = signals.error or ProviderError()
        message = _URL.sub("(address)", self._result.reason)
        body = error_format.error_body(status, message, next(iter(error.codes), None), error.param)
        headers = [JSON_TYPE, *rate_headers(self._headers)]
        return buffered_reply(status, headers, mask_secrets(body, secrets))

    def _status(self) -> int:
        """A failure that came with 200 gets the status that means the same."""
        result = self._result
        if result.signals.status >= 400:
            return result.signals.status
        if result.outcome is Outcome.RETRY:
            return 429 if result.case.throttled else 502
        return 400


def header_text(reply: UpstreamReply) -> dict[str, str]:
    return {name.decode("latin-1"): value.decode("latin-1") for name, value in reply.headers}


def rate_headers(headers: Mapping[str, str]) -> list[Header]:
    return [
        (name.encode("latin-1"), value.encode("latin-1", "replace"))
        for name, value in headers.items()
        if name.startswith(("retry-after", "x-should-retry")) or "ratelimit" in name
    ]


def ignored_header(names: Iterable[str]) -> list[Header]:
    listed = ", ".join(sorted(set(names)))
    return [(IGNORED_HEADER, listed.encode())] if listed else []


def unreadable(cause: str) -> HttpError:
    return HttpError(
        ErrorCode.UPSTREAM_UNREADABLE, f"The upstream's reply cannot be read: {cause}."
    )


async def read_whole(reply: UpstreamReply) -> bytes:
    body = bytearray()
    while chunk := await reply.read():
        body += chunk
        _require_within_limit(len(body))
    return bytes(body)


async def read_events(reply: UpstreamReply, parser: EventParser) -> AsyncGenerator[Event]:
    unparsed = 0
    while True:
        chunk = await reply.read()
        events = parser.feed(chunk)
        unparsed = 0 if events else unparsed + len(chunk)
        _require_within_limit(unparsed)
        for event in events:
            yield event
        if not chunk:
            return


def _require_within_limit(size: int) -> None:
    if size > MAX_READ_MB * 1024 * 1024:
        raise unreadable(f"it is larger than the limit of {MAX_READ_MB} MB")


def encode(fields: Any) -> bytes:
    return json.dumps(fields, separators=(",", ":")).encode()


def json_reply(fields: Any) -> UpstreamReply:
    return buffered_reply(200, [JSON_TYPE], encode(fields))


async def event_reply(events: AsyncGenerator[bytes], close: Callable[[], object]) -> UpstreamReply:
    """Awaits the first event before returning, so that an error until then keeps its status."""
    try:
        first = [await anext(events, b"")]
    except BaseException:
        close()
        raise

    async def read() -> bytes:
        try:
            return first.pop() if first else await anext(events, b"")
        except Exception as error:
            raise broke_off() from error

    return UpstreamReply(200, list(_EVENT_HEADERS), read, close)
