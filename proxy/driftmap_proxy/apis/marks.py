"""Finds which tools a reply calls, and whether a content filter stopped it.

Only a reply or an event whose bytes hint at either is parsed, after the client has been sent it.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, Self

from driftmap_core.providers.outcomes import Outcome, classify

END_BYTES = 2048  # the events that reach into so many last bytes may say why a stream stopped
MAX_BYTES = 1024 * 1024  # a longer reply or event is not searched
MAX_TOOLS = 20  # of one reply
OTHER_TOOL = "(other)"

Bytes = bytes | bytearray

_CALL_TYPES = (
    "function_call",
    "custom_tool_call",
    "mcp_call",
    "tool_use",
    "server_tool_use",
    "mcp_tool_use",
)
_CALL = re.compile(b'"(?:tool_calls|%s)"' % "|".join(_CALL_TYPES).encode())
_UNUSUAL_END = re.compile(rb'reason"\s{0,9}:\s{0,9}"(?!stop"|end_turn"|length"|tool_calls")')
_TOOL_NAME = re.compile(r"[\w.:-]{1,64}", re.ASCII)  # anything else may be a user's words


class ReplyMarks:
    """Gets the bytes that the usage scanner drops from its tail, and at the end that tail."""

    __slots__ = ("_earlier", "_streamed", "filtered", "tools")

    def __init__(self, streamed: bool) -> None:
        self.filtered = False
        self.tools: tuple[str, ...] = ()
        self._streamed = streamed
        self._earlier = b""  # of a stream, only the line that is not yet whole

    def feed(self, dropped: bytearray) -> None:
        """A stream says why it stopped near its end, so here only tool calls are looked for."""
        data = self._earlier + dropped
        if self._streamed and (whole := data.rfind(b"\n") + 1):
            if data.find(b'"name"', 0, whole) >= 0:
                self._scan(data[:whole])
            data = data[whole:]
        self._earlier = data if len(data) <= MAX_BYTES else b""

    def finish(self, status: int, tail: bytearray) -> Self | None:
        """None if the reply calls no tool and was not filtered."""
        data = self._earlier + tail if self._earlier else tail
        ending = data.rfind(b"\n", 0, -END_BYTES) + 1 if self._streamed else 0
        if status >= 400 and not self._streamed:
            self._read(data, status)
        elif has_hint(data, ending):
            self._scan(data)
        return self if self.filtered or self.tools else None

    def _scan(self, data: Bytes) -> None:
        for part in filter(has_hint, data.splitlines()) if self._streamed else [data]:
            self._read(part.removeprefix(b"data:"))

    def _read(self, data: Bytes, status: int = 200) -> None:
        if len(data) > MAX_BYTES:
            return
        try:
            payload = json.loads(data)
            self.filtered |= classify(status, {}, payload).outcome is Outcome.REFUSAL
        except (ValueError, RecursionError):
            return
        for name in (call.get("name") for call in _calls(payload)):
            if isinstance(name, str) and name and len(self.tools) < MAX_TOOLS:
                shown = name if _TOOL_NAME.fullmatch(name) else OTHER_TOOL
                self.tools += () if shown in self.tools else (shown,)


def has_hint(data: Bytes, reason_from: int = 0) -> bool:
    if _UNUSUAL_END.search(data, reason_from):
        return True
    return data.find(b'"name"') >= 0 and bool(_CALL.search(data))


def _calls(payload: Any) -> Iterator[dict[str, Any]]:
    """The objects that hold a called tool's name, in a reply or an event of any API."""
    for message in _below([*_below([payload], "choices")], "message", "delta"):
        yield from _below([message], "function_call")
        yield from _below([*_below([message], "tool_calls")], "function", "custom")
    holders = [payload, *_below([payload], "response")]
    items = _below(holders, "output", "item", "content", "content_block")
    yield from (item for item in items if item.get("type") in _CALL_TYPES)


def _below(holders: list[Any], *keys: str) -> Iterator[dict[str, Any]]:
    """The objects under these keys, each of which holds one or a list."""
    for holder in (holder for holder in holders if isinstance(holder, dict)):
        for value in map(holder.get, keys):
            each = value if isinstance(value, list) else [value]
            yield from (item for item in each if isinstance(item, dict))
