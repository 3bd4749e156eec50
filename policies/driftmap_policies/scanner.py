"""Checks JSON and finds values in it, without decoding it.

Regular expressions pass over whole runs of values, a window of bytes at a time. Python takes a step
only for a value that is longer than the window, nested deeper than the expressions, or asked for.
"""

import codecs
import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import cache
from mmap import mmap
from typing import NamedTuple

from msgspec import Struct

from driftmap_policies.errors import BodyError

Raw = bytes | bytearray | mmap
Pause = Callable[[], Awaitable[None]]
"""Lets other requests run. It is awaited after about a window of work."""

WINDOW = 8 * 1024  # bytes; about half a millisecond for the densest JSON
STEP_BYTES = 128  # a step in Python counts as this many bytes
LEVELS = 4  # of nesting in one expression, whose size doubles with each
MAX_BRACKETS = 1_000_000  # each may cost a step, and 60 bytes where a request is translated
MAX_REPEATS = 100  # of the names that are asked for, in one object
REMEMBERED_DEPTH = 6  # a part's text in the first message is at depth 5

OBJECT, ARRAY, STRING, NULL = b'{["n'
_CLOSERS = {OBJECT: ord("}"), ARRAY: ord("]")}
_COMMA, _COLON = b",:"


def _any_number_of(pattern: bytes) -> bytes:
    """Never backtracks. `*+` on a group would do, but is faulty before Python 3.11.5."""
    return rb"(?>(?:%s)*)" % pattern


_SPACE = rb"[ \t\n\r]*+"
_PLAIN = rb"[ !#-\[\]-\xff]*+"  # twice as fast as the negated class
_CHARACTERS = _PLAIN + _any_number_of(rb'\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})' + _PLAIN)
_STRING = rb'"%s"' % _CHARACTERS
# Python reads at most 4,300 digits. The lookahead rejects a number that the window has cut.
_NUMBER = rb"-?(?:0|[1-9][0-9]{0,4299}+)(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?(?=[ \t\n\r,\]}])"
_SCALAR = b"|".join((_STRING, _NUMBER, b"true|false|null"))
_KEY = _STRING + _SPACE + b":" + _SPACE
_NEXT = _SPACE + b"," + _SPACE

_space = re.compile(_SPACE)
_characters = re.compile(_CHARACTERS)
_key = re.compile(rb"(%s)%s:%s(?=[!-~])" % (_STRING, _SPACE, _SPACE))
_long_number = re.compile(rb"[-+.eE0-9]{4301}")
_utf8_decoder = codecs.getincrementaldecoder("utf-8")


def _value(levels: int) -> bytes:
    if not levels:
        return rb"(?>%s)" % _SCALAR
    inner = _value(levels - 1) + _SPACE
    items = _any_number_of(rb"%s(?:,%s(?!\])|(?=\]))" % (inner, _SPACE))
    members = _any_number_of(rb"%s%s(?:,%s(?!\})|(?=\}))" % (_KEY, inner, _SPACE))
    return rb"(?>%s|\[%s%s\]|\{%s%s\})" % (_SCALAR, _SPACE, items, _SPACE, members)


def _spellings(name: str) -> bytes:
    """Matches the name with any of its letters escaped."""
    return b"".join(rb"(?:%c|\\u(?i:%04x))" % (letter, letter) for letter in name.encode())


class _Patterns(NamedTuple):
    value: re.Pattern[bytes]
    field: re.Pattern[bytes]
    """Its groups are the name, the value and, after an object's last field, the brace."""
    items: re.Pattern[bytes]
    """This and the next match a run, of which each entry is followed by a comma."""
    other_than_objects: re.Pattern[bytes]


@cache
def _patterns(levels: int) -> _Patterns:
    value = _value(levels)
    runs = (_any_number_of(guard + value + _NEXT) for guard in (b"", rb"(?!\{)"))
    field = rb"%s(%s)%s:%s(%s)%s(?:,%s|(\}))" % (
        _SPACE,
        _STRING,
        _SPACE,
        _SPACE,
        value,
        _SPACE,
        _SPACE,
    )
    return _Patterns(*map(re.compile, (value, field, *runs)))


@cache
def _members(levels: int, other_than: tuple[str, ...] = ()) -> re.Pattern[bytes]:
    guard = rb'(?!"(?:%s)")' % b"|".join(map(_spellings, other_than)) if other_than else b""
    return re.compile(_any_number_of(guard + _KEY + _value(levels) + _NEXT))


def compile_patterns(*names: tuple[str, ...]) -> None:
    """Takes the 100 ms that the first requests would, for these arguments of `Scanner.object`."""
    _patterns(LEVELS)
    for other_than in ((), *names):
        _members(LEVELS, other_than)


class Value(Struct, frozen=True):
    kind: int
    """Its first byte, such as `OBJECT` or `STRING`."""
    start: int
    end: int
    depth: int
    """The number of arrays and objects around it."""


