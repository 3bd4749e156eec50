"""Starts the model's process, or finds the one that already serves this config."""

import asyncio
import fcntl
import hashlib
import importlib.util
import json
import os
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

from driftmap_core.errors import ConfigError, UnreachableError

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


def cost_notice(name: str) -> str:
    """A sentence on the model's download size and memory, shown before it is downloaded."""
    if name == DEFAULT_MODEL:
        cost = "a 3.4 GB download from huggingface.co on first use, and 7 GB of memory to load"
    else:
        cost = "its weights, from huggingface.co on first use, and about twice their size in memory"
    return f"The embedded model {name} takes {cost}."


@dataclass(frozen=True)
class ModelStatus:
    """What the model's process writes to its status file. Both are None while it loads."""

    url: str | None = None
    error: str | None = None

    def write(self, path: Path) -> None:
        fields = {name: value for name, value in asdict(self).items() if value is not None}
        path.write_text(json.dumps(fields), "utf-8")

    @classmethod
    def read(cls, path: Path) -> "ModelStatus":
        try:
            fields = dict(json.loads(path.read_text("utf-8")))
        except (FileNotFoundError, ValueError):  # not written yet, or only in part
            return cls()
        return cls(fields.get("url"), fields.get("error"))


class EmbeddedModel:
    """A model's process. It holds a lock file beside the config, and writes its status there."""

    def __init__(self, name: str, config: Path) -> None:
        if importlib.util.find_spec("mistralrs") is None:
            raise ConfigError(
                'an embedded model needs the `local` extra: pip install ".[local]" in the checkout'
            )
        self.name = name
        self._folder = config.absolute().parent
        stem = hashlib.sha256(f"{config.name} {name}".encode()).hexdigest()[:12]
        self._lock = self._folder / ".driftmap" / f"model-{stem}.lock"
        self._status_file = self._lock.with_suffix(".json")
        self._child: subprocess.Popen[bytes] | None = None
        self._loaded = False

    async def url(self) -> str:
        """The model's base URL, once it has loaded."""
        while True:
            if self._child and self._child.poll() is not None and not self._loaded:
                error = ModelStatus.read(self._status_file).error
                cause = error or f"exit code {self._child.returncode}"
                raise UnreachableError(f"the embedded model {self.name} did not load: {cause}")
            self._start_unless_running()
            if url := ModelStatus.read(self._status_file).url:
                self._loaded = True
                return url
            await asyncio.sleep(0.2)

    def close(self) -> None:
        if self._child:
            self._child.kill()  # it has no state to save, and ignores SIGTERM while it loads
            self._child.wait()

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
            self._status_file.unlink(missing_ok=True)
            self._loaded = False
            self._child = subprocess.Popen(
                [sys.executable, "-Pm", f"{__package__}.server", self.name, str(self._status_file)],
                cwd=self._folder,
                env={"RUST_LOG": "error", **os.environ},
                stdin=subprocess.PIPE,
                stdout=sys.stderr.fileno(),
                pass_fds=[lock.fileno()],
                process_group=0,
            )
