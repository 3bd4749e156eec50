"""CPU for each request, beside that of another checkout of driftmap."""

import asyncio
import statistics
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.proxy import servers
from benchmarks.proxy.cost import CONNECTIONS, LOADS, MAX_REQUESTS, SETTLE_SECONDS, Load
from benchmarks.proxy.load import drive, request
from benchmarks.proxy.servers import Server

ROUNDS = 21  # on a shared machine, one round of the same code against itself can be 20% out
PASS_SECONDS = 2.5
MAX_RATIO = 1.1

Measure = Callable[[], Awaitable[float]]


async def compare(
    new_folder: Callable[[], Path], upstream: Server, other: Path, loads: list[str], scale: float
) -> bool:
    """Prints the table. Returns whether every median ratio is within `MAX_RATIO`."""
    try:
        with ExitStack() as stack:
            theirs = stack.enter_context(servers.driftmap(new_folder(), upstream, other))
            ours = stack.enter_context(servers.driftmap(new_folder(), upstream))
            print(f"### CPU for each request, beside {other}\n")
            print("| | This, ms | Other, ms | Median ratio | Ratios by round |")
            print("|---|--:|--:|--:|--:|")
            ratios = [
                await print_row(
                    load.title,
                    partial(cpu_ms, ours, load, scale),
                    partial(cpu_ms, theirs, load, scale),
                )
                for load in (LOADS[name] for name in loads)
            ]
    except servers.Missing as cause:
        print(f"The checkouts were not compared: {cause}\n")
        return False
    print()
    return max(ratios) <= MAX_RATIO


async def print_row(title: str, ours: Measure, theirs: Measure) -> float:
    """The two take turns at going first, so that a trend in the machine's load favours neither."""
    this_ms: list[float] = []
    other_ms: list[float] = []
    turns = [(ours, this_ms), (theirs, other_ms)]
    for measure, _ in turns:
        await measure()  # warms up
    for _ in range(ROUNDS):
        for measure, figures in turns:
            figures.append(await measure())
        turns.reverse()
    ratios = [this / other for this, other in zip(this_ms, other_ms, strict=True)]
    ratio = statistics.median(ratios)
    print(
        f"| {title} | {statistics.median(this_ms):.3f} | {statistics.median(other_ms):.3f} "
        f"| {ratio:.2f} | {min(ratios):.2f} to {max(ratios):.2f} |"
    )
    return ratio


async def cpu_ms(server: Server, load: Load, scale: float, *, messages_api: bool = False) -> float:
    data = request(
        server.headers, turns=load.turns, stream=load.stream, model="bot", messages_api=messages_api
    )
    before = server.cpu_seconds()
    tally = await drive(server.port, data, CONNECTIONS, MAX_REQUESTS, PASS_SECONDS * scale)
    await asyncio.sleep(SETTLE_SECONDS)
    if tally.errors:
        raise servers.Missing(f"{tally.errors} requests failed")
    return (server.cpu_seconds() - before) / len(tally.totals) * 1000
