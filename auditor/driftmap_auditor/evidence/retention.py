"""Deletes old reply text and records the deletion in the chain."""

import logging
from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, select

from driftmap_auditor.evidence import chain
from driftmap_auditor.evidence.links import is_intact
from driftmap_auditor.evidence.parts import UNREADABLE, Subject
from driftmap_auditor.evidence.seals import EXPIRY, REPLY_TEXTS
from driftmap_auditor.model.runs import UNFINISHED
from driftmap_core.clock import now
from driftmap_core.settings import Settings
from driftmap_core.store import Store
from driftmap_core.store.tables.chain import ChainEntry
from driftmap_core.store.tables.runs import ProbeRow, Run

MAX_DAYS = 100 * 365  # keeps the cut-off within the range of `datetime`

log = logging.getLogger(__name__)


def expire_replies(store: Store, settings: Settings, at: datetime | None = None) -> int:
    """Deletes the text of replies older than `retention.replies_days`. Returns how many.

    Each run has a transaction of its own, so other writers never wait long, and any number of
    workers may call this at once.
    """
    if (days := settings.retention.replies_days) is None:
        return 0
    at = at or now()
    before = at - timedelta(days=min(days, MAX_DAYS))
    due = select(ChainEntry).where(ChainEntry.at < before, ChainEntry.kind == "results")
    due = due.where(~_has_entry(EXPIRY, ChainEntry.subject, ChainEntry.revision))
    with store.session() as session:
        listing = due.with_only_columns(col(ChainEntry.number), col(ChainEntry.route))
        sealed = session.connection().execute(listing.order_by("number")).all()
        unfinished = select(Run.id, Run.route).where(col(Run.state).in_(UNFINISHED))
        unsealed = session.exec(unfinished.where(Run.started_at < before)).all()
    count = 0
    for number, route in sealed:
        with store.transaction(exclusive=f"route {route}") as session:
            if entry := session.exec(due.where(ChainEntry.number == number)).first():
                count += _expire(session, settings, entry, at)
    for run, route in unsealed:
        with store.transaction(exclusive=f"route {route}") as session:
            pending = ~_has_entry("results", ProbeRow.run_id, ProbeRow.revision)
            count += _delete_reply_text(session, run, pending & (col(ProbeRow.asked_at) < before))
    return count


def _has_entry(kind: str, run: object, revision: object) -> sa.Exists:
    other = aliased(ChainEntry)
    return sa.exists().where(
        col(other.kind) == kind, col(other.subject) == run, col(other.revision) == revision
    )


def _expire(session: Session, settings: Settings, entry: ChainEntry, at: datetime) -> int:
    if not _replies_are_intact(session, entry):
        # An expiry entry would sign over the change, and hide it.
        log.warning("Run %s keeps its replies: `driftmap verify` finds them changed", entry.subject)
        return 0
    count = _delete_reply_text(session, entry.subject, col(ProbeRow.revision) == entry.revision)
    seal = {"replies_days": settings.retention.replies_days}
    subject = Subject(EXPIRY, entry.subject, entry.revision)
    chain.add_entry(session, settings, subject, entry.route, at, seal)
    return count


def _replies_are_intact(session: Session, entry: ChainEntry) -> bool:
    if not is_intact(entry.model_dump()):
        return False
    seal = entry.seal["parts"]["replies"]
    subject = Subject(entry.kind, entry.subject, entry.revision)
    try:
        return bool(subject.read(session, "replies", seal["columns"], seal["keys"]).seal == seal)
    except UNREADABLE:
        return False


def _delete_reply_text(session: Session, run: str, which: sa.ColumnElement[bool]) -> int:
    kept = col(ProbeRow.reply).is_not(None)
    update = sa.update(ProbeRow).where(col(ProbeRow.run_id) == run, kept, which)
    return session.connection().execute(update.values(dict.fromkeys(REPLY_TEXTS))).rowcount
