"""Puts each user on one side of a rollout, by a keyed hash that is never kept."""

from collections.abc import Mapping
from hashlib import blake2b
from typing import Any

from driftmap_core.settings.rollout import Rollout, Side
from driftmap_policies.policy import CountryChoice, Policy

HASH_BYTES = 8
HASHED_CHARACTERS = 8192  # from each end of a longer text


class Halted:
    """By route, the versions of its halted candidates. It outlives each routing table."""

    def __init__(self) -> None:
        self.versions: Mapping[str, frozenset[str]] = {}


class Split:
    """A route's rollout. It depends on the config alone, so every replica splits alike."""

    __slots__ = ("_below", "_halted", "_hash", "_route", "locator", "version")

    def __init__(
        self,
        route: str,
        rollout: Rollout,
        current: Policy | None,
        candidate: Policy,
        halted: Halted,
    ) -> None:
        key = blake2b(_encoded(f"{route}\0{rollout.key or ''}")).digest()
        self._hash = blake2b(key=key, digest_size=HASH_BYTES)
        self._below = round(rollout.percent / 100 * 256**HASH_BYTES)
        self._route, self._halted = route, halted
        self.version = candidate.version
        self.locator = _locator(current, candidate)
        """The policy by which both sides' countries are counted, if the two find them apart."""

    def side(self, user: bytes | None, fields: Mapping[str, Any]) -> Side | None:
        """None while the rollout is halted, or until the database has said that it is not."""
        halted = self._halted.versions.get(self._route)
        if halted is None or self.version in halted:
            return None
        hashed = self._hash.copy()
        hashed.update(user or _encoded(_named_user(fields) or _opening(fields)))
        return "rollout" if int.from_bytes(hashed.digest()) < self._below else "current"


def _locator(current: Policy | None, candidate: Policy) -> Policy | None:
    usual = current.country if current else CountryChoice()
    if candidate.country.model_dump() == usual.model_dump():
        return None
    return max(filter(None, (candidate, current)), key=lambda policy: len(policy.country.sources))


def _encoded(text: str) -> bytes:
    if len(text) > 2 * HASHED_CHARACTERS:
        text = text[:HASHED_CHARACTERS] + text[-HASHED_CHARACTERS:]
    return text.encode(errors="surrogatepass")


def _named_user(fields: Mapping[str, Any]) -> str | None:
    """OpenAI's `user` or its successor, or Anthropic's `metadata.user_id`."""
    user = fields.get("user") or fields.get("safety_identifier")
    if not user and isinstance(metadata := fields.get("metadata"), dict):
        user = metadata.get("user_id")
    return str(user) if isinstance(user, str | int) else None


def _opening(fields: Mapping[str, Any]) -> str:
    """The first user message. A conversation that the upstream stores has its id instead."""
    turns = fields.get("messages")
    if turns is None:
        stored = fields.get("conversation")
        turns = (stored.get("id") if isinstance(stored, dict) else stored) or fields.get("input")
    if isinstance(turns, str):
        return turns
    for turn in turns if isinstance(turns, list) else ():
        if isinstance(turn, dict) and turn.get("role") == "user":
            return _text(turn.get("content"))
    return ""


def _text(content: Any) -> str:
    """The same whether a client sends a string or parts, and wherever it puts `cache_control`."""
    if isinstance(content, str):
        return content
    parts = content if isinstance(content, list) else ()
    texts = (part.get("text") for part in parts if isinstance(part, dict))
    return "".join(text for text in texts if isinstance(text, str))
