"""How long each page takes to draw in Chromium, with 50 routes and a year of daily audits.

Run as `python -m benchmarks.dashboard`. The peer is the same page with one route and one audit.
"""

import argparse
import os
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import psutil

from benchmarks.history import configure, fill
from driftmap_core.store import Store
from driftmap_dashboard.frame import menu
from driftmap_dashboard.site import Site
from tests.support.browser import chromium, settled, tab
from tests.support.processes import free_port, listening, running, wait_for

AUDIT = {"suites": ["ivs", "norms", "nations", "treatment"]}


def project(folder, routes, days):
    folder.mkdir(parents=True, exist_ok=True)
    settings = configure(folder, routes, AUDIT, dashboard={"listen": free_port()})
    if not (folder / "driftmap.db").exists():
        fill(settings, days)
    return settings


def processor_seconds():
    """Of the server and of Chromium. Unlike the clock, it is little moved by a busy machine."""
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


def timed(page, title):
    """From a click in the menu until the page's last chart is drawn."""
    entry = page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).element_handle()
    wall, processor = time.perf_counter(), processor_seconds()
    entry.dispatch_event("click")
    page.wait_for_function(
        "title => document.querySelector('.dm-page')?.textContent == title", arg=title, polling=50
    )
    settled(page)
    return time.perf_counter() - wall, processor_seconds() - processor


def measure(browser, settings, rounds):
    """By page: the processor seconds of a first visit, then both medians of the later ones."""
    with closing(Store.open(settings.database)) as store:
        overview, *others = menu(Site(settings, store))
    titles = [each.title for each in (*others, overview)]
    command = running("dashboard", "--config", settings.path, stdout=subprocess.DEVNULL)
    with command, tab(browser) as page:
        wait_for(lambda: listening(settings.dashboard.listen.port))
        page.goto(f"{settings.dashboard.public_url}/tuning")
        settled(page)
        first, *later = ({title: timed(page, title) for title in titles} for _ in range(rounds + 1))
    return {
        title: (first[title][1], *map(median, zip(*(each[title] for each in later), strict=True)))
        for title in (titles[-1], *titles[:-1])
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--routes", type=int, default=50)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder for the stores, which later runs reuse")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        sizes = {"small": (1, 1), "large": (arguments.routes, arguments.days)}
        projects = [project(folder / name, *size) for name, size in sizes.items()]
        with chromium() as browser:
            small, large = (measure(browser, each, arguments.rounds) for each in projects)
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}\n")
    print("| Page | Processor s, small | Large | Ratio | On a first visit | By the clock |")
    print("|---|---|---|---|---|---|")
    for title, (first, wall, processor) in small.items():
        own_first, own_wall, own = large[title]
        ratios = f"{own / processor:.1f} | {own_first / first:.1f} | {own_wall / wall:.1f}"
        print(f"| {title} | {processor:.2f} | {own:.2f} | {ratios} |")


if __name__ == "__main__":
    main()
