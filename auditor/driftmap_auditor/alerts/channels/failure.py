"""Why a message did not arrive."""

from typing import NamedTuple

TIMEOUT = 10  # seconds for one attempt


class Failure(NamedTuple):
    cause: str
    """Holds no part of the channel's address, which is often its secret."""
    refused: bool = False
    """The receiver is up and rejects this very message."""
    said: str = ""
    """The start of the receiver's answer. It may hold a secret, so it is never stored."""
