"""The current time, and identifiers that sort by creation time."""

import secrets
import uuid
from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC)


def new_id(at: datetime | None = None) -> str:
    """A version 7 UUID (RFC 9562)."""
    milliseconds = int((at or now()).timestamp() * 1000)
    random = secrets.randbits(12) << 64 | secrets.randbits(62)
    return str(uuid.UUID(int=milliseconds << 80 | 0x7 << 76 | 0b10 << 62 | random))
