"""What a route needs of an upstream."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

from driftmap_policies.asgi import Header, HttpError

MIN_SECRET_LENGTH = 8  # a shorter key is a placeholder, and would match ordinary words


@dataclass(slots=True)
class Call:
    """A request as the upstream should get it."""

    method: str
    path: str  # below /v1/
    query: str
    headers: list[tuple[str, str]]
    body: bytes


@dataclass(slots=True)
class Reply:
    status: int
    headers: list[Header]
    read: Callable[[], Awaitable[bytes]]
    """The next bytes, as soon as there are any; none at the end. Raises `HttpError`."""
    close: Callable[[], object]
    """Lets go of the connection, which cancels a reply that is not over."""
    framed: bool = True
    """False where only a closed connection marks the end, so that a crash looks the same."""


class Upstream(Protocol):
    replaced: frozenset[bytes]
    """The client's headers that this upstream's own take the place of."""

    def prepare(self) -> None:
        """Begin any slow set-up, in the background. Called on the event loop."""

    async def send(self, call: Call) -> Reply:
        """Returns once the status is known. Raises `HttpError`."""


def whole_reply(status: int, headers: Iterable[Header], body: bytes) -> Reply:
    pieces = [b"", body]

    async def read() -> bytes:
        return pieces.pop()

    return Reply(status, [*headers, (b"content-length", b"%d" % len(body))], read, pieces.clear)


def masked(body: bytes, secrets: Iterable[str]) -> bytes:
    """Some servers quote the key that they refuse. The length stays, for `Content-Length`."""
    for secret in (secret.encode() for secret in secrets if len(secret) >= MIN_SECRET_LENGTH):
        body = body.replace(secret, b"*" * len(secret))
    return body


def unreachable() -> HttpError:
    return HttpError(502, "upstream_unreachable", "The upstream of this route cannot be reached.")


def timed_out() -> HttpError:
    return HttpError(504, "upstream_timeout", "The upstream of this route did not answer in time.")


def broke_off() -> HttpError:
    return HttpError(502, "upstream_broke_off", "The upstream of this route broke off its reply.")
