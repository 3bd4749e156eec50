"""The headers and the CA that an upstream's config sets, and the secrets in those headers."""

import ssl
from collections.abc import Iterable

from driftmap_core.providers.apis import Api
from driftmap_core.settings.proxy import Upstream as UpstreamSettings
from driftmap_policies.asgi import Header
from driftmap_proxy.headers import CREDENTIALS


def key_headers(key: str | None, api: Api | None) -> dict[str, str]:
    """Anthropic reads `x-api-key`, and most other servers of its API a bearer token."""
    if not key:
        return {}
    return {"authorization": f"Bearer {key}"} | ({"x-api-key": key} if api is Api.MESSAGES else {})


def configured_headers(config: UpstreamSettings, api: Api | None = None) -> dict[str, str]:
    named = {name.lower(): value for name, value in config.headers.items()}
    return key_headers(config.api_key, api) | named


def client_key(headers: Iterable[Header]) -> str:
    """The key that a client sent for the upstream, in whichever header; empty if none."""
    sent = dict(headers)
    key = sent.get(b"x-api-key") or sent.get(b"api-key") or sent.get(b"authorization", b"")
    return key.rpartition(b" ")[2].decode(errors="replace")


def header_secrets(headers: dict[str, str]) -> list[str]:
    return [value.split()[-1] for name, value in headers.items() if name.encode() in CREDENTIALS]


def replaced_headers(headers: dict[str, str]) -> frozenset[bytes]:
    """The client's headers to drop: those named, and all credentials if one is among them."""
    names = frozenset(name.encode() for name in headers)
    return names if names.isdisjoint(CREDENTIALS) else names.union(CREDENTIALS)


def tls_context(config: UpstreamSettings) -> ssl.SSLContext | None:
    """Trusts only the CAs in `ca_file`. None if that is unset. Raises `ConfigError`."""
    if config.ca_file is None:
        return None
    try:
        return ssl.create_default_context(cafile=config.ca_file)
    except ssl.SSLError:
        raise config.error(
            "ca_file", f"{config.ca_file} holds no certificate in PEM form"
        ) from None
    except OSError as error:
        raise config.error("ca_file", f"{config.ca_file}: {error.strerror}") from None
