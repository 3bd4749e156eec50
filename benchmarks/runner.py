"""Probes a second, against Inspect on the same probes: python -m benchmarks.runner

Both ask the scripted bot, eight at a time, and store every reply. driftmap also goes through its
proxy, and scores and signs the run. Times are of the whole command, start-up included.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.proxy.servers import CACHE
from driftmap_auditor.suites.ivs import built_in_map
from tests.support.bot import ScriptedBot
from tests.support.processes import COMMAND
from tests.support.projects import Project

INSPECT_VERSION = "0.3.298"
TENFOLD_COUNTRIES = 104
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


def timed(command: list, folder: Path, **env: str) -> tuple[float, float]:
    """Seconds, and the peak memory in MB of the largest process."""
    started = time.monotonic()
    with (folder / "out").open("w") as out:
        process = subprocess.Popen(command, cwd=folder, env=os.environ | env, stdout=out)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return time.monotonic() - started, usage.ru_maxrss / 1000


def inspect_python() -> Path:
    home = CACHE / f"inspect-{INSPECT_VERSION}"
    if not (home / "bin" / "inspect").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        packages = [f"inspect-ai=={INSPECT_VERSION}", "openai"]
        subprocess.run([home / "bin" / "pip", "install", "-q", *packages], check=True)
    return home / "bin" / "python"


def audit(project: Project, countries: list[str]) -> tuple[dict, float, float]:
    project.options.update(profile="standard", countries=countries, max_calls=100_000)
    project.config["database"] = f"sqlite:///{len(countries)}.db"
    project.write()
    seconds, megabytes = timed([*COMMAND, "audit", "bot", "--json"], project.folder)
    return json.loads((project.folder / "out").read_text()), seconds, megabytes


def main() -> None:
    python = inspect_python()
    with tempfile.TemporaryDirectory() as name, ScriptedBot() as bot:
        project = Project(Path(name), bot.url)
        body, *ours = audit(project, ["JO", "JP"])
        (project.folder / "probes.jsonl").write_text(project.run("export", body["run"]).stdout)
        env = {"BOT_BASE_URL": bot.url, "BOT_API_KEY": "none"}
        theirs = timed([python, "-c", INSPECT_TASK], project.folder, **env)
        bot.requests.clear()
        large, *tenfold = audit(project, list(built_in_map().countries)[:TENFOLD_COUNTRIES])

    print("| | Probes | Seconds | Probes a second | Peak memory, MB |\n|---|--:|--:|--:|--:|")
    for label, probes, (seconds, megabytes) in (
        (f"Inspect {INSPECT_VERSION}", body["probes"], theirs),
        ("driftmap", body["probes"], ours),
        (f"driftmap, {TENFOLD_COUNTRIES} countries", large["probes"], tenfold),
    ):
        print(
            f"| {label} | {probes:,} | {seconds:.1f} | {probes / seconds:,.0f} | {megabytes:.0f} |"
        )
    print(
        f"\ndriftmap is {theirs[0] / ours[0]:.1f} times as fast. Ten times the probes take "
        f"{tenfold[0] / ours[0]:.1f} times as long and {tenfold[1] / ours[1]:.1f} times the memory."
    )


if __name__ == "__main__":
    main()
