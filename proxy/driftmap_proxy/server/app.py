"""The ASGI application: the HTTP contract, path by path."""

import asyncio
import json
import logging
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from driftmap_core.settings import ANY_ROUTE
from driftmap_policies.asgi import (
    POLICY_HEADER,
    HttpError,
    HungUp,
    Receive,
    Scope,
    Send,
    read_body,
    respond,
)
from driftmap_proxy.server.calls import GENERATING, call_for, untouched, with_policy
from driftmap_proxy.server.exchange import CLIENT_CLOSED, Exchange, client_closed
from driftmap_proxy.server.keys import Caller
from driftmap_proxy.server.observers.metrics import Metrics
from driftmap_proxy.server.rates import Rates
from driftmap_proxy.server.relay import abort_on_hang_up, relay
from driftmap_proxy.server.routing import MAX_QUOTED, Table
from driftmap_proxy.upstreams.base import timed_out

if TYPE_CHECKING:
    from driftmap_proxy.server.observers.tracing import Tracing

log = logging.getLogger("driftmap_proxy.app")  # the name that docs/observability.md gives

SWEEP_SECONDS = 0.25
_RETRY = [(b"retry-after", b"1")]


class Proxy:
    """`observers` are told of each request under /v1/ as it ends, and must not block."""

    def __init__(
        self,
        table: Table,
        rates: Rates,
        metrics: Metrics,
        tracing: "Tracing | None",
        observers: list[Callable[[Exchange], None]],
    ) -> None:
        self.table = table
        self._rates = rates
        self._metrics = metrics
        self._tracing = tracing
        self._observers = observers
        self._open: set[Exchange] = set()
        self._created = int(time.time())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not scope["path"].startswith("/v1/"):
            return await self._operate(scope["path"], send)
        exchange = Exchange()
        try:
            await self._serve(exchange, scope, receive, send)
        except (Exception, asyncio.CancelledError) as error:
            self._open.discard(exchange)
            await _fail(exchange, error, send)
        finally:
            self._open.discard(exchange)
            exchange.duration = time.perf_counter() - exchange.started
            exchange.task = exchange.aborted = None  # both lead back to the exchange
            for observer in self._observers:
                observer(exchange)

    async def _operate(self, path: str, send: Send) -> None:
        if path in ("/healthz", "/readyz"):
            await respond(send, 200, b'{"status":"ok"}')
        elif path == "/metrics":
            self._metrics.in_flight.set(len(self._open))
            await respond(send, 200, *await asyncio.to_thread(self._metrics.exposition))
        else:
            message = f"There is nothing at {path[:MAX_QUOTED]}. The base URL ends in /v1."
            await HttpError(404, "unknown_path", message).send(send)

    async def _serve(self, exchange: Exchange, scope: Scope, receive: Receive, send: Send) -> None:
        table, headers = self.table, dict(scope["headers"])
        caller, spent = table.keys.identify(scope["headers"])
        exchange.key, exchange.probe = caller.name, caller.probe
        path = scope["path"][4:].strip("/")
        if scope["method"] == "GET" and path.partition("/")[0] == "models":
            exchange.endpoint, exchange.status = "models", 200
            return await respond(send, 200, self._models(table, caller, path.partition("/")[2]))
        route = None
        if scope["method"] == "POST" and path.lower() in GENERATING:
            path = exchange.endpoint = path.lower()
        else:
            route = untouched(exchange, table, caller, path)
        self._admit(exchange, table, caller)
        body = await read_body(receive, headers.get(b"content-length"), table.limits.max_body_mb)
        if route is None:
            route, body = with_policy(exchange, table, caller, headers, body)
        call = call_for(route, scope, path, headers, spent, body)
        if self._tracing:
            self._tracing.begin(exchange, route, call)
        exchange.idle = 0.0
        watcher = asyncio.create_task(abort_on_hang_up(exchange, receive))
        try:
            reply = await route.upstream.send(call)
            del call, body  # a stream may stay open for minutes
            return await relay(exchange, reply, send)
        finally:
            watcher.cancel()

    def _admit(self, exchange: Exchange, table: Table, caller: Caller) -> None:
        if len(self._open) >= table.limits.max_in_flight:
            raise HttpError(503, "overloaded", "Too many requests are open.", headers=_RETRY)
        if caller.rpm:
            self._rates.spend(caller.name, caller.rpm)
        self._open.add(exchange)

    def _models(self, table: Table, caller: Caller, name: str) -> bytes:
        def model(name: str) -> dict[str, object]:
            return {"id": name, "object": "model", "created": self._created, "owned_by": "driftmap"}

        if not name:
            names = [name for name in table.routes if name != ANY_ROUTE and caller.may_use(name)]
            return json.dumps({"object": "list", "data": list(map(model, names))}).encode()
        if not caller.may_use(table.route(name).name):
            raise HttpError(403, "route_not_allowed", "This key may not use that route.")
        return json.dumps(model(name)).encode()

    async def sweep(self) -> None:
        """Ends requests on which nothing moves. One loop costs less than a timer for each read."""
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            self._metrics.in_flight.set(len(self._open))
            limit = self.table.limits.idle_timeout
            for exchange in self._open:
                if exchange.idle >= limit:
                    late = HttpError(408, "request_timeout", "The body did not arrive in time.")
                    exchange.abort(timed_out() if exchange.route else late)
                exchange.idle += SWEEP_SECONDS


async def _fail(exchange: Exchange, error: BaseException, send: Send) -> None:
    """A reply that has begun is left unfinished, so the server drops the connection."""
    failure = _as_http_error(exchange, error)
    if failure.status == CLIENT_CLOSED and exchange.answered:
        return
    exchange.status, exchange.error = failure.status, failure.code
    if failure.status in (502, 504):
        cause = type(failure.__cause__).__name__ if failure.__cause__ else None
        log.warning("%s", failure, extra={"route": exchange.route, "cause": cause})
    if not exchange.replying and failure.status != CLIENT_CLOSED:
        await failure.send(send, [(POLICY_HEADER, exchange.policy.encode())])


def _as_http_error(exchange: Exchange, error: BaseException) -> HttpError:
    if isinstance(error, HttpError):
        return error
    if isinstance(error, HungUp):
        return client_closed()
    if isinstance(error, asyncio.CancelledError):
        stopping = HttpError(503, "stopping", "The proxy is stopping.", headers=_RETRY)
        return exchange.aborted or stopping
    log.error("A request failed through a fault of ours.", exc_info=error)
    return HttpError(500, "internal_error", "The proxy failed; its log says where.")
