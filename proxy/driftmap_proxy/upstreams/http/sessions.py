"""Gives each conversation its own session with a bot that remembers what was said.

A client sends the whole conversation each time and no id. So the session is kept under a hash of
the conversation so far, the bot's replies included, and is handed out once. Only a client that
holds exactly those turns can continue it. No text is kept.
"""

import hashlib
import json
import uuid
from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from driftmap_proxy.upstreams.http.conversation import Turn, tool_calls

MAX_CONVERSATIONS = 100_000  # about 30 MB; the one that has waited longest is forgotten
MAX_ALIKE = 100  # sessions whose turns are the same so far


class Session(NamedTuple):
    id: str
    turns_held: int = 0
    """How many of the conversation's turns the bot already has."""


class SessionStore(Protocol):
    async def take(self, key: bytes) -> str | None:
        """Removes and returns an id that is kept under this key."""

    def keep(self, key: bytes, session_id: str) -> None: ...


class Sessions:
    """One for the process, so that a reload of the config ends no conversation."""

    def __init__(self) -> None:
        self._waiting: OrderedDict[bytes, list[str]] = OrderedDict()

    async def take(self, key: bytes) -> str | None:
        if not (alike := self._waiting.get(key)):
            return None
        if len(alike) == 1:
            del self._waiting[key]
        return alike.pop()

    def keep(self, key: bytes, session_id: str) -> None:
        self._waiting[key] = [*self._waiting.pop(key, ()), session_id][-MAX_ALIKE:]
        if len(self._waiting) > MAX_CONVERSATIONS:
            self._waiting.popitem(last=False)


def answered_turns(turns: Sequence[Turn]) -> int:
    """The number of turns up to and including the bot's last."""
    return max((at + 1 for at, turn in enumerate(turns) if turn["role"] == "assistant"), default=0)


def new_session_id() -> str:
    return str(uuid.uuid4())


def named_session_id(owner: Sequence[str], name: str) -> str:
    """The same in every replica. Another key's clients cannot choose it."""
    return str(uuid.UUID(bytes=_hash([owner, name])[:16], version=4))


def session_key(owner: Sequence[str], turns: Sequence[Turn]) -> bytes:
    """`turns` ends with a reply of the bot's."""
    said = [(turn["role"], turn["content"].strip(), len(tool_calls(turn))) for turn in turns]
    return _hash([owner, said])


def _hash(value: object) -> bytes:
    return hashlib.sha256(json.dumps(value).encode()).digest()
