"""Passing a reply on, as it comes."""

import time

from driftmap_policies.asgi import POLICY_HEADER, Receive, Send
from driftmap_proxy.server.exchange import CLIENT_CLOSED, Exchange, client_closed
from driftmap_proxy.server.usage import Usage
from driftmap_proxy.upstreams.base import Reply, broke_off


async def relay(exchange: Exchange, reply: Reply, send: Send) -> None:
    """Nothing is read until the last bytes are taken, so a slow client slows the upstream."""
    headers = dict(reply.headers)
    usage, read = Usage(headers.get(b"content-encoding", b"")), reply.read
    exchange.streamed = b"text/event-stream" in headers.get(b"content-type", b"")
    unsent = int(headers.get(b"content-length", -1))  # stays below zero where it is not known
    try:
        exchange.status, exchange.replying, exchange.idle = reply.status, True, 0.0
        reply.headers.append((POLICY_HEADER, exchange.policy.encode()))
        await send(
            {"type": "http.response.start", "status": reply.status, "headers": reply.headers}
        )
        chunk = await read()
        exchange.first_byte = time.perf_counter() - exchange.started
        while chunk:
            unsent -= len(chunk)
            await send({"type": "http.response.body", "body": chunk, "more_body": unsent != 0})
            exchange.idle = 0.0
            usage.feed(chunk)
            if not unsent:
                return
            chunk = await read()
        if exchange.streamed and not reply.framed and not usage.saw_last_event():
            raise broke_off()
        await send({"type": "http.response.body"})
    finally:
        reply.close()
        if reply.status < 300:
            exchange.model = usage.model
            exchange.input_tokens, exchange.output_tokens = usage.tokens()
        if exchange.aborted and exchange.aborted.status == CLIENT_CLOSED:
            exchange.answered = usage.saw_last_event()


async def abort_on_hang_up(exchange: Exchange, receive: Receive) -> None:
    """Once the body is read, all that the server can still deliver is word of a disconnect."""
    await receive()
    exchange.abort(client_closed())
