"""Runs one serving process: builds the proxy, serves, and stops gracefully."""

import asyncio
import gc
import logging
import resource
import signal
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import uvloop

from driftmap_core.sockets import when_parent_exits
from driftmap_core.telemetry import start_telemetry
from driftmap_policies import body
from driftmap_proxy.server.app import Proxy
from driftmap_proxy.server.exchange import Exchange
from driftmap_proxy.server.listener import Listener
from driftmap_proxy.server.observers.batches import Batches, Observer
from driftmap_proxy.server.observers.metrics import Metrics
from driftmap_proxy.server.options import Options
from driftmap_proxy.server.rates import RateLimiter, SharedRateLimiter
from driftmap_proxy.server.reload import Reloader
from driftmap_proxy.server.routing import RoutingTableBuilder

log = logging.getLogger(__name__)

MAX_OPEN_FILES = 65_536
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
    uvloop.run(_run(options, listener, announce, shared))


async def _run(
    options: Options, listener: socket.socket, announce: Callable[[], None], shared: Path | None
) -> None:
    async with AsyncExitStack() as stack:
        proxy, reloader = _build_proxy(options, shared, stack)
        server, loop = Listener(proxy.serve, proxy.pacer), asyncio.get_running_loop()
        request_stop = server.stop_requested.set
        loop.add_signal_handler(signal.SIGTERM, request_stop)
        loop.add_signal_handler(signal.SIGINT, server.interrupt)
        if options.child:
            when_parent_exits(lambda: loop.is_closed() or loop.call_soon_threadsafe(request_stop))
        stack.callback(asyncio.create_task(proxy.sweep()).cancel)
        stack.callback(asyncio.create_task(server.sweep()).cancel)
        if not options.private:
            loop.add_signal_handler(signal.SIGHUP, reloader.force)
            stack.callback(asyncio.create_task(reloader.watch(proxy)).cancel)
        await server.start(listener)
        gc.freeze()
        gc.set_threshold(*GC_THRESHOLDS)
        sys.setswitchinterval(SWITCH_SECONDS)
        announce()
        await server.stop_requested.wait()
        await server.stop(proxy.table.limits.stop_timeout)


def _build_proxy(
    options: Options, shared: Path | None, stack: AsyncExitStack
) -> tuple[Proxy, Reloader]:
    assert options.listen
    metrics = Metrics()
    builder = RoutingTableBuilder(options, options.listen)
    stack.callback(builder.models.close)
    stack.callback(builder.child.close)
    reloader = Reloader(options.config, builder, metrics, shared)
    table = reloader.load()
    observers: list[Observer] = [metrics.record]
    if log.isEnabledFor(logging.DEBUG):
        observers.append(_log_requests)
    tracing = None
    telemetry = start_telemetry("driftmap-proxy", metrics.dropped_spans.inc)
    stack.callback(telemetry.close)
    if telemetry.tracer or telemetry.meter:
        from driftmap_proxy.server.observers.tracing import Tracing

        tracing = Tracing(telemetry)
        observers.append(tracing.end)
    rates = SharedRateLimiter(shared) if shared else RateLimiter()
    finished = Batches(observers)
    proxy = Proxy(table, rates, metrics, tracing, finished)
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
    stack.callback(finished.flush)  # before the observers close
    table.prepare()
    body.prepare()
    return proxy, reloader


def _log_requests(exchanges: Sequence[Exchange]) -> None:
    fields = ("route", "endpoint", "key", "probe", "policy", "model", "status", "duration")
    for exchange in exchanges:
        extra = {name: getattr(exchange, name) for name in fields}
        log.debug("Request.", extra=extra | {"error": exchange.error or ""})
