"""Keeps long replies in a temporary file, so that memory does not follow a run's size."""

import threading
import weakref
from copy import copy
from dataclasses import fields
from os import SEEK_END
from tempfile import SpooledTemporaryFile
from typing import Any

from driftmap_auditor.model.probes import Reply
from driftmap_core.errors import UnreachableError
from driftmap_core.files import MB

MAX_HELD_CHARS = 500  # a shorter reply takes less memory than the rest of its probe
MAX_MEMORY_MB = 8  # of a spool, before it moves to disk
ROWS_A_FETCH = 32  # of a query that reads reply text

_TEXTS = ("text", "refusal", "tool_calls")
_FIELDS = [field.name for field in fields(Reply)]


class ReplySpool:
    """Its file has no name, and is closed once the spool and its replies are unreachable."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(MAX_MEMORY_MB * MB)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def keep(self, reply: Reply) -> Reply:
        """An equal reply. If it is long, its texts are read from the spool at each use."""
        texts = reply.text, reply.refusal, reply.tool_calls
        if sum(map(len, filter(None, texts))) <= MAX_HELD_CHARS:
            return reply
        spooled = object.__new__(_SpooledReply)
        values = {name: getattr(reply, name) for name in _FIELDS if name not in _TEXTS}
        values |= {"spool": self, "places": tuple(map(self._write, texts))}
        for name, value in values.items():
            object.__setattr__(spooled, name, value)
        return spooled

    def _write(self, text: str | None) -> tuple[int, int] | None:
        if text is None:
            return None
        try:
            with self._lock:
                start = self._file.seek(0, SEEK_END)
                size = self._file.write(text.encode(errors="surrogatepass"))
                self._file.flush()
        except OSError as error:
            raise UnreachableError(
                f"cannot keep long replies in a temporary file ({error.strerror}); "
                "free some space there, or set TMPDIR to another folder"
            ) from None
        return start, size

    def read(self, start: int, size: int) -> str:
        with self._lock:
            self._file.seek(start)
            return self._file.read(size).decode(errors="surrogatepass")


class _SpooledReply(Reply):
    __slots__ = ("places", "spool")
    places: tuple[tuple[int, int] | None, ...]
    spool: ReplySpool

    def __new__(cls, **values: Any) -> Reply:  # type: ignore[misc]
        """So that `dataclasses.replace` gives an ordinary reply."""
        return Reply(**values)

    def __getattr__(self, name: str) -> str | None:
        """Python calls this for the texts, whose slots are left empty."""
        if name not in _TEXTS:
            raise AttributeError(name)
        place = self.places[_TEXTS.index(name)]
        return place and self.spool.read(*place)

    def _whole(self) -> Reply:
        return Reply(**{name: getattr(self, name) for name in _FIELDS})

    def __eq__(self, other: object) -> bool:
        return self._whole() == other

    def __hash__(self) -> int:
        return hash(self._whole())

    def __reduce__(self) -> tuple[Any, ...]:
        return copy, (self._whole(),)
