"""Checks each request before it reaches Streamlit."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from driftmap_core.settings.dashboard import Dashboard
from driftmap_core.settings.values import Address

HEALTH = "/_stcore/health"
# The browser itself refuses to load anything from elsewhere, or to show a page in another's frame.
CONTENT_POLICY = (
    "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
    "form-action 'self'; frame-ancestors 'none'"
)


class Gate:
    def __init__(self, app: ASGIApp, dashboard: Dashboard) -> None:
        self._app = app
        self._dashboard = dashboard
        self._public = urlsplit(dashboard.public_url.lower())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["content-security-policy"] = CONTENT_POLICY
            await send(message)

        app = self._app
        if scope["type"] != "lifespan" and (why := self._refusal(scope)):
            app = PlainTextResponse(why, 403) if scope["type"] == "http" else WebSocketClose()
        await app(scope, receive, with_policy)

    def _refusal(self, scope: Scope) -> str | None:
        headers, access = Headers(scope=scope), self._dashboard.access
        host, origin = headers.get("host", "").lower(), headers.get("origin", "").lower()
        # Streamlit would look up this machine's external address to judge a foreign origin.
        if origin and origin.partition("://")[2] not in (host, self._public.netloc):
            return "Other sites may not use the dashboard."
        if scope["path"] == self._public.path + HEALTH:
            return None
        if access is None and not self._is_ours(host):
            return "The dashboard answers only to this machine's own names and to `dashboard.url`."
        if access and access.header:
            peer = ip_address(scope["client"][0])
            if not any(peer in network for network in access.header.proxies):
                return f"{peer} is not among `dashboard.access.header.proxies`."
            if len(names := headers.getlist(access.header.name)) != 1 or not names[0].strip():
                return "Open the dashboard through its login proxy, which says who you are."
        return None

    def _is_ours(self, host: str) -> bool:
        """A page elsewhere can point its own name at loopback, but it cannot send our name."""
        name = host.rpartition("]")[0].lstrip("[") or host.partition(":")[0]
        return name == self._public.hostname or Address(name, 0).is_loopback
