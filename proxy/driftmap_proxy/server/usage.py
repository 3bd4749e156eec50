"""Finds the model's name, the token counts and the last event in a reply's bytes.

The reply is neither parsed nor delayed. A quote inside a JSON string is escaped, so text that the
bot wrote cannot match these patterns.
"""

import re
import zlib
from typing import NamedTuple

from driftmap_proxy.apis import ReplyFormat

TAIL_BYTES = 4096  # usage comes last, or nearly so
MODEL_WITHIN_BYTES = 256 * 1024  # the Responses API repeats the instructions first
MAX_INFLATED_BYTES = 4 * 1024 * 1024  # from one read; past it the counts are given up

_MODEL = re.compile(rb'"model"\s{0,9}:\s{0,9}"((?:[ !#-\[\]-~]|\\/){1,200})"')
_INPUT = re.compile(rb'"(?:prompt|input)_tokens"\s{0,9}:\s{0,9}([0-9]{1,9})\b')
_OUTPUT = re.compile(rb'"(?:completion|output)_tokens"\s{0,9}:\s{0,9}([0-9]{1,9})\b')


class TokenCounts(NamedTuple):
    """A count is None if the reply does not state it."""

    input: int | None = None
    output: int | None = None


class UsageScanner:
    __slots__ = ("_inflater", "_tail", "_unsearched", "model")

    def __init__(self, encoding: bytes = b"") -> None:
        self.model = ""
        self._tail = b""
        self._unsearched = MODEL_WITHIN_BYTES
        compressed = encoding.lower() in (b"gzip", b"x-gzip", b"deflate")
        self._inflater = zlib.decompressobj(32 + zlib.MAX_WBITS) if compressed else None

    def feed(self, chunk: bytes) -> None:
        if self._inflater:
            chunk = self._inflate(chunk)
        self._tail = self._tail[-TAIL_BYTES:] + chunk
        if self._unsearched > 0:
            self._unsearched -= len(chunk)
            if match := _MODEL.search(self._tail):
                self.model, self._unsearched = match[1].decode().replace("\\/", "/"), 0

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

    def tokens(self) -> TokenCounts:
        end = len(self._tail)
        while (end := self._tail.rfind(b'"usage"', 0, end)) >= 0:
            given, made = _INPUT.search(self._tail, end), _OUTPUT.search(self._tail, end)
            if given or made:
                return TokenCounts(int(given[1]) if given else None, int(made[1]) if made else None)
        return TokenCounts()

    def saw_last_event(self, reply_format: ReplyFormat) -> bool:
        """Whether the bytes so far end with the last event of a stream."""
        return bool(reply_format.last_event.search(self._tail))
