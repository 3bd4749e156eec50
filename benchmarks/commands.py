"""Runs a command, from this checkout or another, and measures what it used."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

PACKAGES = ("auditor", "cli", "core", "dashboard", "policies", "proxy")
# A process's peak memory starts from its parent's, so a small parent stands between us.
_LAUNCHER = """
import json, os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
with open("usage.json", "w") as file:
    json.dump([usage.ru_maxrss / 1000, usage.ru_utime + usage.ru_stime], file)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    """The peak memory of the largest process."""
    cpu_seconds: float
    """Of the command and its children, which for an audit include the proxy."""


def timed(command: list, folder: Path, exits: int = 0, **env: str) -> Usage:
    """Its standard output is left in the folder, as `out`."""
    launcher, started = [sys.executable, "-SIc", _LAUNCHER], time.monotonic()
    with (folder / "out").open("w") as out:
        done = subprocess.run(
            [*launcher, *command],
            cwd=folder,
            env=os.environ | env,
            stdout=out,
            stderr=subprocess.PIPE,
            text=True,
        )
    if done.returncode != exits:
        sys.exit(f"{command} exited with {done.returncode}:\n{done.stderr[-2000:]}")
    return Usage(time.monotonic() - started, *json.loads((folder / "usage.json").read_text()))


def source_of(checkout: Path) -> str:
    """The PYTHONPATH that runs a checkout's source with this interpreter's libraries."""
    for name in PACKAGES:  # Python would silently import the installed package instead
        if not (checkout / name / f"driftmap_{name}" / "__init__.py").is_file():
            sys.exit(f"{checkout} is not a checkout of driftmap: it has no {name} package")
    return os.pathsep.join(str(checkout.resolve() / name) for name in PACKAGES)
