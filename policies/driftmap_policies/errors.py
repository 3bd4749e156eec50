"""The errors with which the proxy and the middleware answer a request."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Protocol, Self

RETRY_SOON = ((b"retry-after", b"1"),)


class ErrorCode(StrEnum):
    """A value of `X-Driftmap-Error`, with its HTTP status."""

    status: int

    def __new__(cls, code: str, status: int) -> Self:
        member = str.__new__(cls, code)
        member._value_, member.status = code, status
        return member

    INVALID_BODY = "invalid_body", 400
    INVALID_HEADER = "invalid_header", 400
    UNKNOWN_COUNTRY = "unknown_country", 400
    AMBIGUOUS_ROUTE = "ambiguous_route", 400
    UNKNOWN_PERSONA = "unknown_persona", 400
    INVALID_API_KEY = "invalid_api_key", 401
    AUDIT_KEY_REQUIRED = "audit_key_required", 403
    ROUTE_NOT_ALLOWED = "route_not_allowed", 403
    UNKNOWN_PATH = "unknown_path", 404
    UNKNOWN_ROUTE = "unknown_route", 404
    METHOD_NOT_ALLOWED = "method_not_allowed", 405
    REQUEST_TIMEOUT = "request_timeout", 408
    BODY_TOO_LARGE = "body_too_large", 413
    UNSUPPORTED_ENCODING = "unsupported_encoding", 415
    RATE_LIMIT_EXCEEDED = "rate_limit_exceeded", 429
    CLIENT_CLOSED = "client_closed", 499  # nginx's status; it is recorded, never sent
    INTERNAL_ERROR = "internal_error", 500
    MISSING_EXTRA = "missing_extra", 501
    UPSTREAM_BROKE_OFF = "upstream_broke_off", 502
    UPSTREAM_CERTIFICATE = "upstream_certificate", 502
    UPSTREAM_UNREADABLE = "upstream_unreadable", 502
    UPSTREAM_UNREACHABLE = "upstream_unreachable", 502
    OVERLOADED = "overloaded", 503
    STOPPING = "stopping", 503
    UPSTREAM_TIMEOUT = "upstream_timeout", 504


class HttpError(Exception):
    """An error that driftmap itself answers with. The client's API decides the body's shape."""

    def __init__(
        self,
        code: ErrorCode,
        message: str,
        *,
        param: str | None = None,
        headers: Iterable[tuple[bytes, bytes]] = (),
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.param, self.headers = code.status, code, param, headers


class BodyError(HttpError):
    """The body cannot be used. The message names the cause and quotes none of the body."""

    def __init__(self, message: str, param: str | None = None) -> None:
        super().__init__(ErrorCode.INVALID_BODY, message, param=param)


class ErrorFormat(Protocol):
    def error_body(
        self, status: int, message: str, code: str | None = None, param: str | None = None
    ) -> bytes:
        """The JSON body of an error. `code` is an `ErrorCode`, or the upstream's own code."""
