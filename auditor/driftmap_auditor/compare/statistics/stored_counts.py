"""A run's counts in the form that the store and baseline files keep."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_letters
from typing import Any

import numpy as np
from numpy.typing import NDArray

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

    def by_class(self) -> NDArray[np.int64]:
        """The number of replies, by cell and class."""
        codes = np.frombuffer(self.marks.encode("utf-32-le"), np.uint32)
        known = np.frombuffer(class_marks(len(self.classes)).encode("utf-32-le"), np.uint32)
        is_reply, order = codes != ord(" "), known.argsort()
        classes = order[np.searchsorted(known, codes[is_reply], sorter=order)]
        places = np.cumsum(~is_reply)[is_reply] * len(known) + classes
        counts = np.bincount(places, minlength=len(self.cells) * len(known))
        return counts.reshape(len(self.cells), len(known))


def class_marks(count: int) -> str:
    """A character for each of so many classes."""
    more = range(_AFTER_LETTERS, _AFTER_LETTERS + count - len(ascii_letters))
    return ascii_letters[:count] + "".join(map(chr, more))
