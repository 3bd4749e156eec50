"""Runs driftmap commands as child processes that exit when this process does."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from driftmap_core.errors import DriftmapError

CHILD_FLAG = "--child"
"""A child stops when its standard input ends, and gives its error on standard output."""
STOP_SECONDS = 45


@dataclass(frozen=True)
class Child:
    command: str
    process: "subprocess.Popen[str]"

    def first_line(self) -> str:
        """What `serve` prints once it listens: its URL."""
        assert self.process.stdout
        line: str = self.process.stdout.readline()
        if not line.startswith("http://"):
            raise self.failure(line)
        return line.strip()

    def require_running(self) -> None:
        if self.process.poll() is not None:
            raise self.failure()

    def failure(self, already_read: str = "") -> DriftmapError:
        """The child's own error, with its exit code."""
        assert self.process.stdout
        said = (already_read + self.process.stdout.read()).strip().removeprefix("driftmap: ")
        code = self.process.wait()
        error = DriftmapError(said or f"`{self.command}` ended unexpectedly, with code {code}")
        if code in (2, 3):
            error.exit_code = code
        return error


@contextmanager
def child(
    command: str, config: Path, *arguments: str, env: Mapping[str, str] | None = None
) -> Iterator[Child]:
    # In a group of its own, so that Ctrl-C reaches only us and we stop the children in order.
    with subprocess.Popen(
        [
            sys.executable,
            "-Pm",
            "driftmap_cli",
            command,
            CHILD_FLAG,
            f"--config={config}",
            *arguments,
        ],
        env={**os.environ, **(env or {})},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        process_group=0,
    ) as process:
        try:
            yield Child(command, process)
        finally:
            assert process.stdin
            process.stdin.close()
            try:
                process.wait(STOP_SECONDS)
            except (subprocess.TimeoutExpired, KeyboardInterrupt):
                process.kill()
