"""How long each page takes to draw in Chromium, over a year of daily audits on ten routes.

Run as `python -m benchmarks.dashboard`. The peer is a Streamlit page with one heading.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path
from statistics import median

import psutil
import sqlalchemy as sa

from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_core.clock import new_id, now
from driftmap_core.settings import load_settings
from driftmap_core.store import Store, traffic
from driftmap_core.store.tables import metadata
from driftmap_dashboard.frame import menu
from driftmap_dashboard.site import Site
from tests.support.audited import audit, chats
from tests.support.browser import chromium, settled, tab
from tests.support.processes import free_port, listening, running, wait_for

ROUTES = [f"route-{number}" for number in range(10)]
DAYS = 365
REAL_AUDITS = 5  # a baseline of four, and one that has drifted
DAYS_WITH_PROBES = 8  # no page reads the probes of an older run unless asked to
COUNTRIES = ["JO", "JP", "BR", "NG", "FI"]
TABLES = metadata().tables
PEER = """
import streamlit as st
pages = [st.Page(lambda n=n: st.title(n), title=n, url_path=n) for n in ("First", "Second")]
st.navigation(pages).run()
"""


def configure(folder):
    route = {
        "upstream": {"url": "http://127.0.0.1:9/v1"},
        "policy": "cultural",
        "audit": {"profile": "standard", "countries": COUNTRIES[:3], "schedule": "0 3 * * *"},
    }
    config = {"routes": dict.fromkeys(ROUTES, route), "dashboard": {"listen": free_port()}}
    (folder / "driftmap.yaml").write_text(json.dumps(config))
    return load_settings(folder / "driftmap.yaml")


def copy(session, name, where, **changed):
    """Insert a table's matching rows again, with some columns changed."""
    table = TABLES[name]
    columns = [sa.literal(changed[c.name], c.type) if c.name in changed else c for c in table.c]
    rows = sa.select(*columns).where(*(table.c[key] == value for key, value in where.items()))
    session.connection().execute(table.insert().from_select(list(table.c), rows))


def copy_run(session, source, route, days_ago):
    at = now() - timedelta(days=days_ago)
    fresh = {"run_id": new_id(at), "route": route}
    fresh |= dict.fromkeys(["at", "created_at", "started_at", "updated_at", "finished_at"], at)
    copy(session, "runs", {"id": source}, id=fresh["run_id"], **fresh)
    names = ["results", "scores", "measurements", "tallies"]
    for name in names + ["probes"] * (days_ago < DAYS_WITH_PROBES):
        copy(session, name, {"run_id": source}, **fresh)


def build(settings):
    """Audits the first route a few times, and copies those results to every route and day."""
    first, rng = ROUTES[0], random.Random(0)
    with closing(Store.open(settings.database)) as store:
        bots = [SimulatedBot(rng=rng) for _ in range(REAL_AUDITS - 1)]
        bots += [SimulatedBot(ivs=Respondent(shift=(0.8, 0.6)), model="simulated-2", rng=rng)]
        real = [audit(settings, store, first, b, len(bots) - 1 - n) for n, b in enumerate(bots)]
        rows = [row for r in ROUTES for c in COUNTRIES for row in chats(r, 24, country=c)]
        traffic.record(store, rows)
        with store.transaction() as session:
            for route in ROUTES:
                for days_ago in range(REAL_AUDITS if route == first else 0, DAYS):
                    copy_run(session, rng.choice(real[:-1]), route, days_ago)
                if route != first:
                    copy(session, "series", {"route": first}, route=route)
            for hour in {row.time.replace(minute=0, second=0, microsecond=0) for row in rows}:
                for days_ago in range(2, DAYS):
                    then = hour - timedelta(days=days_ago)
                    copy(
                        session,
                        "traffic_hours",
                        {"hour": hour},
                        hour=then,
                        day=then.replace(hour=0),
                    )


@contextmanager
def peer(folder):
    port = free_port()
    (folder / "peer.py").write_text(PEER)
    options = {"server.address": "127.0.0.1", "server.port": port, "server.headless": "true"}
    options |= {"browser.gatherUsageStats": "false", "server.fileWatcherType": "none"}
    command = [sys.executable, "-m", "streamlit", "run", folder / "peer.py"]
    command += [f"--{name}={value}" for name, value in options.items()]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: listening(port))
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def processor_seconds():
    """Of the servers and of Chromium. Unlike the clock, it is little moved by a busy machine."""
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


def timed(page, title):
    """From a click in the menu until the page's last chart is drawn."""
    old = page.locator("h1").inner_text()
    entry = page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).element_handle()
    wall, processor = time.perf_counter(), processor_seconds()
    entry.dispatch_event("click")
    page.wait_for_function(
        "old => (document.querySelector('h1')?.innerText ?? old) != old", arg=old
    )
    settled(page)
    return time.perf_counter() - wall, processor_seconds() - processor


def medians(page, url, titles, rounds):
    """The first round, in which modules and scripts load, is left out."""
    page.goto(url)
    settled(page)
    samples = [{title: timed(page, title) for title in titles} for _ in range(rounds + 1)][1:]
    return {
        t: [median(each) for each in zip(*(s[t] for s in samples), strict=True)] for t in titles
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder for the store, which later runs reuse")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        settings = configure(folder)
        if not (folder / "driftmap.db").exists():
            build(settings)
        with closing(Store.open(settings.database)) as store:
            overview, *others = menu(Site(settings, store))
        with chromium() as browser, tab(browser) as page:
            with peer(folder) as url:
                empty = medians(page, url, ["Second", "First"], arguments.rounds)["First"]
            with running("dashboard", "--config", settings.path, stdout=subprocess.DEVNULL):
                wait_for(lambda: listening(settings.dashboard.listen.port))
                titles = [each.title for each in (*others, overview)]
                ours = medians(page, settings.dashboard.public_url, titles, arguments.rounds)
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}\n")
    print("| Page | Seconds | Processor seconds | Ratio of those |\n|---|---|---|---|")
    for title, (wall, processor) in {"Empty Streamlit page": empty, **ours}.items():
        print(f"| {title} | {wall:.2f} | {processor:.2f} | {processor / empty[1]:.1f} |")


if __name__ == "__main__":
    main()
