"""Runs one serving process: builds the proxy, serves, and stops gracefully."""

import asyncio
import gc
import logging
import resource
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from pathlib import Path

import uvicorn
import uvloop

from driftmap_core.sockets import when_parent_exits
from driftmap_core.telemetry import start_telemetry
from driftmap_policies import body
from driftmap_proxy.server.app import Proxy
from driftmap_proxy.server.exchange import Exchange
from driftmap_proxy.server.observers.metrics import Metrics
from driftmap_proxy.server.options import Options
from driftmap_proxy.server.protocol import HttpProtocol
from driftmap_proxy.server.rates import RateLimiter, SharedRateLimiter
from driftmap_proxy.server.reload import Reloader
from driftmap_proxy.server.routing import RoutingTableBuilder

log = logging.getLogger(__name__)

KEEP_ALIVE_SECONDS = 620  # past common load balancers' (60 s to 600 s), so that they close first
MAX_OPEN_FILES = 65_536
# libuv takes one new connection from a socket in each turn of the loop, and with thousands of open
# streams a turn is long. Each copy of the socket takes one more.
ACCEPTORS = 4
# Allocations between garbage collections, and collections between those of the older generations.
# A collection holds up the loop, so most are short, and one of everything is rare.
GC_THRESHOLDS = (3_000, 1, 300)
# How long the loop may wait for the traffic log's thread, each time that it needs the interpreter.
SWITCH_SECONDS = 0.0002


def run(
    options: Options,
    listener: socket.socket,
    announce: Callable[[], None],
    shared: Path | None = None,
) -> None:
    """`shared` is the folder that the workers of one proxy have in common."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = MAX_OPEN_FILES if hard == resource.RLIM_INFINITY else hard
    with suppress(ValueError, OSError):  # a stream takes two files, and the usual limit is 1,024
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    logging.getLogger("uvicorn.error").addFilter(_is_not_unfinished_reply)
    uvloop.run(_run(options, listener, announce, shared))


def _is_not_unfinished_reply(record: logging.LogRecord) -> bool:
    """Filters out uvicorn's line about an unfinished reply, whose cause is logged already."""
    return record.msg != "ASGI callable returned without completing response."


async def _run(
    options: Options, listener: socket.socket, announce: Callable[[], None], shared: Path | None
) -> None:
    async with AsyncExitStack() as stack:
        proxy, reloader = _build_proxy(options, shared, stack)
        server = _Server(proxy, announce)
        loop = asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, server.handle_exit, number, None)
        if options.child:
            when_parent_exits(server.stop)
        stack.callback(asyncio.create_task(proxy.sweep()).cancel)
        if not options.private:
            loop.add_signal_handler(signal.SIGHUP, reloader.force)
            stack.callback(asyncio.create_task(reloader.watch(proxy)).cancel)
        await server.serve([listener, *(listener.dup() for _ in range(ACCEPTORS - 1))])


def _build_proxy(
    options: Options, shared: Path | None, stack: AsyncExitStack
) -> tuple[Proxy, Reloader]:
    assert options.listen
    metrics = Metrics()
    builder = RoutingTableBuilder(options, options.listen)
    stack.callback(builder.models.close)
    reloader = Reloader(options.config, builder, metrics, shared)
    table = reloader.load()
    observers: list[Callable[[Exchange], None]] = [metrics.record]
    if log.isEnabledFor(logging.DEBUG):
        observers.append(_log_request)
    tracing = None
    telemetry = start_telemetry("driftmap-proxy", metrics.dropped_spans.inc)
    stack.callback(telemetry.close)
    if telemetry.tracer or telemetry.meter:
        from driftmap_proxy.server.observers.tracing import Tracing

        tracing = Tracing(telemetry)
        observers.append(tracing.end)
    rates = SharedRateLimiter(shared) if shared else RateLimiter()
    proxy = Proxy(table, rates, metrics, tracing, observers)
    if not options.private:
        from driftmap_proxy.server.halts import HaltPoller
        from driftmap_proxy.server.observers.traffic import TrafficLog

        traffic = TrafficLog(
            table.settings.database,
            table.limits.max_queued_rows,
            lambda: proxy.table.settings.retention,
            metrics.dropped_rows.inc,
        )
        stack.callback(traffic.close)
        observers.append(traffic.add)
        poller = HaltPoller(
            table.settings.database,
            lambda: [name for name, route in proxy.table.routes.items() if route.split],
            builder.halted,
        )
        stack.callback(poller.close)
        poller.wait_for_first_read()
    table.prepare()
    body.prepare()
    return proxy, reloader


def _log_request(exchange: Exchange) -> None:
    fields = ("route", "endpoint", "key", "probe", "policy", "model", "status", "duration")
    extra = {name: getattr(exchange, name) for name in fields}
    log.debug("Request.", extra=extra | {"error": exchange.error or ""})


class _Server(uvicorn.Server):
    def __init__(self, proxy: Proxy, announce: Callable[[], None]) -> None:
        config = uvicorn.Config(
            proxy,
            http=HttpProtocol,
            ws="none",
            lifespan="off",
            interface="asgi3",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,  # the upstream's own Server and Date pass through
            date_header=False,
            backlog=4096,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
        )
        super().__init__(config)
        self._proxy, self._announce = proxy, announce

    def stop(self) -> None:
        self.should_exit = True

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # uvicorn's own would raise the signal again, before the traffic log is flushed

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        gc.freeze()
        gc.set_threshold(*GC_THRESHOLDS)
        sys.setswitchinterval(SWITCH_SECONDS)
        self._announce()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        log.info("Stopping.", extra={"open": len(self.server_state.tasks)})
        with suppress(TimeoutError):
            async with asyncio.timeout(self._proxy.table.limits.stop_timeout):
                await super().shutdown(sockets)
        if late := self.server_state.tasks:
            log.warning("Cutting off the requests that are still open.", extra={"open": len(late)})
            for task in late:
                task.cancel()
            await asyncio.wait(late, timeout=1)
