"""Finding the proxy that an audit goes through."""

import os
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from driftmap_auditor.ask.bot import Endpoint
from driftmap_cli.children import child
from driftmap_core.settings import Settings

# How `up` tells its children of the proxy that it started.
KEY_VARIABLE = "DRIFTMAP_AUDIT_KEY"
URL_VARIABLE = "DRIFTMAP_PARENT_PROXY"


def new_audit_key() -> str:
    return secrets.token_urlsafe(32)


@contextmanager
def audit_endpoint(settings: Settings, routes: Sequence[str] | None = None) -> Iterator[Endpoint]:
    """`proxy_url`, else the proxy of a parent `up`, else a private one."""
    with starting_endpoint(settings, routes) as ready:
        yield ready()


@contextmanager
def private_endpoint(settings: Settings, routes: Sequence[str] | None = None) -> Iterator[Endpoint]:
    """Starts a proxy with the current config, on a free loopback port and with a new key."""
    with starting_endpoint(settings, routes, private=True) as ready:
        yield ready()


@contextmanager
def starting_endpoint(
    settings: Settings, routes: Sequence[str] | None, *, private: bool = False
) -> Iterator[Callable[[], Endpoint]]:
    """Yields at once. Call the function once: it returns when the proxy listens."""
    if settings.proxy_url and not private:
        yield partial(Endpoint, settings.proxy_url, settings.audit_key or "")
        return
    if (url := os.environ.get(URL_VARIABLE)) and not private:
        yield partial(Endpoint, url, os.environ[KEY_VARIABLE])
        return
    key = new_audit_key()
    judges = [settings.route(name).audit.judge for name in routes or ()]
    served = dict.fromkeys(filter(None, [*(routes or ()), *judges]))
    arguments = ["--private", "--listen=127.0.0.1:0", *(f"--route={name}" for name in served)]
    with child("serve", settings.path, *arguments, env={KEY_VARIABLE: key}) as proxy:
        yield lambda: Endpoint(f"{proxy.first_line()}/v1", key)
