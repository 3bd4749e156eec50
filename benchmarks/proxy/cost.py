"""CPU, latency and memory of each contender, under the same three loads."""

import asyncio
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks.proxy import servers
from benchmarks.proxy.load import drive, request
from benchmarks.proxy.servers import Server

CONNECTIONS = 16
MAX_REQUESTS = 200_000  # in one pass
WARM_REQUESTS = 10_000  # Node needs some thousands to compile its hot paths
SETTLE_SECONDS = 1.2  # lets work put off until after a reply, such as a log's batch, be counted
DIRECT, OURS, TRACED = "direct", "driftmap", "driftmap, traced"
CONTENDERS = {
    "nginx": servers.nginx,
    OURS: servers.driftmap,
    TRACED: partial(servers.driftmap, traced=True),
    "Portkey": servers.portkey,
    "LiteLLM": servers.litellm,
}
# How many times less CPU than each peer the proxy should take.
TARGETS = {
    "LiteLLM": {"plain": 60, "stream": 25},
    "Portkey": {"plain": 2.5, "stream": 2},
    "nginx": {"plain": 1 / 10, "stream": 1 / 1.6},
}


@dataclass(frozen=True)
class Load:
    title: str
    turns: int = 1
    stream: bool = False
    quiet_connections: int = 1  # in the latency pass; few, so that no contender has a queue
    quiet_seconds: float = 4
    warm_seconds: float = 3


LOADS = {
    "plain": Load("Plain reply", warm_seconds=12),
    "stream": Load("Stream of 100 events, 5 ms apart", 1, True, 4, 13),
    "long": Load("Conversation of 200 KB", turns=199),
}


@dataclass(frozen=True)
class Result:
    cpu_ms: float
    p50_ms: float
    p99_ms: float
    first_byte_ms: float
    megabytes: float
    errors: int


async def measure(server: Server, load: Load, scale: float) -> Result:
    data = request(server.headers, turns=load.turns, stream=load.stream, model="bot")
    await drive(server.port, data, CONNECTIONS, CONNECTIONS, 0)  # the first calls load code
    await drive(server.port, data, CONNECTIONS, WARM_REQUESTS, load.warm_seconds * scale)
    quiet = await drive(
        server.port, data, load.quiet_connections, MAX_REQUESTS, load.quiet_seconds * scale
    )
    await asyncio.sleep(SETTLE_SECONDS)
    before = server.cpu_seconds()
    busy = await drive(server.port, data, CONNECTIONS, MAX_REQUESTS, 6 * scale)
    await asyncio.sleep(SETTLE_SECONDS)
    if not (busy.totals and len(quiet.totals) > 1):
        raise servers.Missing("it gave too few whole replies")
    percentiles = statistics.quantiles(quiet.totals, n=100, method="inclusive")
    return Result(
        cpu_ms=(server.cpu_seconds() - before) / len(busy.totals) * 1000,
        p50_ms=percentiles[49] * 1000,
        p99_ms=percentiles[98] * 1000,
        first_byte_ms=statistics.median(quiet.first_bytes) * 1000,
        megabytes=server.megabytes(),
        errors=quiet.errors + busy.errors,
    )


async def compare(
    new_folder: Callable[[], Path],
    upstream: Server,
    contenders: dict[str, Callable],
    loads: list[str],
    scale: float,
) -> bool:
    """Print the tables. Returns whether every contender ran and every target was met."""

    async def under_each_load(server: Server) -> dict[str, Result]:
        return {load: await measure(server, LOADS[load], scale) for load in loads}

    results = {DIRECT: await under_each_load(upstream)}
    for name, start in contenders.items():
        print(f"Measuring {name}", file=sys.stderr)
        try:
            with start(new_folder(), upstream) as server:
                results[name] = await under_each_load(server)
                if name == TRACED and (dropped := server.dropped_spans()):
                    print(
                        f"{name} dropped {dropped:,.0f} spans, and so did less than all the work.\n"
                    )
        except servers.Missing as cause:
            print(f"{name} was not measured: {cause}\n")
    for load in loads:
        _print_load(load, results)
    if OURS not in results:
        return False
    faultless = not any(result.errors for result in results[OURS].values())
    return _print_ratios(loads, results) and faultless and results.keys() >= contenders.keys()


def _print_load(load: str, results: dict[str, dict[str, Result]]) -> None:
    direct = results[DIRECT][load]
    print(f"### {LOADS[load].title}\n")
    print("| | CPU, ms | Added p50, ms | Added p99, ms | First byte, ms | Memory, MB | Errors |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    print(
        f"| direct (p50 {direct.p50_ms:.2f} ms, p99 {direct.p99_ms:.2f} ms) | | | "
        f"| {direct.first_byte_ms:.2f} | | {direct.errors} |"
    )
    for name, by_load in results.items():
        if name != DIRECT:
            one = by_load[load]
            print(
                f"| {name} | {one.cpu_ms:.3f} | {one.p50_ms - direct.p50_ms:.2f} "
                f"| {one.p99_ms - direct.p99_ms:.2f} | {one.first_byte_ms:.2f} "
                f"| {one.megabytes:.0f} | {one.errors} |"
            )
    print()


def _print_ratios(loads: list[str], results: dict[str, dict[str, Result]]) -> bool:
    met = True
    print("### CPU for each request, beside each peer's\n")
    print(f"| | Beside | {' | '.join(LOADS[load].title for load in loads)} |")
    print("|---|---|" + "--:|" * len(loads))
    ours = [name for name in (OURS, TRACED) if name in results]
    for name, peer in product(ours, [peer for peer in results if peer not in (DIRECT, *ours)]):
        cells = []
        for load in loads:
            ratio = results[peer][load].cpu_ms / results[name][load].cpu_ms
            target = TARGETS.get(peer, {}).get(load)
            missed = target is not None and ratio < target
            note = f" (target {_times(target)}{', missed' if missed else ''})" if target else ""
            cells.append(_times(ratio) + note)
            met &= not missed
        print(f"| {name} | {peer} | {' | '.join(cells)} |")
    print()
    return met


def _times(ratio: float) -> str:
    return f"{ratio:.3g}× less" if ratio >= 1 else f"{1 / ratio:.3g}× as much"
