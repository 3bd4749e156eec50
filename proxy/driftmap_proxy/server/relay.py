"""Sends an upstream's reply to the client as it arrives."""

import time
from collections.abc import Callable

from driftmap_policies.asgi import POLICY_HEADER, Send
from driftmap_policies.errors import ErrorCode, HttpError
from driftmap_proxy.server.client import Client
from driftmap_proxy.server.exchange import Exchange
from driftmap_proxy.upstreams.base import UpstreamReply, broke_off


async def relay(
    exchange: Exchange,
    reply: UpstreamReply,
    send: Send,
    client: Client,
    on_start: Callable[[bytes], bool] | None = None,
) -> None:
    """Reads a chunk only after the previous one is sent, so a slow client slows the upstream.

    `on_start` gets the reply's latest bytes, decompressed, until it returns true.
    """
    headers, reply_format, read = dict(reply.headers), exchange.reply_format, reply.read
    scanner = reply_format.usage_scanner(headers.get(b"content-encoding", b""))
    exchange.streamed = b"text/event-stream" in headers.get(b"content-type", b"")
    del headers  # a stream may stay open for minutes
    if exchange.rollout:
        scanner.keep_marks(streamed=exchange.streamed)

    def forward(chunk: bytes) -> bool:
        nonlocal on_start
        if not client.write(chunk):
            return False
        exchange.active_at = time.perf_counter()
        scanner.feed(chunk)
        if on_start and on_start(scanner.recent):
            on_start = None
        return True

    try:
        exchange.status, exchange.reply_started = reply.status, True
        exchange.active_at = time.perf_counter()
        reply.headers.append((POLICY_HEADER, exchange.policy.encode()))
        await send(
            {"type": "http.response.start", "status": reply.status, "headers": reply.headers}
        )
        chunk = await read()
        exchange.first_byte = time.perf_counter() - exchange.started
        if reply.divert:  # so that this task need not wake for each event
            reply.divert(forward)
        ends_by_last_event = exchange.streamed and not reply.framed
        try:
            while chunk:
                while not forward(chunk):
                    await client.catch_up()
                chunk = await read()
        except HttpError:
            if not ends_by_last_event:  # if it does, a reset after that event is no failure
                raise
        if ends_by_last_event and not scanner.saw(reply_format.last_event):
            raise broke_off()
        await send({"type": "http.response.body"})
    finally:
        reply.close()
        if exchange.rollout:
            exchange.marks = scanner.marks(reply.status)
        # A stored response states its usage each time it is retrieved.
        if reply.status < 300 and not exchange.follow_up:
            exchange.model, exchange.input_tokens, exchange.output_tokens = scanner.usage()
        if exchange.aborted and exchange.aborted.code is ErrorCode.CLIENT_CLOSED:
            exchange.last_event_sent = scanner.saw(reply_format.last_event)
