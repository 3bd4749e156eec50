"""The interface of an upstream, and the errors and helpers that all kinds share."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

from driftmap_policies.asgi import Header
from driftmap_policies.errors import ErrorCode, HttpError
from driftmap_policies.payload import Payload
from driftmap_proxy.apis import ClientApi

MIN_SECRET_LENGTH = 8  # a shorter key is a placeholder, and would match ordinary words


@dataclass(slots=True)
class UpstreamRequest:
    """A request as the upstream should get it."""

    api: ClientApi | None
    """None for a request on a path in a `relay` list, whose body has not been parsed."""
    method: str
    path: str  # below /v1/
    query: str
    headers: list[Header]
    body: Payload
    caller: str = ""  # the name of the client's key
    probe: bool = False
    session: str = ""  # the client's own name for the conversation
    user: str = ""  # the client's own name for its user
    diagnose: bool = False
    """From `driftmap check`: translate nothing, and report the exchange with a home-made bot."""


@dataclass(slots=True)
class UpstreamReply:
    status: int
    headers: list[Header]
    read: Callable[[], Awaitable[bytes]]
    """Returns the next bytes as soon as any arrive, and none at the end. Raises `HttpError`."""
    close: Callable[[], object]
    """Releases the connection, which cancels an unfinished reply."""
    framed: bool = True
    """False if the body ends only by the connection closing, which a crash also causes."""
    divert: Callable[[Callable[[bytes], bool]], None] | None = None
    """Sets a function to which each chunk is offered while `read` waits for those it declines."""
    whole: bytes | None = None
    """All that `read` would return, if it has arrived."""


class Upstream(Protocol):
    replaced_headers: frozenset[bytes]
    """The client's headers that are dropped because this upstream sets its own."""

    def prepare(self) -> None:
        """Starts any slow set-up in the background. Called on the event loop."""

    async def send(self, request: UpstreamRequest) -> UpstreamReply:
        """Returns once the status is known. Raises `HttpError`."""


def buffered_reply(status: int, headers: Iterable[Header], body: bytes) -> UpstreamReply:
    pieces = [b"", body]

    async def read() -> bytes:
        return pieces.pop()

    length = b"content-length", b"%d" % len(body)
    return UpstreamReply(status, [*headers, length], read, pieces.clear, whole=body)


def mask_secrets(body: bytes, secrets: Iterable[str]) -> bytes:
    """Replaces each secret with as many asterisks, since some servers quote a rejected key."""
    for secret in (secret.encode() for secret in secrets if len(secret) >= MIN_SECRET_LENGTH):
        body = body.replace(secret, b"*" * len(secret))
    return body


def unreachable() -> HttpError:
    return HttpError(
        ErrorCode.UPSTREAM_UNREACHABLE, "The upstream of this route cannot be reached."
    )


def timed_out() -> HttpError:
    return HttpError(
        ErrorCode.UPSTREAM_TIMEOUT, "The upstream of this route did not answer in time."
    )


def broke_off() -> HttpError:
    return HttpError(
        ErrorCode.UPSTREAM_BROKE_OFF, "The upstream of this route broke off its reply."
    )


def internal_error() -> HttpError:
    return HttpError(ErrorCode.INTERNAL_ERROR, "The proxy failed; its log says where.")


def untrusted(error: Exception) -> HttpError:
    """OpenSSL's reason is cut at its comma, after which it may name the host."""
    reason = str(getattr(error, "verify_message", "") or "it was rejected").partition(",")[0]
    message = (
        f"The certificate of this route's upstream is not trusted: {reason}. "
        "For a private CA, set `upstream.ca_file`."
    )
    return HttpError(ErrorCode.UPSTREAM_CERTIFICATE, message)


def needs_url(path: str) -> HttpError:
    message = f"/v1/{path} is relayed only to an upstream that has a `url`, and no `http`."
    return HttpError(ErrorCode.UNKNOWN_PATH, message)
