"""One driftmap process over many requests, with its traffic log in each kind of database."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import sqlalchemy

from benchmarks.proxy import servers
from benchmarks.proxy.cost import CONNECTIONS
from benchmarks.proxy.load import drive, request
from benchmarks.proxy.servers import Server
from driftmap_core.store import Store
from tests.support.postgres import Postgres

STEP, STEPS, MAX_GROWTH = 100_000, 10, 0.02
STEP_SECONDS = 300  # at most


async def on_sqlite(new_folder: Callable[[], Path], upstream: Server, scale: float) -> bool:
    folder = new_folder()
    return await _soak("SQLite", f"sqlite:///{folder}/driftmap.db", folder, upstream, scale)


async def on_postgres(new_folder: Callable[[], Path], upstream: Server, scale: float) -> bool:
    postgres = Postgres()
    try:
        return await _soak("PostgreSQL", postgres.new_database(), new_folder(), upstream, scale)
    finally:
        postgres.remove()


async def _soak(title: str, database: str, folder: Path, upstream: Server, scale: float) -> bool:
    step, done, errors, sizes = round(STEP * scale), 0, 0, []
    print(f"### Memory over many requests, with {title}\n")
    print("| Requests | Errors | Memory, MB | Change |\n|--:|--:|--:|--:|")
    with servers.driftmap(folder, upstream, database=database) as server:
        data = request(server.headers, model="bot")
        for _ in range(STEPS):
            tally = await drive(server.port, data, CONNECTIONS, step, STEP_SECONDS)
            done, errors = done + len(tally.totals), errors + tally.errors
            sizes.append(server.megabytes())
            change = sizes[-1] / sizes[0] - 1
            print(f"| {done:,} | {errors} | {sizes[-1]:.1f} | {change:+.1%} |", flush=True)
    with closing(Store(database)) as store, store.session() as session:
        rows = session.scalar(sqlalchemy.text("SELECT count(*) FROM traffic_requests"))
    print(f"\nThe traffic log held {rows:,} rows afterwards.\n")
    return done == rows == step * STEPS and max(sizes) < sizes[0] * (1 + MAX_GROWTH)
