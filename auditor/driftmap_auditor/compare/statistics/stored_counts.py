"""A run's counts in the form that the store and baseline files keep."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_letters
from typing import Any

MAX_CLASSES = 20_000
# Release 0.1.0 wrote letters only. Later classes take the characters from here on.
_AFTER_LETTERS = 0x4E00


@dataclass(frozen=True)
class StoredCounts:
    cells: Sequence[str]
    classes: Sequence[str]
    marks: str
    """One of `class_marks` for each reply, and a space between cells."""
    numbers: dict[str, Any] | None = None
    """By name, then by cell: the replies that have the number, its sum, its sum of squares."""


def class_marks(count: int) -> str:
    """A character for each of so many classes."""
    more = range(_AFTER_LETTERS, _AFTER_LETTERS + count - len(ascii_letters))
    return ascii_letters[:count] + "".join(map(chr, more))
