"""A request's JSON, edited in place, so that unchanged parts keep their bytes."""

import codecs
import json
from collections.abc import AsyncIterator
from operator import itemgetter
from typing import Any, Self

import msgspec

from driftmap_policies.outline import outline, usual_message
from driftmap_policies.scanner import (
    STRING,
    WINDOW,
    Object,
    Pause,
    Raw,
    Scanner,
    Value,
    compile_patterns,
)

# Parsers differ on which of two fields with one name counts, so the other could bypass the policy.
# These are refused if repeated. Of the others, `drop_shadowed` leaves the one that was read.
_UNIQUE_FIELDS = ("model", "messages", "instructions", "input")
_FIELDS = (*_UNIQUE_FIELDS, "system", "user", "safety_identifier", "metadata", "conversation")
_INNER_FIELDS = ("role", "content", "text", "user_id", "id")
_start_of = itemgetter(0)


def encode(value: Any) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:  # half a surrogate pair, which can only be written as an escape
        return json.dumps(value, separators=(",", ":")).encode()


def prepare() -> None:
    """Does the set-up that would otherwise delay the first requests."""
    compile_patterns(_FIELDS, _INNER_FIELDS)


class Body:
    """The top-level object of a request. It locates only the fields that driftmap uses."""

    __slots__ = ("_edits", "_filled", "root", "scanner")

    def __init__(self, scanner: Scanner, root: Object) -> None:
        self.scanner = scanner
        self.root = root
        self._edits: list[tuple[int, int, bytes]] = []
        self._filled: set[int] = set()  # the ends of the objects that have gained a field

    @classmethod
    async def scan(cls, raw: Raw, max_depth: int, pause: Pause) -> Self:
        """Raises `BodyError` unless `raw` is a JSON object within the limits."""
        scanner = Scanner(raw, max_depth, pause)
        if len(raw) > WINDOW:
            await pause()
        root = outline(raw, max_depth, _FIELDS) or await scanner.document(_FIELDS, _UNIQUE_FIELDS)
        return cls(scanner, root)

    def kind(self, name: str) -> int | None:
        """The first byte of a top-level field's value."""
        value = self.root.fields.get(name)
        return value.kind if value else None

    def text(self, holder: Object, name: str) -> str | None:
        """The start of a field that is a string: all of it, up to 8 KB."""
        value = holder.fields.get(name)
        return self.scanner.text(value) if value and value.kind == STRING else None

    async def object(self, start: int, depth: int) -> Object:
        """A message, a part of one, `metadata` or `conversation`."""
        usual = usual_message(self.scanner.raw, start, depth)
        return usual or await self.scanner.object(start, depth, _INNER_FIELDS)

    async def objects(self, array: Value) -> AsyncIterator[Object]:
        async for item in self.scanner.items(array, objects_only=True):
            yield await self.object(item.start, item.depth)

    def insert(self, at: int, data: bytes) -> None:
        self._edits.append((at, at, data))

    def drop_shadowed(self, holder: Object, *names: str) -> None:
        """Removes all but the last of each of these fields."""
        self._edits += [(start, end, b"") for name, start, end in holder.shadowed if name in names]

    def set(self, holder: Object, name: str, value: Any) -> None:
        if old := holder.fields.get(name):
            self._edits.append((old.start, old.end, encode(value)))
            return
        comma = b"" if holder.empty and holder.end not in self._filled else b","
        self._filled.add(holder.end)
        self.insert(holder.end - 1, b"%s%s:%s" % (comma, encode(name), encode(value)))

    def pieces(self) -> list[bytes | memoryview]:
        """The edited body, as the new bytes between views of the old."""
        view = memoryview(self.scanner.raw)
        kept = 3 if self._edits and bytes(view[:3]) == codecs.BOM_UTF8 else 0
        pieces: list[bytes | memoryview] = []
        for start, end, data in sorted(self._edits, key=_start_of):
            pieces += (view[kept:start], data)
            kept = end
        return [*pieces, view[kept:]]
