"""Selects the headers that are passed to an upstream and back to a client."""

from collections.abc import Collection, Iterable, Mapping

from driftmap_policies.asgi import Header

CREDENTIALS = (b"authorization", b"api-key", b"x-api-key")
_CR, _LF = b"\r\n"
_DRIFTMAP_PREFIX = b"x-driftmap-"
_OWN_PREFIXES = (_DRIFTMAP_PREFIX, b"access-control-")  # only `proxy.cors_origins` allows an origin
# RFC 9110, section 7.6.1.
_HOP_BY_HOP = frozenset(
    (b"connection", b"keep-alive", b"proxy-connection", b"te", b"trailer", b"transfer-encoding")
) | {b"upgrade", b"proxy-authenticate", b"proxy-authorization"}
# These describe the body or the connection as the client sent them, and both are replaced.
NOT_FORWARDED = _HOP_BY_HOP | {b"host", b"content-length", b"content-md5", b"expect"}
# Alt-Svc would send the client straight to the upstream.
_NOT_RETURNED = _HOP_BY_HOP | {b"alt-svc"}


def forwarded_headers(headers: Iterable[Header], dropped: Collection[bytes]) -> list[Header]:
    """A client's headers as the upstream gets them."""
    return [
        pair
        for pair in headers
        if pair[0] not in dropped and not pair[0].startswith(_DRIFTMAP_PREFIX)
    ]


def returned_headers(headers: list[Header]) -> list[Header]:
    """An upstream's headers, whose names are in lower case, as the client gets them."""
    dropped = _NOT_RETURNED
    for name, value in headers:
        if name == b"connection" and value != b"keep-alive":
            dropped = dropped.union(split_tokens(value))
    return [
        pair for pair in headers if pair[0] not in dropped and not pair[0].startswith(_OWN_PREFIXES)
    ]


def encoded_headers(headers: Mapping[str, str]) -> list[Header]:
    return [(name.encode(), value.encode()) for name, value in headers.items()]


def has_line_break(data: bytes) -> bool:
    return _CR in data or _LF in data


def split_tokens(value: bytes) -> list[bytes]:
    return [token.strip() for token in value.lower().split(b",")]


def scannable_encoding(accepted: bytes) -> bytes | None:
    """`gzip` if the client accepts it and also `br` or `zstd`, which we cannot scan for usage."""
    if (b"br" in accepted or b"zstd" in accepted) and b"gzip" in split_tokens(accepted):
        return b"gzip"
    return None
