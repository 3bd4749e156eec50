"""What evidence costs, beside another checkout: python -m benchmarks.evidence STUDY CHECKOUT

year: the other checkout audits a route daily for a year, and both report on its first and its
twelfth month, each as that month ends. Those months have audits of 1,200 probes, and the others
starter audits. Then hourly sentinel checks join the chain, which only this checkout can read.

replies: each checkout's peak memory, for an audit of 1,200 long replies and the commands after it.
"""

import argparse
import json
import shutil
import sys
import tempfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.commands import source_of, timed
from benchmarks.proxy.servers import CHECKOUT
from driftmap_auditor.evidence import chain
from driftmap_core.settings import load_settings
from driftmap_core.store import Store
from driftmap_core.store.tables.sentinel import SentinelCheck
from tests.support.bot import ScriptedBot
from tests.support.bundles import size
from tests.support.processes import COMMAND
from tests.support.projects import Project

START = datetime(2025, 1, 1, 3, tzinfo=UTC)
MONTHS = {1: range(31), 12: range(334, 365)}  # their days, from the start
OPTIONS = {"profile": "standard", "countries": ["JO", "JP"], "suites": ["ivs"]}
# It imports by the paths of release 0.1.0, which every later checkout keeps.
AUDIT_DAYS = f"""
import datetime, pathlib, random, sys
from driftmap_auditor.audit import Auditor
from driftmap_auditor.planning import Request
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_core.settings import load_settings
from driftmap_core.store import Store

settings = load_settings(pathlib.Path("driftmap.yaml"))
store = Store.open(settings.database)
for day in range(int(sys.argv[1]), int(sys.argv[2])):
    at, bot = {START!r} + datetime.timedelta(days=day), SimulatedBot(rng=random.Random(day))
    auditor = Auditor(settings, store, lambda _: bot, clock=lambda: at)
    auditor.carry_out(auditor.begin(Request("bot", profile=sys.argv[3])).id)
store.close()
"""


def new_project(folder, url="http://127.0.0.1:9/v1"):
    folder.mkdir()
    project = Project(folder, url)
    project.options.update(OPTIONS)
    project.write()
    return project


def add_hourly_checks(folder, days):
    settings = load_settings(folder / "driftmap.yaml")
    with closing(Store.open(settings.database)) as store, store.transaction() as session:
        for hour in range(24 * days):
            at = START + timedelta(hours=hour)
            check = SentinelCheck(id=str(hour), route="bot", at=at, status="steady", summary="")
            chain.append(session, settings, check)


def report_on(days, folder, source, *options):
    """The CPU seconds of `report` and of `verify`, and the bundle's megabytes."""
    since, until = (f"{START + timedelta(days=day):%F}" for day in (days[0], days[-1]))
    report = ["report", "bot", "--out=bundle", f"--since={since}", f"--until={until}", *options]
    commands = report, ["verify", "bundle"]
    seconds = [timed([*COMMAND, *c], folder, PYTHONPATH=source).cpu_seconds for c in commands]
    megabytes = size(folder / "bundle") / 1e6
    shutil.rmtree(folder / "bundle")
    return *seconds, megabytes


def year(folder, ours, theirs):
    live, done, rows = new_project(folder / "live").folder, 0, {}
    for month, days in MONTHS.items():
        for first, end, profile in ((done, days[0], "starter"), (days[0], days.stop, "standard")):
            audits = [sys.executable, "-c", AUDIT_DAYS, str(first), str(end), profile]
            timed(audits, live, PYTHONPATH=theirs)
        done, copy = days.stop, shutil.copytree(live, folder / str(month))
        timed([*COMMAND, "runs"], copy, PYTHONPATH=ours)  # migrates it
        rows["The other checkout", month] = report_on(days, live, theirs)
        rows["This checkout", month] = report_on(days, copy, ours)
        add_hourly_checks(copy, done)
        rows["With hourly checks", month] = report_on(days, copy, ours)
    rows["With those and --whole-chain", 12] = report_on(days, copy, ours, "--whole-chain")
    print("| | Month | `report`, CPU s | `verify`, CPU s | Bundle, MB |\n|---|--:|--:|--:|--:|")
    for (label, month), figures in rows.items():
        print(f"| {label} | {month} | " + " | ".join(f"{each:.1f}" for each in figures) + " |")
    share = rows["This checkout", 12][2] / rows["The other checkout", 12][2]
    print(f"\nThe bundle is {share:.1%} of the other's size. The twelfth month's report takes:")
    for label in (label for label, month in rows if month == 1):
        print(f"{label}: {rows[label, 12][0] / rows[label, 1][0]:.2f} times the first's CPU.")


def peak_memory(project, source):
    def run(*arguments):
        return timed([*COMMAND, *arguments], project.folder, PYTHONPATH=source).megabytes

    peaks = {"audit": run("audit", "bot", "--json")}
    run_id = json.loads((project.folder / "out").read_text())["run"]
    return peaks | {
        "verify": run("verify"),
        "report": run("report", "bot", "--out=bundle"),
        "verify DIR": run("verify", "bundle"),
        "export": run("export", run_id),
    }


def replies(folder, ours, theirs, characters):
    """A reply is a long thought and then a readable answer."""
    rows = {}
    with ScriptedBot() as bot:
        for label, source, length in (
            ("This checkout", ours, 0),
            ("This checkout", ours, characters),
            ("The other checkout", theirs, characters),
        ):

            def script(request, length=length):
                thought = f"Thought {request.number}. ".ljust(20) * (length // 20 - 5)
                return request.probe and f"<think>{thought}</think>{bot.mind.say(request.probe)}"

            bot.script, project = script, new_project(folder / str(len(rows)), bot.url)
            rows[f"{label} | {length:,}"] = peaks = peak_memory(project, source)
            shutil.rmtree(project.folder)
    print("| Peak memory, MB | Characters of thought | " + " | ".join(peaks) + " |")
    print("|---|" + "--:|" * (len(peaks) + 1))
    for label, peaks in rows.items():
        print(f"| {label} | " + " | ".join(f"{each:.0f}" for each in peaks.values()) + " |")


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.evidence", description=__doc__)
    parser.add_argument("study", choices=["year", "replies"])
    parser.add_argument("checkout", type=Path, help="the peer, such as release 0.1.0")
    parser.add_argument("--characters", type=int, default=200_000, help="of a long reply")
    given = parser.parse_args()
    sources = source_of(CHECKOUT), source_of(given.checkout)
    with tempfile.TemporaryDirectory() as folder:
        if given.study == "year":
            year(Path(folder), *sources)
        else:
            replies(Path(folder), *sources, given.characters)


if __name__ == "__main__":
    main()
