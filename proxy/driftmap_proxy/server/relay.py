"""Sends an upstream's reply to the client as it arrives."""

import time

from driftmap_policies.asgi import POLICY_HEADER, Receive, Send
from driftmap_policies.errors import ErrorCode
from driftmap_proxy.server.exchange import Exchange, client_closed
from driftmap_proxy.server.usage import UsageScanner
from driftmap_proxy.upstreams.base import UpstreamReply, broke_off


async def relay(exchange: Exchange, reply: UpstreamReply, send: Send) -> None:
    """Reads a chunk only after the previous one is sent, so a slow client slows the upstream."""
    headers = dict(reply.headers)
    usage, read = UsageScanner(headers.get(b"content-encoding", b"")), reply.read
    exchange.streamed = b"text/event-stream" in headers.get(b"content-type", b"")
    unsent = int(headers.get(b"content-length", -1))  # stays below zero where it is not known
    try:
        exchange.status, exchange.reply_started, exchange.idle = reply.status, True, 0.0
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
        if (
            exchange.streamed
            and not reply.framed
            and not usage.saw_last_event(exchange.reply_format)
        ):
            raise broke_off()
        await send({"type": "http.response.body"})
    finally:
        reply.close()
        if reply.status < 300:
            exchange.model = usage.model
            exchange.input_tokens, exchange.output_tokens = usage.tokens()
        if exchange.aborted and exchange.aborted.code is ErrorCode.CLIENT_CLOSED:
            exchange.last_event_sent = usage.saw_last_event(exchange.reply_format)


async def abort_on_disconnect(exchange: Exchange, receive: Receive) -> None:
    """Call it after the body is read, when the only message left to receive is a disconnect."""
    await receive()
    exchange.abort(client_closed())
