"""What an idle worker and a scrape cost: `python -m benchmarks.worker [--release CHECKOUT]`.

Each route has a daily `standard` audit and hourly traffic. The peers are the same worker with one
route, and that of an earlier release on a copy of the same rows. Figures are processor time; that
of a scrape includes whatever else the worker does meanwhile.
"""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import psutil

from benchmarks.commands import source_of
from benchmarks.history import configure, fill
from driftmap_core.clock import now
from tests.support.processes import free_port, listening, running, wait_for

SCRAPES = 200
SCRAPE_SECONDS = 8  # after which no further scrape is begun


def build(folder, routes, days):
    folder.mkdir(parents=True, exist_ok=True)
    later = now() + timedelta(hours=12)
    settings = configure(
        folder, routes, {"schedule": f"0 {later.hour} * * *"}, worker={"listen": free_port()}
    )
    if not (folder / "driftmap.db").exists():
        fill(settings, days, probe_days=1, detail_days=1, countries=["JO", "JP"])
    return folder


def copy_for_release(source, folder, env):
    """A store with the release's own schema, and the columns of our rows that it has."""
    folder.mkdir(exist_ok=True)
    (folder / "driftmap.yaml").write_text((source / "driftmap.yaml").read_text())
    if (folder / "driftmap.db").exists():
        return folder
    with running("runs", cwd=folder, env=env, stdout=subprocess.DEVNULL) as process:
        process.wait()
    with closing(sqlite3.connect(folder / "driftmap.db")) as database, database:
        database.execute("ATTACH ? AS ours", [str(source / "driftmap.db")])
        tables = "runs results scores probes questions policy_versions traffic_hours"
        for table in tables.split():
            info = database.execute(f"PRAGMA main.table_info({table})")
            columns = ", ".join(f'"{row[1]}"' for row in info)
            database.execute(f"INSERT INTO main.{table} SELECT {columns} FROM ours.{table}")
    return folder


def scrape(port):
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics", timeout=600) as response:
        return response.read()


def measure(folder, seconds, env=None):
    """Percent of a core when idle, and milliseconds and kilobytes for a scrape."""
    port = json.loads((folder / "driftmap.yaml").read_text())["worker"]["listen"]
    with running("worker", cwd=folder, env=env) as worker:
        process = psutil.Process(worker.pid)

        def used():
            return sum(process.cpu_times()[:2])

        wait_for(lambda: listening(port))
        size = len(scrape(port))
        time.sleep(seconds / 2)  # for the start's own work
        before = used()
        time.sleep(seconds)
        idle = (used() - before) / seconds
        before, start, count = used(), time.monotonic(), 0
        while count < SCRAPES and time.monotonic() - start < SCRAPE_SECONDS:
            count += bool(scrape(port))
        scraping = used() - before
        assert not process.children(), "an audit was under way, so the worker was not idle"
    return 100 * idle, 1000 * scraping / count, size / 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--routes", type=int, default=200)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--seconds", type=int, default=40, help="for which idling is measured")
    parser.add_argument("--release", type=Path, help="a checkout of an earlier release")
    parser.add_argument("--keep", type=Path, help="a folder for the stores, which later runs reuse")
    arguments = parser.parse_args()
    routes, days = arguments.routes, arguments.days
    print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}, SQLite\n")
    print("| Worker | Routes | Days | Idle, % of a core | Scrape, ms | Ratio to one route | kB |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        top = (arguments.keep or Path(scratch)).absolute()
        sizes = [(1, days), (routes, days), (routes, 8)]
        ours = {size: build(top / f"{size[0]}-{size[1]}", *size) for size in sizes}
        workers = {"This": (ours, None)}
        if release := arguments.release:
            env = {"PYTHONPATH": source_of(release)}
            copies = {s: copy_for_release(ours[s], Path(f"{ours[s]}-old"), env) for s in sizes[:2]}
            workers["Release"] = copies, env
        for name, (folders, env) in workers.items():
            one = None
            for (count, kept), folder in folders.items():
                idle, taken, size = measure(folder, arguments.seconds, env)
                one = one or taken
                figures = f"{idle:.1f} | {taken:,.1f} | {taken / one:,.1f} | {size:,.0f}"
                print(f"| {name} | {count} | {kept} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
