"""Lets the web pages of the origins in `proxy.cors_origins` call the proxy."""

from functools import lru_cache

from driftmap_policies.asgi import App


@lru_cache(maxsize=1)
def with_cors(app: App, origins: tuple[str, ...]) -> App:
    """It answers a preflight itself, so that one needs no key. Cookies are not allowed."""
    from starlette.middleware.cors import CORSMiddleware  # most proxies never load it

    return CORSMiddleware(
        app, allow_origins=origins, allow_methods=["*"], allow_headers=["*"], expose_headers=["*"]
    )
