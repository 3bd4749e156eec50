"""Digests of rows, in format 1.

Users' stores and bundles depend on every byte that this module hashes. To hash otherwise,
add a format beside this one.
"""

import hashlib
import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

FORMAT = 1
EXPIRY = "expiry"  # the kind of entry that says a revision's replies have expired
CHECKPOINT = "checkpoint"  # the kind of entry that names earlier heads, and covers no row
REPLY_TEXTS = ("reply", "refusal", "tool_calls")
MARK_BYTES = 3  # of a row's hash, used to locate a change; the full digest detects it
QUESTION_PREFIX = 10  # characters of a question's id that stand for it in the marks


def _json_default(value: object) -> str:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat(timespec="microseconds")
    raise TypeError(f"a {type(value).__name__} is not a value that the record holds")


canonical = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), default=_json_default, check_circular=False
).encode


def digest(value: Any) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()


class Part:
    """Some rows of one table, in any order. The first `keys` columns tell them apart.

    With `keys_only`, the other values are hashed and not kept, so `rows` holds only those columns.
    """

    def __init__(
        self,
        columns: Sequence[str],
        keys: int,
        rows: Iterable[Sequence[Any]] = (),
        *,
        keys_only: bool = False,
    ) -> None:
        self.columns, self.keys = list(columns), keys
        self.rows: list[Sequence[Any]] = []
        self._kept = slice(keys if keys_only else None)
        self._digests: list[bytes] = []
        for row in rows:
            self.add(row)

    def add(self, row: Sequence[Any]) -> None:
        self._digests.append(hashlib.sha256(canonical(row).encode()).digest())
        self.rows.append(row[self._kept])

    @property
    def seal(self) -> dict[str, Any]:
        """It lists its columns, so that one added by a later migration changes nothing."""
        whole = hashlib.sha256(b"".join(sorted(self._digests))).hexdigest()
        return {"columns": self.columns, "keys": self.keys, "digest": whole}

    @property
    def marks(self) -> dict[str, str]:
        if self.columns[: self.keys] == ["question_id", "repeat"]:
            names = [f"{row[0][:QUESTION_PREFIX]}/{row[1]}" for row in self.rows]
        else:
            names = ["/".join(map(str, row[: self.keys])) for row in self.rows]
        return {name: d[:MARK_BYTES].hex() for name, d in zip(names, self._digests, strict=True)}

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


def pack_marks(parts: Mapping[str, Part]) -> bytes:
    return zlib.compress(canonical({name: part.marks for name, part in parts.items()}).encode(), 1)


def unpack_marks(packed: bytes) -> dict[str, dict[str, str]]:
    marks: dict[str, dict[str, str]] = json.loads(zlib.decompress(packed))
    return marks


def content_digest(entry: Mapping[str, Any]) -> str:
    names = ("format", "kind", "subject", "revision", "route", "at", "seal")
    return digest([entry[name] for name in names])


def link_digest(entry: Mapping[str, Any], content: str) -> str:
    """In two steps, so that a bundle can show another route's entry without its content."""
    return digest([entry["number"], entry["previous"], entry["signer"], content])


def signed_message(link: str) -> bytes:
    return f"driftmap chain {link}".encode()
