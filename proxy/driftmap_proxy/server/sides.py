"""Puts each user on one side of a rollout, by a keyed hash that is never kept."""

from collections.abc import Mapping
from hashlib import blake2b

from driftmap_core.settings.rollout import Rollout, Side
from driftmap_policies.policy import CountryChoice, Policy

HASH_BYTES = 8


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
        key = blake2b(f"{route}\0{rollout.key or ''}".encode(errors="surrogatepass")).digest()
        self._hash = blake2b(key=key, digest_size=HASH_BYTES)
        below = round(rollout.percent / 100 * 256**HASH_BYTES)
        # Digests sort as their numbers do, and all of them before a longer run of 255s.
        self._below = below.to_bytes(HASH_BYTES) if below < 256**HASH_BYTES else b"\xff" * 9
        self._route, self._halted = route, halted
        self.version = candidate.version
        self.locator = _locator(current, candidate)
        """The policy by which both sides' countries are counted, if the two find them apart."""

    def side(self, user: bytes) -> Side | None:
        """None while the rollout is halted, or until the database has said that it is not."""
        halted = self._halted.versions.get(self._route)
        if halted is None or self.version in halted:
            return None
        hashed = self._hash.copy()
        hashed.update(user)
        return "rollout" if hashed.digest() < self._below else "current"


def _locator(current: Policy | None, candidate: Policy) -> Policy | None:
    usual = current.country if current else CountryChoice()
    if candidate.country.model_dump() == usual.model_dump():
        return None
    return max(filter(None, (candidate, current)), key=lambda policy: len(policy.country.sources))
