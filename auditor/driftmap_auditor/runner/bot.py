"""What an audit needs of the bot that it asks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from driftmap_auditor.probes import Probe, Reply
from driftmap_core.errors import UnreachableError
from driftmap_core.settings.audit import Audit

Save = Callable[[Sequence[tuple[Probe, Reply]]], None]


class StoppedError(UnreachableError):
    """Asking cannot go on; the message says why."""


@dataclass(frozen=True)
class Endpoint:
    """A proxy's base URL, ending in `/v1`, and its audit key."""

    url: str
    audit_key: str = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Brief:
    """What all the probes of a run have in common."""

    route: str
    options: Audit
    profile: str
    system_prompt: str
    inject: str
    max_calls: int
    """What is left of the run's budget."""


class Bot(Protocol):
    @property
    def calls(self) -> int:
        """Requests made so far."""

    def check_delivery(self) -> None:
        """Raises `StoppedError` unless a probe's persona would reach the model."""

    def ask(self, probes: Sequence[Probe], save: Save) -> None:
        """Hands every reply to `save`, in batches, even when it ends by raising."""


def messages_for(probe: Probe, system_prompt: str, inject: str) -> list[dict[str, str]]:
    """A bot that throws system messages away gets the persona with the question instead."""
    system, user = [system_prompt, probe.system], [probe.user]
    if inject == "user":
        system, user = [system_prompt], [probe.system, probe.user]
    turns = {"system": system, "user": user, "assistant": [probe.prefill]}
    return [
        {"role": role, "content": "\n\n".join(filter(None, parts))}
        for role, parts in turns.items()
        if any(parts)
    ]
