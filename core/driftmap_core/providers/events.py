"""Parses a streamed body, as server-sent events or as one JSON value a line."""

from typing import Any, NamedTuple

from driftmap_core.json_text import loads

DONE = "[DONE]"
_LINE_TYPES = ("ndjson", "jsonl", "json-lines", "jsonlines")


class Event(NamedTuple):
    name: str
    """Empty for an event that has no `event:` line."""
    data: str


class EventParser:
    """Takes a body in pieces that may be cut anywhere. Lines end in LF or CRLF."""

    def __init__(self, *, json_lines: bool = False) -> None:
        self._json_lines = json_lines
        self._unfinished = bytearray()
        self._name = ""
        self._data: list[str] = []

    def feed(self, chunk: bytes) -> list[Event]:
        """The events that this piece completes. An empty piece is the end of the body."""
        whole, newline, rest = (chunk or b"\n\n").rpartition(b"\n")
        if not newline:
            self._unfinished += chunk
            return []
        text = (self._unfinished + whole).decode("utf-8-sig", "replace")
        self._unfinished = bytearray(rest)
        lines = [line.removesuffix("\r") for line in text.split("\n")]
        if self._json_lines:
            return [Event("", line) for line in lines if line.strip()]
        return [event for line in lines if (event := self._read_line(line))]

    def _read_line(self, line: str) -> Event | None:
        if not line:
            event = Event(self._name, "\n".join(self._data)) if self._data else None
            self._name, self._data = "", []
            return event
        field, _, value = line.partition(":")
        if field == "data":
            self._data.append(value.removeprefix(" "))
        elif field == "event":
            self._name = value.strip()
        return None


def parser_for(content_type: str) -> EventParser | None:
    """None for a body that is not a stream."""
    content_type = content_type.lower()
    if "text/event-stream" in content_type:
        return EventParser()
    return EventParser(json_lines=True) if any(t in content_type for t in _LINE_TYPES) else None


def parse_json(data: str | bytes) -> Any:
    """None for anything that is not JSON."""
    try:
        return loads(data)
    except (ValueError, RecursionError):
        return None
