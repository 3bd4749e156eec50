"""Shows one call to a bot with an API of its own, as the proxy reported it."""

from collections.abc import Iterator, Mapping
from typing import Any

MAX_LINES = 20
MAX_LINE_CHARS = 1500


def exchange_lines(exchange: Mapping[str, Any]) -> Iterator[str]:
    yield f"Sent: POST {exchange['url']}"
    yield from (f"  {name}: {value}" for name, value in exchange["headers"].items())
    yield from _body_lines(exchange["sent"])
    yield f"Received: {exchange['status']} {exchange['content_type']}"
    yield from _body_lines(exchange["received"])


def _body_lines(body: str) -> Iterator[str]:
    lines = [line for line in body.splitlines() if line.strip()]
    for line in lines[:MAX_LINES]:
        yield f"  {line[:MAX_LINE_CHARS]}{'…' * (len(line) > MAX_LINE_CHARS)}"
    if len(lines) > MAX_LINES:
        yield f"  … and {len(lines) - MAX_LINES} more lines; `--json` has them"
