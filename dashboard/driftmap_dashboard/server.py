"""Runs Streamlit in this process, on a socket of ours."""

import gc
import secrets
import signal
import tomllib
from contextlib import closing
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

import streamlit as st
import uvicorn
from altair.utils.schemapi import disable_debug_mode
from streamlit.web.bootstrap import load_config_options

from driftmap_core.logs import configure_logging
from driftmap_core.settings import Settings
from driftmap_core.settings.dashboard import Dashboard
from driftmap_core.sockets import bind, when_parent_exits
from driftmap_core.store import Store
from driftmap_dashboard import frame
from driftmap_dashboard.gate import Gate
from driftmap_dashboard.site import Site

SHUTDOWN_SECONDS = 3


def serve(settings: Settings, *, child: bool = False, simulated: bool = False) -> None:
    """Until a signal or, for a `child`, the end of standard input."""
    dashboard = settings.dashboard
    dashboard.require_access_choice()
    configure_logging()
    disable_debug_mode()  # or Altair checks each part of each chart against its schema
    sign_in = _sign_in(dashboard)
    with closing(Store.open(settings.database)) as store, bind(dashboard.listen) as listener:
        site = Site(settings, store, simulated)

        def draw() -> None:
            frame.draw(site)

        app = st.App(draw, secrets=sign_in)
        load_config_options(_options(dashboard))
        server = uvicorn.Server(
            uvicorn.Config(
                Gate(app, dashboard),
                log_config=None,
                access_log=False,
                proxy_headers=False,  # the gate must see the real peer
                timeout_graceful_shutdown=SHUTDOWN_SECONDS,
            )
        )

        def stop(*_: object) -> None:
            server.should_exit = True

        for number in (signal.SIGINT, signal.SIGTERM):  # uvicorn raises them again once it stops
            signal.signal(number, stop)
        if child:
            when_parent_exits(stop)
        else:
            print(f"The dashboard is at {dashboard.public_url}", flush=True)
        gc.freeze()  # or a full collection walks every imported module, in the middle of a page
        server.run([listener])


def _options(dashboard: Dashboard) -> dict[str, Any]:
    """These outrank any Streamlit config file of the user's."""
    fixed = tomllib.loads((files(__package__) / "streamlit.toml").read_text("utf-8"))
    return {
        **_flat(fixed),
        "server.address": dashboard.listen.host,
        "server.port": dashboard.listen.port,
        "server.baseUrlPath": urlsplit(dashboard.public_url).path,
        "server.corsAllowedOrigins": [dashboard.public_url],
    }


def _flat(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= (
            _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat


def _sign_in(dashboard: Dashboard) -> dict[str, Any] | None:
    """What `st.login` would read from a secrets file."""
    if not (oidc := dashboard.access and dashboard.access.oidc):
        return None
    return {
        "auth": {
            "redirect_uri": f"{dashboard.public_url}/oauth2callback",
            "cookie_secret": oidc.cookie_secret or secrets.token_urlsafe(),
            "client_id": oidc.client_id,
            "client_secret": oidc.client_secret,
            "server_metadata_url": f"{oidc.issuer}/.well-known/openid-configuration",
            "client_kwargs": {"scope": oidc.scope, "prompt": oidc.prompt},
            "expose_tokens": "access",  # for the userinfo endpoint
        }
    }
