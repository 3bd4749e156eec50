"""The interface through which an audit asks a bot."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from driftmap_auditor.model.probes import Probe, Reply
from driftmap_core.errors import UnreachableError

Save = Callable[[Sequence[tuple[Probe, Reply]]], None]


class StoppedError(UnreachableError):
    """Asking cannot go on; the message says why."""


@dataclass(frozen=True)
class Endpoint:
    """A proxy's base URL, ending in `/v1`, and its audit key."""

    url: str
    audit_key: str = field(repr=False)


class Bot(Protocol):
    @property
    def calls(self) -> int:
        """Requests made so far."""

    def check_delivery(self) -> str | None:
        """Raises `StoppedError` unless a probe's persona would reach the model.

        Returns a note for the run's result if a prefill would not.
        """

    def ask(self, probes: Sequence[Probe], save: Save) -> None:
        """Hands every reply to `save`, in batches, even when it ends by raising."""
