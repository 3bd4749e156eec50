"""Kinds of value that several sections of `driftmap.yaml` share."""

import ipaddress
import re
from typing import Annotated, Any, NamedTuple
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, value: Any) -> "Address":
        """`host:port`, `[::1]:port`, or a port alone, which means loopback."""
        if isinstance(value, Address):
            return value
        match = re.fullmatch(r"(?:(\[[0-9a-fA-F:]+\]|[\w.-]+):)?([0-9]{1,5})", str(value).strip())
        if not match or int(match[2]) > 65535:
            raise ValueError("should be host:port, such as 127.0.0.1:8080")
        return cls((match[1] or "127.0.0.1").strip("[]"), int(match[2]))

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host.lower() == "localhost"

    @property
    def url(self) -> str:
        """Where a process on this machine reaches a server that listens here."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://{Address(host, self.port)}"

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def http_url(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("should be a URL that starts with http:// or https://")
    return url.strip()


def _header_name(name: str) -> str:
    if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
        raise ValueError(f"`{name}` cannot be a header's name")
    return name


def _header_value(value: str) -> str:
    value = value.strip()  # a secret read from a file often ends in a newline
    if not value or not value.isprintable():
        raise ValueError("should be one line of text")
    return value


Listen = Annotated[Address, BeforeValidator(Address.parse)]
HttpUrl = Annotated[str, AfterValidator(http_url)]
BaseUrl = Annotated[HttpUrl, AfterValidator(lambda url: url.rstrip("/"))]
HeaderName = Annotated[str, AfterValidator(_header_name)]
HeaderValue = Annotated[str, AfterValidator(_header_value)]
