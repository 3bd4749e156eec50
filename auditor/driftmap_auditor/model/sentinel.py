"""What a sentinel check keeps of a reply, and what it found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from pydantic import TypeAdapter

SENTINEL = "sentinel"
"""The `suite` of its probes and of its alert, and the `measure` of its finding."""


class Signal(StrEnum):
    """A part of a reply that is compared on its own."""

    TEXT = "text"
    """With the reply's length and the tools that it calls."""
    LOGPROBS = "logprobs"
    MODEL = "model"


@dataclass(frozen=True, kw_only=True)
class Sample:
    """What is compared of one reply."""

    prompt: str
    """The `cell` of its probe."""
    opening: str
    """The tools called, then the start of the text, with dates and long numbers masked."""
    length: int
    """Characters in the whole text."""
    model: str | None = None
    logprobs: tuple[tuple[str, float], ...] = ()
    """Of the likeliest first tokens."""


@dataclass(frozen=True)
class Example:
    prompt: str
    before: str
    after: str


@dataclass(frozen=True)
class Shift:
    """An estimate of the share of replies that are unlike the learnt ones."""

    screened: float
    """In the check's first round. Later rounds are asked because it was high, so are not used to
    learn the bot's wobble."""
    value: float
    """Over all of the check's rounds."""
    threshold: float
    """From which `value` is a change."""


@dataclass(frozen=True, kw_only=True)
class CheckDetails:
    """The `details` of a stored check."""

    samples: Sequence[Sample] = ()
    shifts: Mapping[Signal, Shift] = field(default_factory=dict)
    rounds: int = 1
    fingerprints: Sequence[str] = ()
    new_fingerprint: bool = False
    examples: Sequence[Example] = ()

    @property
    def strongest(self) -> tuple[Signal, Shift] | None:
        """The signal that is nearest to its threshold, or furthest past it."""
        return max(self.shifts.items(), key=lambda s: s[1].value / s[1].threshold, default=None)

    def to_json(self) -> dict[str, Any]:
        body: dict[str, Any] = _DETAILS.dump_python(self, mode="json", exclude_defaults=True)
        return body

    @classmethod
    def from_json(cls, body: Mapping[str, Any]) -> "CheckDetails":
        return _DETAILS.validate_python(body)


_DETAILS = TypeAdapter(CheckDetails)
