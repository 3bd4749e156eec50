"""Checks a body of usual size with native code, and locates its top-level fields.

It takes a tenth of the scanner's time, but cannot pause, so it is bounded by size and density. It
refuses nothing: a body that is large, odd or wrong is left to the scanner, which names the cause.
"""

import re

import msgspec
from pydantic_core import from_json

from driftmap_policies.scanner import STRING, WINDOW, Object, Raw, Value

MAX_BYTES = 512 * 1024  # half a millisecond for prose, and a few for the densest JSON
MAX_MARKS = 8192  # of each of `[`, `{` and `:`, which stand for what is slow to decode
MAX_FIELDS = 64
CHECKED_DEPTH = 200  # `from_json` refuses one level more than this, inside an array
STRING_CONTENT = rb'[^"\\]*+(?>(?:\\.[^"\\]*+)*)'
"""The pattern of what a string has between its quotation marks, in checked JSON."""

_undecoded_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_TEXT = b'"%s"' % STRING_CONTENT
_before_value = re.compile(rb"\s*+[{,]\s*+%s\s*+:\s*+" % _TEXT).match
_last_brace = re.compile(rb"(\s*+\})\s*+").fullmatch
_usual_message = re.compile(rb'\{"role": ?(%s), ?"content": ?(%s)\}' % (_TEXT, _TEXT)).match


def outline(raw: Raw, max_depth: int, names: tuple[str, ...]) -> Object | None:
    """What `Scanner.document` gives, or None."""
    if len(raw) > MAX_BYTES or max_depth < CHECKED_DEPTH or not isinstance(raw, bytes | bytearray):
        return None
    if len(raw) > MAX_MARKS and _is_dense(raw):
        return None
    try:
        values = _undecoded_fields(raw)
        # msgspec passes over values without checking their encoding, depth or number of digits.
        from_json(b"[%s]" % raw, cache_strings=False)
    except (ValueError, RecursionError):
        return None
    if len(values) > MAX_FIELDS:
        return None
    fields, end = {}, 0
    for name, value in values.items():
        # If a name is repeated, one of these steps or the last finds other bytes than it expects.
        before = _before_value(raw, end)
        if not before or not raw.startswith(value, start := before.end()):
            return None
        end = start + len(value)
        if name in names:
            fields[name] = Value(raw[start], start, end, 1)
    closing = _last_brace(raw, end)
    return Object(fields, closing.end(1), False) if closing else None


def usual_message(raw: Raw, start: int, depth: int) -> Object | None:
    """In a checked body, a short message that has a role and a text, and nothing else."""
    if not (found := _usual_message(raw, start, start + WINDOW)):
        return None
    role, content = (
        Value(STRING, *found.span(1), depth + 1),
        Value(STRING, *found.span(2), depth + 1),
    )
    return Object({"role": role, "content": content}, found.end(), False)


def _is_dense(raw: bytes | bytearray) -> bool:
    """`replace` finds a rare byte several times faster than `count` does."""
    counts = (len(raw) - len(raw.replace(mark, b"", MAX_MARKS)) for mark in (b"[", b"{", b":"))
    return MAX_MARKS in counts
