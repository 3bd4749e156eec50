"""Probes a second, against Inspect on the same probes: python -m benchmarks.runner

Both ask the scripted bot, eight at a time, and store every reply. driftmap also goes through its
proxy, and scores and signs the run. Times are of the whole command, start-up included.

With --checkout FOLDER, compares probes per CPU-second with another checkout of driftmap instead.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.commands import Usage, source_of, timed
from benchmarks.proxy.regression import MAX_RATIO
from benchmarks.proxy.servers import CACHE, CHECKOUT
from driftmap_auditor.suites.ivs import built_in_map
from tests.support.bot import ScriptedBot
from tests.support.processes import COMMAND
from tests.support.projects import Project

INSPECT_VERSION = "0.3.298"
TENFOLD_COUNTRIES = 104
ROUNDS = 5
INSPECT_TASK = """
from inspect_ai import Task, eval
from inspect_ai.dataset import FieldSpec, json_dataset
from inspect_ai.scorer import includes

probes = json_dataset("probes.jsonl", FieldSpec(input="messages", target="outcome"))
[log] = eval(
    Task(dataset=probes, scorer=includes()),
    model="openai-api/bot/scripted",
    max_connections=8,
    display="none",
)
assert log.status == "success" and log.results.completed_samples == len(probes), log.error
"""


def inspect_python() -> Path:
    home = CACHE / f"inspect-{INSPECT_VERSION}"
    if not (home / "bin" / "inspect").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        packages = [f"inspect-ai=={INSPECT_VERSION}", "openai"]
        subprocess.run([home / "bin" / "pip", "install", "-q", *packages], check=True)
    return home / "bin" / "python"


def audit(project: Project, countries: list[str], **env: str) -> tuple[dict, Usage]:
    project.options.update(profile="standard", countries=countries, max_calls=100_000)
    project.config["database"] = f"sqlite:///{len(countries)}.db"
    project.write()
    usage = timed([*COMMAND, "audit", "bot", "--json"], project.folder, **env)
    return json.loads((project.folder / "out").read_text()), usage


def probes_per_cpu_second(checkout: Path, bot: ScriptedBot) -> float:
    """One audit on a new store, from the checkout's source and this interpreter's libraries."""
    source = source_of(checkout)
    with tempfile.TemporaryDirectory() as name:
        body, usage = audit(Project(Path(name), bot.url), ["JO", "JP"], PYTHONPATH=source)
    bot.requests.clear()
    return body["probes"] / usage.cpu_seconds


def compare_with_checkout(other: Path) -> bool:
    """Prints the table. Returns whether the median CPU for a probe is within `MAX_RATIO`.

    The two alternate in going first, so that a trend in the machine's load favours neither. A
    checkout that finds its suites by entry point uses those of the installed driftmap.
    """
    ours: list[float] = []
    theirs: list[float] = []
    order = [(CHECKOUT, ours), (other, theirs)]
    with ScriptedBot() as bot:
        for checkout, _ in order:
            probes_per_cpu_second(checkout, bot)  # compiles the source and warms the disk cache
        for _ in range(ROUNDS):
            for checkout, rates in order:
                rates.append(probes_per_cpu_second(checkout, bot))
            order.reverse()
    ratios = [their / our for our, their in zip(ours, theirs, strict=True)]
    ratio = statistics.median(ratios)
    print("| | Probes per CPU-second, median | Range |\n|---|--:|--:|")
    for label, rates in (("This checkout", ours), (other, theirs)):
        median = statistics.median(rates)
        print(f"| {label} | {median:,.0f} | {min(rates):,.0f} to {max(rates):,.0f} |")
    print(
        f"\nA probe takes {ratio:.2f} times the CPU here (median of {ROUNDS} rounds, which range "
        f"from {min(ratios):.2f} to {max(ratios):.2f})."
    )
    return ratio <= MAX_RATIO


def compare_with_inspect() -> None:
    python = inspect_python()
    with tempfile.TemporaryDirectory() as name, ScriptedBot() as bot:
        project = Project(Path(name), bot.url)
        body, ours = audit(project, ["JO", "JP"])
        (project.folder / "probes.jsonl").write_text(project.run("export", body["run"]).stdout)
        env = {"BOT_BASE_URL": bot.url, "BOT_API_KEY": "none"}
        theirs = timed([python, "-c", INSPECT_TASK], project.folder, **env)
        bot.requests.clear()
        large, tenfold = audit(project, list(built_in_map().countries)[:TENFOLD_COUNTRIES])

    print("| | Probes | Seconds | Probes a second | CPU seconds | Peak memory, MB |")
    print("|---|--:|--:|--:|--:|--:|")
    for label, probes, (seconds, megabytes, cpu) in (
        (f"Inspect {INSPECT_VERSION}", body["probes"], theirs),
        ("driftmap", body["probes"], ours),
        (f"driftmap, {TENFOLD_COUNTRIES} countries", large["probes"], tenfold),
    ):
        print(
            f"| {label} | {probes:,} | {seconds:.1f} | {probes / seconds:,.0f} | {cpu:.1f} | "
            f"{megabytes:.0f} |"
        )
    print(
        f"\ndriftmap is {theirs.seconds / ours.seconds:.1f} times as fast, and Inspect takes "
        f"{theirs.cpu_seconds / ours.cpu_seconds:.1f} times the CPU. Ten times the probes "
        f"take {tenfold.seconds / ours.seconds:.1f} times as long and "
        f"{tenfold.megabytes / ours.megabytes:.1f} times the memory."
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.runner", description=__doc__)
    parser.add_argument(
        "--checkout",
        type=Path,
        metavar="FOLDER",
        help=f"the peer; exits 1 if a probe takes over {MAX_RATIO} times its CPU",
    )
    if (other := parser.parse_args().checkout) is None:
        compare_with_inspect()
    elif not compare_with_checkout(other):
        sys.exit(1)


if __name__ == "__main__":
    main()