class Object(Struct, frozen=True):
    fields: dict[str, Value]
    """Only those that were asked for."""
    end: int
    empty: bool
    shadowed: tuple[tuple[str, int, int], ...] = ()
    """The name, start and end of each such field that a later one repeats, with its comma."""


class Scanner:
    """Its methods raise `BodyError`. Positions are offsets in `raw`."""

    __slots__ = ("_ends", "_max_depth", "_pause", "_work", "raw")

    def __init__(self, raw: Raw, max_depth: int, pause: Pause) -> None:
        self.raw = raw
        self._max_depth = max_depth
        self._pause = pause
        self._work = 0
        self._ends: dict[int, int] = {}  # of long values by their start, so none is checked twice

    async def document(self, names: tuple[str, ...], unique: tuple[str, ...]) -> Object:
        """Checks all of `raw`, which must be one object."""
        if len(self.raw) > WINDOW or not self.raw[:].isascii():
            await self._check_encoding_and_brackets()
        start = await self.after_space(3 if self.raw[:3] == codecs.BOM_UTF8 else 0)
        if (first := self._byte(start)) != OBJECT:
            if first in b'["-0123456789' or self.raw[start : start + 4] in (b"true", b"null"):
                raise BodyError("The body must be a JSON object.")
            raise _expected("an object", start)
        found = await self.object(start, 0, names, unique)
        if found.end < len(self.raw) and (end := await self.after_space(found.end)) < len(self.raw):
            raise _expected("nothing more", end)
        return found

    async def object(
        self, start: int, depth: int, names: tuple[str, ...], unique: tuple[str, ...] = ()
    ) -> Object:
        """The named fields of the object at `start`. Of a name given twice, the last counts."""
        raw, fields, at = self.raw, dict[str, Value](), start + 1
        levels = self._levels(depth + 1)
        field, closed = _patterns(levels).field, False
        spans: dict[str, tuple[str, int, int]] = {}
        shadowed: tuple[tuple[str, int, int], ...] = ()
        while not closed:
            if self._work > WINDOW:
                await self._rest()
            before = at
            if found := field.match(raw, at, at + WINDOW):
                self._work += STEP_BYTES + found.end() - at
                key, (begin, end), at, closed = found[1], found.span(2), found.end(), bool(found[3])
            else:
                first, at = at == start + 1, await self.after_space(at)
                if first and self._byte(at) == _CLOSERS[OBJECT]:
                    return Object(fields, at + 1, True)
                key, begin = await self._member(at)
                end = await self._after_value(begin, depth + 1)
                at, closed = await self._after_separator(end, OBJECT)
            # Only names in ASCII are asked for.
            if (name := _unescaped(key[1:-1].decode("latin-1"))) in names:
                if name in fields:
                    if name in unique or len(shadowed) == MAX_REPEATS:
                        raise BodyError(f"`{name}` is given twice.", name)
                    shadowed += (spans[name],)
                spans[name] = name, before, at
                fields[name] = Value(raw[begin], begin, end, depth + 1)
            elif not closed:
                at = await self._after_run(_members(levels, names), at)
        return Object(fields, at, False, shadowed)

    async def items(self, array: Value, *, objects_only: bool = False) -> AsyncIterator[Value]:
        at, depth = await self.after_space(array.start + 1), array.depth + 1
        while at < array.end - 1:
            if objects_only:
                at = await self._after_run(_patterns(self._levels(depth)).other_than_objects, at)
            end = await self._after_value(at, depth)
            if self.raw[at] == OBJECT or not objects_only:
                yield Value(self.raw[at], at, end, depth)
            at, _ = await self._after_separator(end, ARRAY)

    async def is_empty(self, array: Value) -> bool:
        at = array.start + 1
        return self.raw[at] != OBJECT and await self.after_space(at) == array.end - 1

    def text(self, string: Value) -> str:
        """The string, or as much of it as is in one window."""
        end = string.end - 1
        if end - string.start > WINDOW:
            end = self._end_of(_characters, string.start + 1)
        text = codecs.utf_8_decode(self.raw[string.start + 1 : end], "surrogatepass", False)[0]
        return _unescaped(text) if "\\" in text else text

    async def utf16(self, string: Value) -> AsyncIterator[bytes]:
        """The string in pieces. In UTF-16, a pair of escapes that a window splits joins again."""
        decoder, at = _utf8_decoder("surrogatepass"), string.start + 1
        while at < string.end - 1:
            end = self._end_of(_characters, at)
            yield _utf16(_unescaped(decoder.decode(self.raw[at:end])))
            if self._work > WINDOW:
                await self._rest()
            at = end

    async def contains(self, string: Value, text: str) -> bool:
        if (size := string.end - string.start) <= WINDOW:
            return size > len(text) and text in self.text(string)
        wanted, seen = _utf16(text), b""
        async for piece in self.utf16(string):
            if wanted in (seen := seen[-len(wanted) :] + piece):
                return True
        return False

    async def after_space(self, at: int) -> int:
        while self._byte(at) in b" \t\n\r":
            at = self._end_of(_space, at)
            if self._work > WINDOW:
                await self._rest()
        return at

    async def _check_encoding_and_brackets(self) -> None:
        raw, at, brackets = self.raw, 0, 0
        while at < len(raw):
            if at:
                await self._pause()
            piece = raw[at : at + 8 * WINDOW]
            if len(raw) > MAX_BRACKETS:
                brackets += piece.count(b"[") + piece.count(b"{")
            if brackets > MAX_BRACKETS:
                raise BodyError(f"The body holds more than {MAX_BRACKETS:,} opening brackets.")
            try:
                at += codecs.utf_8_decode(piece, "surrogatepass", at + len(piece) == len(raw))[1]
            except UnicodeDecodeError as error:
                message = f"The body is not UTF-8 text, at byte {at + error.start}."
                raise BodyError(message) from None

    async def _after_value(self, at: int, depth: int) -> int:
        """Checks the value at this position."""
        around: list[int] = []  # the starts of the arrays and objects that have been entered
        while True:
            if self._work > WINDOW:
                await self._rest()
            inside = depth + len(around)
            if end := self._ends.get(at) or self._end_of(_patterns(self._levels(inside)).value, at):
                at = end
            elif (kind := self._byte(at)) == STRING:
                at = self._remember(at, await self._after_string(at), inside)
            elif kind not in _CLOSERS:
                if _long_number.match(self.raw, at):
                    raise BodyError("The body holds a number with too many digits.")
                raise _expected("a value", at)
            elif inside >= self._max_depth:
                limit = self._max_depth
                raise BodyError(f"The body is nested deeper than the limit of {limit} levels.")
            elif self._byte(first := await self.after_space(at + 1)) == _CLOSERS[kind]:
                at = first + 1
            else:
                around.append(at)
                at = await self._next_value(first, kind, inside + 1)
                continue
            while around:
                kind, inside = self.raw[around[-1]], depth + len(around)
                at, closed = await self._after_separator(at, kind)
                if not closed:
                    at = await self._next_value(at, kind, inside)
                    break
                self._remember(around.pop(), at, inside - 1)
            else:
                return at

    async def _next_value(self, at: int, kind: int, depth: int) -> int:
        """From the start of an item or member, to the first value that no run takes in."""
        if kind == ARRAY:
            return await self._after_run(_patterns(self._levels(depth)).items, at)
        return (await self._member(await self._after_run(_members(self._levels(depth)), at)))[1]

    async def _after_run(self, run: re.Pattern[bytes], at: int) -> int:
        while (end := self._end_of(run, at)) > at:
            at = await self.after_space(end)
            if self._work > WINDOW:
                await self._rest()
        return at

    async def _member(self, at: int) -> tuple[bytes, int]:
        """Its name in quotes, unless that is very long, and the position of its value."""
        if found := _key.match(self.raw, at, at + WINDOW):
            return found[1], found.end()
        if self._byte(at) != STRING:
            raise _expected("a name in double quotes", at)
        end = await self._after_string(at)
        if self._byte(colon := await self.after_space(end)) != _COLON:
            raise _expected("a colon", colon)
        key = bytes(self.raw[at:end]) if end - at <= WINDOW else b'""'
        return key, await self.after_space(colon + 1)

    async def _after_string(self, start: int) -> int:
        at = start + 1
        while (end := self._end_of(_characters, at)) > at:
            at = end
            await self._rest()
        if self._byte(at) != STRING:
            raise _expected("a character, a valid escape or the end of the string", at)
        return at + 1

    async def _after_separator(self, at: int, kind: int) -> tuple[int, bool]:
        """The position of the next entry; or the end of the array or object, and true."""
        if self._byte(at) in b" \t\n\r":
            at = await self.after_space(at)
        if (found := self._byte(at)) == _COMMA:
            return await self.after_space(at + 1), False
        if found != _CLOSERS[kind]:
            raise _expected(f"a comma or `{_CLOSERS[kind]:c}`", at)
        return at + 1, True

    def _end_of(self, pattern: re.Pattern[bytes], at: int) -> int:
        """Where a match within one window ends, or 0. A failure may have read the whole window."""
        found = pattern.match(self.raw, at, at + WINDOW)
        end = found.end() if found else 0
        self._work += STEP_BYTES + (end - at if found else WINDOW // 2)
        return end

    def _remember(self, start: int, end: int, depth: int) -> int:
        if end - start > WINDOW and depth <= REMEMBERED_DEPTH:
            self._ends[start] = end
        return end

    def _levels(self, depth: int) -> int:
        return LEVELS if depth + LEVELS <= self._max_depth else 0

    def _byte(self, at: int) -> int:
        return self.raw[at] if at < len(self.raw) else 0

    async def _rest(self) -> None:
        self._work = 0
        await self._pause()


def _unescaped(characters: str) -> str:
    return json.loads(f'"{characters}"') if "\\" in characters else characters


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def _expected(what: str, at: int) -> BodyError:
    return BodyError(f"The body is not valid JSON: expected {what} at byte {at}.")
