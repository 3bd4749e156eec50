"""Finds the model's name, the token counts and the last event in a reply's bytes.

The reply is never delayed. A quote inside a JSON string is escaped, so text that the bot wrote
cannot match these patterns.
"""

import json
import re
import zlib
from typing import Any, NamedTuple

from driftmap_proxy.apis.marks import ReplyMarks, has_hint

TAIL_BYTES = 4096  # usage comes last, or nearly so
TRIM_BYTES = 1024  # dropped from the tail at a time
MARKED_TRIM_BYTES = 8192  # likewise while marks are kept, since each trim then costs a search
MODEL_WITHIN_BYTES = 256 * 1024  # the Responses API repeats the instructions first
MAX_INFLATED_BYTES = 4 * 1024 * 1024  # from one read; past it the counts are given up

_MODEL = re.compile(rb'"model"\s{0,9}:\s{0,9}"((?:[ !#-\[\]-~]|\\/){1,200})"')
_INPUT = re.compile(rb'"(?:prompt|input)_tokens"\s{0,9}:\s{0,9}([0-9]{1,9})\b')
_OUTPUT = re.compile(rb'"(?:completion|output)_tokens"\s{0,9}:\s{0,9}([0-9]{1,9})\b')
_CACHED = re.compile(rb'"cache_(read|creation)_input_tokens"\s{0,9}:\s{0,9}([0-9]{1,9})\b')


class Usage(NamedTuple):
    """A count is None if the reply does not state it."""

    model: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None


class UsageScanner:
    """For OpenAI's APIs, where all that the bot wrote is in strings."""

    __slots__ = ("_inflater", "_marks", "_model", "_tail", "_trim_at", "_unsearched")

    def __init__(self, encoding: bytes = b"") -> None:
        self._model = ""
        self._tail = bytearray()
        self._marks: ReplyMarks | None = None
        self._trim_at = TAIL_BYTES + TRIM_BYTES
        self._unsearched = MODEL_WITHIN_BYTES
        compressed = encoding.lower() in (b"gzip", b"x-gzip", b"deflate")
        self._inflater = zlib.decompressobj(32 + zlib.MAX_WBITS) if compressed else None

    @property
    def recent(self) -> bytes:
        """The last chunk, and some bytes before it."""
        return bytes(self._tail)

    def keep_marks(self, *, streamed: bool) -> None:
        """Call it before feeding more than one chunk, if `marks` will be called."""
        self._marks, self._trim_at = ReplyMarks(streamed), TAIL_BYTES + MARKED_TRIM_BYTES

    def marks(self, status: int, streamed: bool) -> ReplyMarks | None:
        """None where the reply has none. Call it at the end, before `usage`."""
        if self._marks or status >= 400 or has_hint(self._tail):
            return (self._marks or ReplyMarks(streamed)).finish(status, self._tail)
        return None

    def feed(self, chunk: bytes) -> None:
        if self._inflater:
            chunk = self._inflate(chunk)
        tail = self._tail
        if len(tail) > self._trim_at:
            if self._marks:
                self._marks.feed(tail[:-TAIL_BYTES])
            del tail[:-TAIL_BYTES]
        tail += chunk
        if self._unsearched > 0:
            self._unsearched -= len(chunk)
            self._search_start(chunk)

    def _search_start(self, chunk: bytes) -> None:
        if model := _find_model(self._tail):
            self._model, self._unsearched = model, 0

    def _inflate(self, chunk: bytes) -> bytes:
        assert self._inflater
        try:
            plain = self._inflater.decompress(chunk, MAX_INFLATED_BYTES)
            if not self._inflater.unconsumed_tail:
                return plain
        except zlib.error:
            pass  # the client may still be able to decode it
        self._inflater, self._unsearched = None, 0
        return b""

    def usage(self) -> Usage:
        end = len(self._tail)
        while (end := self._tail.rfind(b'"usage"', 0, end)) >= 0:
            given, made = _count(_INPUT, self._tail, end), _count(_OUTPUT, self._tail, end)
            if given is not None or made is not None:
                return Usage(self._model, given, made)
        return Usage(self._model)

    def saw(self, last_event: re.Pattern[bytes]) -> bool:
        """Whether the bytes so far end with the last event of a stream."""
        return bool(last_event.search(self._tail))


class MessagesUsageScanner(UsageScanner):
    """For the Messages API, whose streams give the input tokens first, and whose tool calls hold
    objects, in which a bot can write a `model` of its own."""

    __slots__ = ("_start",)

    def __init__(self, encoding: bytes = b"") -> None:
        super().__init__(encoding)
        self._start = b""  # a plain reply, or a stream up to the end of its first message

    def _search_start(self, chunk: bytes) -> None:
        self._start += chunk
        if self._start.lstrip()[:1] == b"{":
            return
        begun = self._start.find(b'"message"')
        if begun >= 0 and (end := self._start.find(b"\n", begun)) >= 0:
            self._start, self._unsearched = self._start[:end], 0

    def usage(self) -> Usage:
        head, tool_call, _ = self._start.partition(b'"input"')
        model = _find_model(head)
        if tool_call and (fields := _parsed(self._start)):
            stated = {name: fields.get(name) for name in ("model", "usage")}
            head = self._tail[:] = json.dumps(stated).encode()
            model = _find_model(head)
        # A stream's last usage may lack the input tokens, or its first may give them as 0.
        last = self._tail[max(self._tail.rfind(b'"usage"'), 0) :]
        given = _input_with_cached(last) or _input_with_cached(head)
        return Usage(model, given, _count(_OUTPUT, last, 0))


def _find_model(data: bytes | bytearray) -> str:
    match = _MODEL.search(data)
    return match[1].decode().replace("\\/", "/") if match else ""


def _count(pattern: re.Pattern[bytes], data: bytes | bytearray, start: int) -> int | None:
    match = pattern.search(data, start)
    return int(match[1]) if match else None


def _input_with_cached(data: bytes | bytearray) -> int | None:
    """Anthropic's `input_tokens` leaves out those read from its cache or written to it."""
    given = _count(_INPUT, data, 0)
    cached = dict(reversed(_CACHED.findall(data)))
    return None if given is None else given + sum(map(int, cached.values()))


def _parsed(reply: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(reply)
    except (ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}
