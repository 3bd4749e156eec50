"""The headers that an upstream's config sets, and the secrets in them."""

from driftmap_core.settings.proxy import Upstream as UpstreamSettings
from driftmap_proxy.headers import CREDENTIALS


def configured_headers(config: UpstreamSettings) -> dict[str, str]:
    headers = {"authorization": f"Bearer {config.api_key}"} if config.api_key else {}
    return headers | {name.lower(): value for name, value in config.headers.items()}


def header_secrets(headers: dict[str, str]) -> list[str]:
    return [value.split()[-1] for name, value in headers.items() if name.encode() in CREDENTIALS]


def replaced_headers(headers: dict[str, str]) -> frozenset[bytes]:
    """The client's headers to drop: those named, and all credentials if one is among them."""
    names = frozenset(name.encode() for name in headers)
    return names if names.isdisjoint(CREDENTIALS) else names.union(CREDENTIALS)
