"""Tells whether a file that was rewritten in place may have been read half written.

YAML that is cut off at the end of a line is still valid, so the only evidence is what the file
held before. A file that is renamed into place is never seen half written.
"""

from enum import IntEnum
from pathlib import Path

from driftmap_core.errors import ConfigError
from driftmap_core.files import read_bytes
from driftmap_core.yamlfile import MAX_MB

SETTLE_SECONDS = 10  # for which a file that has lost its ending must stay as it is
END_MARKER = b"..."  # YAML's own, for the end of a document


class Truncation(IntEnum):
    NONE = 0
    POSSIBLE = 1
    """The file has lost its ending, and has other changes too."""
    LIKELY = 2
    """The file is the start of what it was, and nothing else."""


def truncation(before: bytes, now: bytes) -> Truncation:
    old, new = _lines(before), _lines(now)
    if not old or not new or new[-1] == END_MARKER or new.count(old[-1]) >= old.count(old[-1]):
        return Truncation.NONE
    if old[-1] == END_MARKER or b"\n".join(old).startswith(b"\n".join(new)):
        return Truncation.LIKELY
    if len(new) < len(old) or any(line.startswith(new[-1]) for line in old):
        return Truncation.POSSIBLE
    return Truncation.NONE


def content_of(path: Path) -> bytes:
    """Empty for a file that cannot be read, which the code that parses it reports."""
    try:
        return read_bytes(path, MAX_MB)
    except ConfigError:
        return b""


def _lines(content: bytes) -> list[bytes]:
    """Without blank lines, which say nothing of where a file ends."""
    return [line.rstrip() for line in content.splitlines() if line.strip()]
