"""ASGI helpers for the proxy and the middleware: reading a body and sending a response."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, MutableMapping
from typing import Any

from driftmap_policies.errors import ErrorCode, ErrorFormat, HttpError

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Scope, Receive, Send], Awaitable[None]]
Header = tuple[bytes, bytes]
Headers = Mapping[bytes, bytes]
"""By name, in lower case."""

POLICY_HEADER = b"x-driftmap-policy"
ERROR_HEADER = b"x-driftmap-error"
NO_POLICY = "none"


class ClientDisconnected(Exception):
    """The client closed the connection before it had sent the whole request."""


async def send_error(
    send: Send, error: HttpError, error_format: ErrorFormat, headers: Iterable[Header] = ()
) -> None:
    body = error_format.error_body(error.status, str(error), error.code, error.param)
    headers = [(ERROR_HEADER, error.code.encode()), *error.headers, *headers]
    await respond(send, error.status, body, headers=headers)


async def respond(
    send: Send,
    status: int,
    body: bytes,
    content_type: bytes = b"application/json",
    headers: Iterable[Header] = (),
) -> None:
    headers = [(b"content-type", content_type), (b"content-length", b"%d" % len(body)), *headers]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


async def read_body(receive: Receive, declared: bytes | None, max_mb: float) -> bytes:
    """Reads the whole body. If `Content-Length` is past the limit, raises a 413 without reading."""
    limit, size = max_mb * 1024 * 1024, 0
    pieces: list[bytes] = []
    while max(size, int(declared or 0)) <= limit:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnected
        pieces.append(message.get("body", b""))
        size += len(pieces[-1])
        if size <= limit and not message.get("more_body"):
            return b"".join(pieces)
    raise HttpError(
        ErrorCode.BODY_TOO_LARGE, f"The body is larger than the limit of {max_mb:g} MB."
    )
