"""Lets the web pages of the origins in `proxy.cors_origins` call the proxy."""

from functools import lru_cache

from driftmap_policies.asgi import App, Message, Receive, Scope, Send
from driftmap_proxy.server.client import Client

_STILL_TO_ANSWER = 0  # a status


async def apply_cors(client: Client, origins: tuple[str, ...]) -> None:
    """Answers a preflight, which so needs no key. Any other response will gain its headers."""

    async def send(message: Message) -> None:
        if message.get("status") == _STILL_TO_ANSWER:
            client.added_headers = message["headers"]
        else:
            await client.send(message)

    scope = {"type": "http", "method": client.method, "headers": client.header_list}
    await _middleware(origins)(scope, client.receive, send)


@lru_cache(maxsize=1)
def _middleware(origins: tuple[str, ...]) -> App:
    """Cookies are not allowed."""
    from starlette.middleware.cors import CORSMiddleware  # most proxies never load it

    async def bare(scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": _STILL_TO_ANSWER, "headers": []})

    return CORSMiddleware(
        bare, allow_origins=origins, allow_methods=["*"], allow_headers=["*"], expose_headers=["*"]
    )
