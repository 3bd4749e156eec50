"""The application: dispatches each path, admits requests and sends errors."""

import asyncio
import logging
import math
import time
from functools import partial
from typing import TYPE_CHECKING

from driftmap_core.providers.apis import Api
from driftmap_core.settings.proxy import ProxyLimits
from driftmap_policies.asgi import (
    POLICY_HEADER,
    ClientDisconnected,
    Send,
    respond,
    send_error,
)
from driftmap_policies.errors import RETRY_SOON, ErrorCode, HttpError
from driftmap_policies.payload import Budget, Payload
from driftmap_policies.scanner import Raw
from driftmap_proxy.apis import APIS, OTHER_PATHS
from driftmap_proxy.server.calls import passthrough_route, route_and_inject, upstream_request
from driftmap_proxy.server.client import Client
from driftmap_proxy.server.cors import apply_cors
from driftmap_proxy.server.exchange import Exchange, client_closed
from driftmap_proxy.server.followups import FollowUps
from driftmap_proxy.server.keys import Caller
from driftmap_proxy.server.models import list_models
from driftmap_proxy.server.observers.batches import Batches
from driftmap_proxy.server.observers.metrics import Metrics
from driftmap_proxy.server.pacing import Pacer
from driftmap_proxy.server.rates import RateLimiter
from driftmap_proxy.server.relay import relay
from driftmap_proxy.server.routing import MAX_QUOTED, RoutingTable
from driftmap_proxy.server.stalls import abort_stalled
from driftmap_proxy.upstreams.base import internal_error, timed_out

if TYPE_CHECKING:
    from driftmap_proxy.server.observers.tracing import Tracing

log = logging.getLogger("driftmap_proxy.app")  # the name that docs/observability.md gives

SWEEP_SECONDS = 0.25


