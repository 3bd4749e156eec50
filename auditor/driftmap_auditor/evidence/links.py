"""Checking that a chain's entries follow one another and are signed, in a store or a bundle."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from driftmap_auditor.evidence import keys, seals
from driftmap_core.errors import ConfigError

Entry = Mapping[str, Any]
"""The columns of a `ChainEntry`. One that a bundle withholds has `content` for its content."""

_NAMES = {"policy_versions": "policy version", "decisions": "decision"}


@dataclass
class VerificationResult:
    """The outcome of `verify`, which passes if there are no faults."""

    faults: list[str] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    """What was checked, in sentences."""
    cautions: list[str] = field(default_factory=list)
    """What could not be checked."""


def describe(kind: str, subject: str, revision: int | None = None) -> str:
    if revision is not None:
        return f"run {subject}" + f" (revision {revision})" * (revision != 1)
    return f"{_NAMES.get(kind, kind.replace('_', ' ').removesuffix('s'))} {subject}"


def parse_head(text: str) -> tuple[int, str]:
    if not (match := re.fullmatch(r"(\d{1,18}):([0-9a-f]{64})", text.strip().lower())):
        raise ConfigError("--head should be NUMBER:DIGEST, whole, as a report or webhook gives it")
    return int(match[1]), match[2]


class ChainVerifier:
    """Checks order and signatures, entry by entry. With no `trusted` keys, accepts any signer.

    With `may_skip`, a checkpoint may follow any earlier entry that it names.
    """

    def __init__(
        self,
        faults: list[str],
        trusted: Collection[str],
        heads: Sequence[str] = (),
        *,
        may_skip: bool = False,
    ) -> None:
        self.number, self.digest = 0, ""
        self.signers: dict[str, tuple[int, int]] = {}  # each key's first and last entry
        self._faults = faults
        self._trusted = trusted
        self._heads = [parse_head(head) for head in heads]
        self._may_skip = may_skip
        self.skipped: list[range] = []

    @property
    def head(self) -> str | None:
        return f"{self.number}:{self.digest}" if self.number else None

    def check_entry(self, entry: Entry) -> bool:
        """Whether the entry is as it was signed, so that its content can be relied on."""
        number = entry["number"]
        if number > self.number + 1 and self._may_skip and self.head in named_heads(entry):
            self.skipped.append(range(self.number + 1, number))
        elif number > self.number + 1:
            self._faults.append(f"{_entries(self.number + 1, number - 1)}: removed")
        elif number != self.number + 1 or entry["previous"] != self.digest:
            self._faults.append(f"chain entry {number}: does not follow entry {self.number}")
        self.number, self.digest = number, entry["digest"]
        if any(number == at and self.digest != digest for at, digest in self._heads):
            self._faults.append(f"chain entry {number}: is not the head given: it was rewritten")
        return self.check_signature(entry)

    def check_signature(self, entry: Entry) -> bool:
        """As `check_entry`, for an entry that is out of order: its links are not checked."""
        number = entry["number"]
        if not is_intact(entry):
            self._faults.append(f"chain entry {number}: changed since it was signed")
            return False
        first, last = self.signers.get(entry["signer"], (number, number))
        self.signers[entry["signer"]] = min(first, number), max(last, number)
        if entry.get("format", seals.FORMAT) != seals.FORMAT:
            raise ConfigError(f"chain entry {number} is from a newer driftmap: upgrade to check it")
        return True

    def finish(self) -> None:
        for signer, (first, last) in self.signers.items():
            if self._trusted and signer not in self._trusted:
                self._faults.append(
                    f"{_entries(first, last)}: signed by the unknown key {signer}. If that is a "
                    "replaced key of yours or another machine's, list it under `trusted_keys`"
                )
        if (last_head := max((at for at, _ in self._heads), default=0)) > self.number:
            self._faults.append(
                f"{_entries(self.number + 1, last_head)}: cut off. The head given is entry "
                f"{last_head}, but the chain ends at {self.number}"
            )

    @property
    def skipped_heads(self) -> list[int]:
        """The numbers of the heads given that could not be checked."""
        return [at for at, _ in self._heads if any(at in span for span in self.skipped)]


def named_heads(entry: Entry) -> list[str]:
    """Those of a checkpoint that is as it was signed."""
    is_checkpoint = entry.get("kind") == seals.CHECKPOINT and is_intact(entry)
    return list(entry["seal"]["earlier"]) if is_checkpoint else []


def is_intact(entry: Entry) -> bool:
    try:
        content = seals.content_digest(entry) if "kind" in entry else entry["content"]
        link = seals.link_digest(entry, content)
    except TypeError:
        return False
    message = seals.signed_message(link)
    return link == entry["digest"] and keys.is_signed(message, entry["signature"], entry["signer"])


def _entries(first: int, last: int) -> str:
    return f"chain entry {first}" if first == last else f"chain entries {first} to {last}"
