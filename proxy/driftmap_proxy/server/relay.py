"""Sends an upstream's reply to the client as it arrives."""

import time
from collections.abc import Callable

from driftmap_policies.asgi import POLICY_HEADER
from driftmap_policies.errors import ErrorCode, HttpError
from driftmap_proxy.apis.usage import UsageScanner
from driftmap_proxy.server.client import Client
from driftmap_proxy.server.exchange import Exchange
from driftmap_proxy.upstreams.base import UpstreamReply, broke_off

OnStart = Callable[[bytes], bool]
"""Gets the reply's latest bytes, decompressed, until it returns true."""


async def relay(
    exchange: Exchange, reply: UpstreamReply, client: Client, on_start: OnStart | None = None
) -> None:
    headers, reply_format = dict(reply.headers), exchange.reply_format
    scanner = reply_format.usage_scanner(headers.get(b"content-encoding", b""))
    exchange.streamed = b"text/event-stream" in headers.get(b"content-type", b"")
    del headers  # a stream may stay open for minutes
    try:
        exchange.status, exchange.reply_started = reply.status, True
        reply.headers.append((POLICY_HEADER, exchange.policy.encode()))
        if reply.whole is None or client.behind:
            await _send_in_chunks(exchange, reply, client, scanner, on_start)
        else:
            exchange.first_byte = time.perf_counter() - exchange.started
            client.respond(reply.status, reply.headers, reply.whole)
            scanner.feed(reply.whole)
            if on_start:
                on_start(scanner.recent)
    finally:
        reply.close()
        if exchange.rollout:
            exchange.marks = scanner.marks(reply.status, exchange.streamed)
        # A stored response states its usage each time it is retrieved.
        if reply.status < 300 and not exchange.follow_up:
            exchange.model, exchange.input_tokens, exchange.output_tokens = scanner.usage()
        if exchange.aborted and exchange.aborted.code is ErrorCode.CLIENT_CLOSED:
            exchange.last_event_sent = scanner.saw(reply_format.last_event)


async def _send_in_chunks(
    exchange: Exchange,
    reply: UpstreamReply,
    client: Client,
    scanner: UsageScanner,
    on_start: OnStart | None,
) -> None:
    """Reads a chunk only after the previous one is sent, so a slow client slows the upstream."""

    def forward(chunk: bytes) -> bool:
        nonlocal on_start
        if not client.write(chunk):
            return False
        exchange.active_at = time.perf_counter()
        scanner.feed(chunk)
        if on_start and on_start(scanner.recent):
            on_start = None
        return True

    if exchange.rollout:
        scanner.keep_marks(streamed=exchange.streamed)
    exchange.active_at = time.perf_counter()
    client.start(reply.status, reply.headers)
    chunk = await reply.read()
    exchange.first_byte = time.perf_counter() - exchange.started
    if reply.divert:  # so that this task need not wake for each event
        reply.divert(forward)
    ends_by_last_event = exchange.streamed and not reply.framed
    try:
        while chunk:
            while not forward(chunk):
                await client.catch_up()
            chunk = await reply.read()
    except HttpError:
        if not ends_by_last_event:  # if it does, a reset after that event is no failure
            raise
    if ends_by_last_event and not scanner.saw(exchange.reply_format.last_event):
        raise broke_off()
    client.finish()