class Proxy:
    """`finished` gets each request under /v1/ when it ends."""

    def __init__(
        self,
        table: RoutingTable,
        rates: RateLimiter,
        metrics: Metrics,
        tracing: "Tracing | None",
        finished: Batches,
    ) -> None:
        self.table = table
        self._rates = rates
        self._metrics = metrics
        self._tracing = tracing
        self._finished = finished
        self._open: set[Exchange] = set()
        self._large_bodies: dict[Exchange, Payload] = {}  # of those that have reached an upstream
        self._follow_ups = FollowUps()
        self.pacer = Pacer()
        self._budget = Budget(table.limits.max_buffered_mb)
        self._created = int(time.time())

    async def serve(self, client: Client) -> None:
        if not client.path.startswith("/v1/"):
            return await self._serve_operations(client.path, client.send)
        if origins := self.table.limits.cors_origins:
            await apply_cors(client, tuple(origins))
            if client.ended:
                return None
        exchange, payload = Exchange(client.task), Payload(self.pacer.pause, self._budget)
        client.on_disconnect = exchange.hang_up
        try:
            await self._serve_api(exchange, client, payload)
        except (Exception, asyncio.CancelledError) as error:
            exchange.task = None  # nothing is left to cancel
            self._open.discard(exchange)
            payload.release()
            await _handle_failure(exchange, error, client.send)
        finally:
            self._open.discard(exchange)
            self._large_bodies.pop(exchange, None)
            payload.release()
            exchange.duration = time.perf_counter() - exchange.started
            exchange.task = exchange.aborted = None  # breaks two reference cycles
            self._finished.add(exchange)
        return None

    async def _serve_operations(self, path: str, send: Send) -> None:
        if path in ("/healthz", "/readyz"):
            await respond(send, 200, b'{"status":"ok"}')
        elif path == "/metrics":
            self._finished.flush()
            self._metrics.in_flight.set(len(self._open))
            await respond(send, 200, *await asyncio.to_thread(self._metrics.exposition))
        else:
            message = f"There is nothing at {path[:MAX_QUOTED]}. The base URL ends in /v1."
            await send_error(send, HttpError(ErrorCode.UNKNOWN_PATH, message), OTHER_PATHS)

    async def _serve_api(self, exchange: Exchange, client: Client, payload: Payload) -> None:
        table, headers = self.table, client.headers
        path = client.path[4:].strip("/")
        api = exchange.api = APIS.get(path.lower())  # first, so that a 401 has this API's shape
        caller, key_headers = table.keys.identify(client.header_list)
        exchange.key, exchange.probe = caller.name, caller.probe
        if client.method == "GET" and path.partition("/")[0] == "models":
            exchange.endpoint, exchange.status = "models", 200
            name, anthropic = path.partition("/")[2], b"anthropic-version" in headers
            listing = list_models(table, caller, name, self._created, anthropic=anthropic)
            return await respond(client.send, 200, listing)
        if api and client.method == "POST":
            path = exchange.endpoint = api.path
            self._admit(exchange, table.limits, caller)
            raw = client.take_body(table.small_bytes) or await self._read(client, table, payload)
            route = await route_and_inject(exchange, api, table, caller, headers, payload, raw)
            del raw  # a stream may stay open for minutes
        else:
            api = None
            route = passthrough_route(exchange, table, self._follow_ups, caller, headers, path)
            self._admit(exchange, table.limits, caller)
            await self._read(client, table, payload)
        request = upstream_request(route, api, client, path, caller, key_headers, payload)
        client.forget_headers()
        if self._tracing:
            self._tracing.begin(exchange, route, request)
        exchange.active_at = time.perf_counter()
        if payload.reserved:
            self._large_bodies[exchange] = payload
        reply = await route.upstream.send(request)
        del request
        if not reply.divert:  # a relayed body is released once it is sent, which may be later
            payload.release()
        stores = exchange.follow_up or (api and api.name is Api.RESPONSES)
        on_start = partial(self._follow_ups.remember, route.name) if stores else None
        return await relay(exchange, reply, client, on_start)

    def _admit(self, exchange: Exchange, limits: ProxyLimits, caller: Caller) -> None:
        """Applies the in-flight and rate limits."""
        if len(self._open) >= limits.max_in_flight:
            raise HttpError(ErrorCode.OVERLOADED, "Too many requests are open.", headers=RETRY_SOON)
        if caller.rpm:
            self._rates.consume(caller.name, caller.rpm)
        self._open.add(exchange)

    async def _read(self, client: Client, table: RoutingTable, payload: Payload) -> Raw:
        self._budget.max_mb = table.limits.max_buffered_mb
        declared = client.headers.get(b"content-length")
        return await payload.read(client.receive, declared, table.limits.max_body_mb)

    async def sweep(self) -> None:
        """Aborts idle requests. One loop is cheaper than a timer for each read."""
        all_active_at = -math.inf  # no open request has been idle since before this
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            self._metrics.in_flight.set(len(self._open))
            if self._budget.is_awaited:
                abort_stalled(self._large_bodies, self.table.limits)
            now = time.perf_counter()
            deadline = now - self.table.limits.idle_timeout
            if all_active_at > deadline:  # going through thousands takes milliseconds
                continue
            for exchange in self._open:
                if exchange.active_at <= deadline:
                    late = HttpError(ErrorCode.REQUEST_TIMEOUT, "The body did not arrive in time.")
                    exchange.abort(timed_out() if exchange.route else late)
            all_active_at = min((exchange.active_at for exchange in self._open), default=now)


async def _handle_failure(exchange: Exchange, error: BaseException, send: Send) -> None:
    """Records the error and sends it. If a reply has begun, its connection is closed."""
    failure = _as_http_error(exchange, error)
    if failure.code is ErrorCode.CLIENT_CLOSED and exchange.last_event_sent:
        return
    exchange.status, exchange.error = failure.status, failure.code
    if failure.status in (502, 504):
        cause = type(failure.__cause__).__name__ if failure.__cause__ else None
        log.warning("%s", failure, extra={"route": exchange.route, "cause": cause})
    if not exchange.reply_started and failure.code is not ErrorCode.CLIENT_CLOSED:
        headers = [(POLICY_HEADER, exchange.policy.encode())]
        await send_error(send, failure, exchange.reply_format, headers)


def _as_http_error(exchange: Exchange, error: BaseException) -> HttpError:
    if isinstance(error, HttpError):
        return error
    if isinstance(error, ClientDisconnected):
        return client_closed()
    if isinstance(error, asyncio.CancelledError):
        stopping = HttpError(ErrorCode.STOPPING, "The proxy is stopping.", headers=RETRY_SOON)
        return exchange.aborted or stopping
    log.error("A request failed through a fault of ours.", exc_info=error)
    return internal_error()
