"""Downloads a model's files from Hugging Face."""

import logging
from typing import Any

from huggingface_hub import snapshot_download
from huggingface_hub.utils.tqdm import tqdm

STEP_BYTES = 250 * 10**6

log = logging.getLogger(__name__)


def download(name: str) -> str:
    """Downloads the model unless it is cached, and returns its folder."""
    return snapshot_download(
        name,
        allow_patterns=["*.json", "*.safetensors", "*.jinja", "*.txt"],
        ignore_patterns=["*/*"],
        tqdm_class=ProgressLines,
    )


class ProgressLines(tqdm):
    """Logs progress as lines, not bars, since other processes write to the same terminal."""

    steps = 0  # shared, since one bar counts the bytes received and another those written

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options | {"disable": False, "leave": False})  # type: ignore[no-untyped-call]

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        if self.unit == "B" and self.n // STEP_BYTES > ProgressLines.steps:
            ProgressLines.steps = self.n // STEP_BYTES
            log.info("Downloaded %d of %d MB.", self.n / 1e6, self.total / 1e6)
        return False
