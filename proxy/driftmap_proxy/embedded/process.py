"""Starting the model's process, or finding the one that already serves this config."""

import asyncio
import fcntl
import hashlib
import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

from driftmap_core.errors import ConfigError, UnreachableError

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


def cost_notice(name: str) -> str:
    """What running this model takes, to be said before anything is downloaded."""
    if name == DEFAULT_MODEL:
        cost = "a 3.4 GB download from huggingface.co on first use, and 7 GB of memory to load"
    else:
        cost = "its weights, from huggingface.co on first use, and about twice their size in memory"
    return f"The embedded model {name} takes {cost}."


class EmbeddedModel:
    """The child holds a lock beside the config while it lives, and reports in a file there."""

    def __init__(self, name: str, config: Path) -> None:
        if importlib.util.find_spec("mistralrs") is None:
            raise ConfigError(
                'an embedded model needs the `local` extra: pip install ".[local]" in the checkout'
            )
        self.name = name
        self._folder = config.absolute().parent
        stem = hashlib.sha256(f"{config.name} {name}".encode()).hexdigest()[:12]
        self._lock = self._folder / ".driftmap" / f"model-{stem}.lock"
        self._report = self._lock.with_suffix(".json")
        self._child: subprocess.Popen[bytes] | None = None
        self._loaded = False

    async def url(self) -> str:
        """The model's base URL, once it has loaded."""
        while True:
            if self._child and self._child.poll() is not None and not self._loaded:
                cause = self._read().get("error", f"exit code {self._child.returncode}")
                raise UnreachableError(f"the embedded model {self.name} did not load: {cause}")
            self._start_unless_running()
            if url := self._read().get("url"):
                self._loaded = True
                return url
            await asyncio.sleep(0.2)

    def close(self) -> None:
        if self._child:
            self._child.kill()  # it keeps nothing, and heeds no gentler signal while it loads
            self._child.wait()

    def _read(self) -> dict[str, str]:
        try:
            return dict(json.loads(self._report.read_text("utf-8")))
        except (FileNotFoundError, ValueError):  # not written yet, or only in part
            return {}

    def _start_unless_running(self) -> None:
        try:
            self._lock.parent.mkdir(exist_ok=True)
            lock = self._lock.open("w")
        except OSError as error:
            raise ConfigError(f"{self._lock.parent}: cannot be written: {error.strerror}") from None
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return
            self._report.unlink(missing_ok=True)
            self._loaded = False
            self._child = subprocess.Popen(
                [sys.executable, "-Pm", f"{__package__}.server", self.name, str(self._report)],
                cwd=self._folder,
                env={"RUST_LOG": "error", **os.environ},
                stdin=subprocess.PIPE,
                stdout=sys.stderr.fileno(),
                pass_fds=[lock.fileno()],
                process_group=0,
            )
