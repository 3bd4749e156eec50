"""Appending to the signed hash chain."""

import hashlib
import logging
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from sqlmodel import Session, SQLModel, col, select

from driftmap_auditor.evidence import checkpoints, keys, seals
from driftmap_auditor.evidence.parts import SINGLE_ROWS, Subject, table
from driftmap_auditor.evidence.series_states import series_digest
from driftmap_auditor.suites import find_suite
from driftmap_core.clock import now
from driftmap_core.settings import Settings
from driftmap_core.store import serialise
from driftmap_core.store.tables.chain import ChainEntry
from driftmap_core.store.tables.runs import Result

_TIMES = ("at", "created_at", "decided_at", "first_seen_at")

log = logging.getLogger(__name__)


def append(
    session: Session, settings: Settings, row: SQLModel, series_before: str | None = None
) -> None:
    """Record a `Result`, `PolicyVersion`, `Decision` or `AlertEvent`, in the caller's transaction.

    Whatever belongs to the row must be written first. The chain stays locked until the commit, so
    take any other exclusive lock before this call. A caller that has changed the route's series
    gives the `series_digest` that they had until then.
    """
    session.add(row)
    session.flush()
    subject = _subject(row)
    parts = subject.read_all(session)
    seal: dict[str, Any] = {"parts": {name: part.seal for name, part in parts.items()}}
    route = getattr(row, "route", None)
    if isinstance(row, Result):
        run = parts["runs"].records()[0] | parts["progress"].records()[0]
        route = run["route"]
        seal |= {"run_kind": run["kind"], "state": run["state"], **_methods(row)}
    if series_before:
        seal["series"] = {"before": series_before, "after": series_digest(session, str(route))}
    at = next((getattr(row, name) for name in _TIMES if hasattr(row, name)), None) or now()
    add_entry(session, settings, subject, route, at, seal, seals.pack_marks(parts))


def _methods(result: Result) -> dict[str, Any]:
    """By suite, the number of the method that recomputes the result's scores.

    Release 0.1.0 reads only `scoring`, and asks for an upgrade when it is above 1.
    """
    suites = filter(None, map(find_suite, result.body.get("suites", ())))
    methods = {suite.name: suite.recomputation.current for suite in suites if suite.recomputation}
    return {"methods": methods, "scoring": max(methods.values(), default=1)}


def _subject(row: SQLModel) -> Subject:
    if isinstance(row, Result):
        return Subject("results", row.run_id, row.revision)
    kind = str(row.__tablename__)
    if kind not in SINGLE_ROWS:
        raise TypeError(f"the chain does not record rows of `{kind}`")
    (key,) = table(kind).primary_key
    return Subject(kind, str(getattr(row, key.name)))


def add_entry(
    session: Session,
    settings: Settings,
    subject: Subject,
    route: str | None,
    at: datetime,
    seal: dict[str, Any],
    marks: bytes = b"",
) -> None:
    key = keys.signing_key(settings.signing_key)
    signer = keys.public_key(key)
    serialise(session, "chain")
    number, previous, last_signer = _last(session) or (0, "", signer)
    if signer != last_signer and not {signer, last_signer} <= set(settings.trusted_keys):
        # Only a warning, so that monitoring continues; `verify` rejects an untrusted key.
        log.warning(
            "%s holds the key %s, but the record was last signed by %s. Give every machine the "
            "same key file, or list both keys under `trusted_keys`.",
            *(settings.signing_key, signer, last_signer),
        )
    if checkpoints.is_due(number + 1):
        earlier = {"earlier": checkpoints.earlier_heads(session, number + 1)}
        checkpoint = _content(Subject(seals.CHECKPOINT, ""), None, at, earlier, b"")
        number, previous = _insert(session, key, checkpoint, number, previous)
    _insert(session, key, _content(subject, route, at, seal, marks), number, previous)


def _content(
    subject: Subject, route: str | None, at: datetime, seal: dict[str, Any], marks: bytes
) -> dict[str, Any]:
    return {
        "format": seals.FORMAT,
        "kind": subject.kind,
        "subject": subject.key,
        "revision": subject.revision,
        "route": route,
        "at": at,
        "seal": seal | {"marks": hashlib.sha256(marks).hexdigest()},
        "marks": marks,
    }


def _insert(
    session: Session, key: Ed25519PrivateKey, content: dict[str, Any], after: int, previous: str
) -> tuple[int, str]:
    """Returns the new entry's number and digest."""
    entry = content | {"number": after + 1, "previous": previous, "signer": keys.public_key(key)}
    link = seals.link_digest(entry, seals.content_digest(entry))
    entry |= {"digest": link, "signature": key.sign(seals.signed_message(link)).hex()}
    session.connection().execute(sa.insert(ChainEntry), entry)
    return after + 1, link


def head(session: Session) -> str | None:
    """`NUMBER:DIGEST` of the last entry, as `verify --head` takes it. None for an empty chain."""
    last = _last(session)
    return f"{last[0]}:{last[1]}" if last else None


def _last(session: Session) -> tuple[int, str, str] | None:
    query = select(ChainEntry.number, ChainEntry.digest, ChainEntry.signer)
    return session.exec(query.order_by(col(ChainEntry.number).desc()).limit(1)).first()
