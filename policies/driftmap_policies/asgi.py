"""What the proxy and the middleware share of ASGI: reading a body, and answering with an error."""

import json
from collections.abc import Awaitable, Callable, Iterable, MutableMapping
from typing import Any

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Scope, Receive, Send], Awaitable[None]]
Header = tuple[bytes, bytes]

POLICY_HEADER = b"x-driftmap-policy"
ERROR_HEADER = b"x-driftmap-error"
NO_POLICY = "none"

_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class HungUp(Exception):
    """The client left before its request was whole."""


class HttpError(Exception):
    """An error of our own, sent in OpenAI's shape."""

    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        *,
        param: str | None = None,
        headers: Iterable[Header] = (),
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.param, self.headers = status, code, param, headers

    async def send(self, send: Send, headers: Iterable[Header] = ()) -> None:
        body = error_body(self.status, self.code, str(self), self.param)
        marked = [(ERROR_HEADER, self.code.encode()), *self.headers, *headers]
        await respond(send, self.status, body, headers=marked)


def error_body(status: int, code: str | None, message: str, param: str | None = None) -> bytes:
    kind = _ERROR_TYPES.get(status, "server_error" if status >= 500 else "invalid_request_error")
    error = {"message": message, "type": kind, "param": param, "code": code}
    return json.dumps({"error": error}).encode()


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
    """The whole body. One whose `Content-Length` is past the limit is refused unread."""
    limit, size = max_mb * 1024 * 1024, 0
    pieces: list[bytes] = []
    while max(size, int(declared or 0)) <= limit:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise HungUp
        pieces.append(message.get("body", b""))
        size += len(pieces[-1])
        if size <= limit and not message.get("more_body"):
            return b"".join(pieces)
    raise HttpError(413, "body_too_large", f"The body is larger than the limit of {max_mb:g} MB.")
