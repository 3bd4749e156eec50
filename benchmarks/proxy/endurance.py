"""One driftmap process under many open streams, and over many requests."""

import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

from benchmarks.proxy import servers
from benchmarks.proxy.cost import CONNECTIONS
from benchmarks.proxy.load import drive, request
from benchmarks.proxy.servers import Server

STREAMS, MAX_MEGABYTES = 2000, 300
STEP, STEPS, MAX_GROWTH = 100_000, 5, 0.1
STEP_SECONDS = 150  # at most


async def open_streams(folder: Path, upstream: Server, scale: float) -> bool:
    count = round(STREAMS * scale)
    with servers.driftmap(folder, upstream) as server:
        data = request(server.headers, stream=True, model="slow")
        load = asyncio.create_task(drive(server.port, data, count, count, 0))
        peak = 0.0
        while not (await asyncio.wait([load], timeout=0.5))[0]:
            peak = max(peak, server.megabytes())
    tally = load.result()
    print("### Open streams\n")
    print("| Open at once | Finished whole | Errors | Peak memory, MB |\n|--:|--:|--:|--:|")
    print(f"| {tally.most_open:,} | {len(tally.totals):,} | {tally.errors} | {peak:.0f} |\n")
    return tally.most_open == len(tally.totals) == count and peak < MAX_MEGABYTES


async def soak(folder: Path, upstream: Server, scale: float) -> bool:
    step, done, errors, sizes = round(STEP * scale), 0, 0, []
    print("### Memory over many requests\n")
    print("| Requests | Errors | Memory, MB | Change |\n|--:|--:|--:|--:|")
    with servers.driftmap(folder, upstream) as server:
        data = request(server.headers, model="bot")
        for _ in range(STEPS):
            tally = await drive(server.port, data, CONNECTIONS, step, STEP_SECONDS)
            done, errors = done + len(tally.totals), errors + tally.errors
            sizes.append(server.megabytes())
            print(f"| {done:,} | {errors} | {sizes[-1]:.1f} | {sizes[-1] / sizes[0] - 1:+.1%} |")
    with closing(sqlite3.connect(folder / "driftmap.db")) as database:
        (rows,) = database.execute("SELECT count(*) FROM traffic_requests").fetchone()
    print(f"\nThe traffic log held {rows:,} rows afterwards.\n")
    return done == rows == step * STEPS and max(sizes) <= sizes[0] * (1 + MAX_GROWTH)
