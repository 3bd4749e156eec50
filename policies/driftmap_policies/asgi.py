"""ASGI helpers for the proxy and the middleware: their types, and sending a response."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, MutableMapping
from typing import Any

from driftmap_policies.errors import ErrorFormat, HttpError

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
