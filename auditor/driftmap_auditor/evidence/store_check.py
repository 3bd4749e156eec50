"""Checking a store against its chain, one entry at a time."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col, select

from driftmap_auditor.evidence import checkpoints, keys, seals
from driftmap_auditor.evidence.alert_states import alert_faults
from driftmap_auditor.evidence.links import (
    ChainVerifier,
    Entry,
    VerificationResult,
    describe,
    named_heads,
)
from driftmap_auditor.evidence.parts import SINGLE_ROWS, UNREADABLE, Subject, result_tables, table
from driftmap_auditor.evidence.scope import FREQUENT, Scope
from driftmap_auditor.evidence.seals import CHECKPOINT, EXPIRY, Part
from driftmap_auditor.evidence.series_states import SeriesVerifier
from driftmap_auditor.model.runs import UNFINISHED, RunState
from driftmap_core.settings import Settings
from driftmap_core.store import Store
from driftmap_core.store.tables.chain import ChainEntry
from driftmap_core.store.tables.runs import Question, Run

MAX_LISTED = 20  # rows of one part of one entry
_SINGLE_ROW_NAMES = {
    "runs": "the run's row",
    "progress": "the run's outcome",
    "results": "the result",
}
_ROW_NAMES = {
    "replies": "the reply to probe",
    "probes": "probe",
    "scores": "score",
    "texts": "text",
}


def verify_store(
    store: Store, settings: Settings, public_keys: Collection[str] = (), heads: Sequence[str] = ()
) -> VerificationResult:
    """Only `public_keys` are trusted, if any are given; else our own key and `trusted_keys`."""
    verification = VerificationResult()
    trusted = public_keys or trusted_keys(settings)
    verifier = ChainVerifier(verification.faults, trusted, heads)
    with snapshot(store) as session:
        if missing := _missing_from_schema(session):
            return VerificationResult(missing)
        check = StoreCheck(session, verification.faults)
        for entry in check.linked(verifier):
            check.series.check_entry(entry)
            check.read(entry)
        check.find_unsealed()
        running = session.exec(select(sa.func.count()).where(Run.state == RunState.RUNNING)).one()
    if not verifier.head:
        verification.cautions.append(
            "The record is empty: nothing has been audited or decided yet."
        )
        return verification
    verification.checked += [
        f"Checked {verifier.number:,} chain entries, covering {len(check.revisions):,} runs.",
        f"Head: {verifier.head}",
        *(f"Signed by: {signer}" for signer in verifier.signers),
    ]
    if not trusted:
        verification.cautions.append(
            f"The signer was not checked: there is no {settings.signing_key}, and no --public-key."
        )
    if not heads:
        verification.cautions.append(
            "A cut-off tail shows only against --head from an earlier report or webhook."
        )
    if running:
        verification.cautions.append(f"Runs in progress ({running}) join the chain when they end.")
    return verification


def trusted_keys(settings: Settings) -> set[str]:
    path = settings.signing_key
    own = [keys.public_key(keys.signing_key(path))] if path.exists() else []
    return {*own, *settings.trusted_keys}


@contextmanager
def snapshot(store: Store) -> Iterator[Session]:
    """The store as of one moment, whatever workers add meanwhile. SQLite always reads so."""
    with store.session() as session:
        if not store.is_sqlite:
            session.connection(execution_options={"isolation_level": "REPEATABLE READ"})
        yield session


class StoreCheck:
    """Adds to `faults` whatever differs from the chain: in the scope, or in the whole store."""

    def __init__(self, session: Session, faults: list[str], scope: Scope | None = None) -> None:
        self._session = session
        self._faults = faults
        self._scope = scope
        self.series = SeriesVerifier()
        self._in_scope = scope.entries if scope else sa.true()
        self._by_number = table("chain").select().where(col(ChainEntry.number) == sa.bindparam("n"))
        index = select(ChainEntry.kind, ChainEntry.subject, ChainEntry.revision)
        self.sealed = {Subject(*row) for row in session.exec(index.where(self._in_scope))}
        self.revisions: dict[str, int] = {}  # each run's latest
        for subject in self.sealed:
            if subject.kind == "results" and isinstance(subject.revision, int):
                latest = self.revisions.get(subject.key, 0)
                self.revisions[subject.key] = max(latest, subject.revision)

    def linked(self, verifier: ChainVerifier, path: Sequence[int] | None = None) -> Iterator[Entry]:
        """Checks the links of the path, or of the whole chain. Yields the unchanged entries."""
        numbers = self._numbers(sa.true()) if path is None else path
        for entry in self._unchanged(numbers, verifier.check_entry):
            if entry["kind"] == CHECKPOINT:
                self._check_checkpoint(entry)
            yield entry
        verifier.finish()

    def in_scope(self, verifier: ChainVerifier) -> Iterator[Entry]:
        """Checks each signature in the scope, but no link. Yields the unchanged entries."""
        for entry in self._unchanged(self._numbers(self._in_scope), verifier.check_signature):
            self.series.check_entry(entry)
            yield entry

    def _numbers(self, which: sa.ColumnElement[bool]) -> list[int]:
        return sorted(self._session.exec(select(ChainEntry.number).where(which)))

    def _unchanged(self, numbers: Iterable[int], check: Callable[[Entry], bool]) -> Iterator[Entry]:
        for number in numbers:
            try:
                entry = self.entry(number)
            except UNREADABLE:
                self._faults.append(f"chain entry {number}: changed, and can no longer be read")
                continue
            if check(entry):
                if not _has_its_marks(entry):
                    self._faults.append(f"chain entry {number}: its marks were changed")
                yield entry

    def _check_checkpoint(self, entry: Entry) -> None:
        """One that named another history would let a bundle link that history to a true head."""
        if named_heads(entry) != checkpoints.earlier_heads(self._session, entry["number"]):
            self._faults.append(
                f"chain entry {entry['number']}: names an earlier head that the chain does not hold"
            )

    def entry(self, number: int) -> Entry:
        found = self._session.connection().execute(self._by_number, {"n": number})
        return dict(found.mappings().one())

    def read(self, entry: Entry) -> dict[str, Part]:
        """Checks and returns the entry's parts, except those changed by resuming or by expiry."""
        subject = Subject(entry["kind"], entry["subject"], entry["revision"])
        what = describe(subject.kind, subject.key, subject.revision)
        parts = {}
        for name, seal in entry["seal"].get("parts", {}).items():
            try:
                part = subject.read(self._session, name, seal["columns"], seal["keys"])
                intact = part.seal == seal
            except UNREADABLE:
                self._faults.append(f"{what}: a row of `{name}` changed, and can no longer be read")
                continue
            if name == "progress" and self._was_resumed(entry, part):
                continue
            if name == "replies" and Subject(EXPIRY, subject.key, subject.revision) in self.sealed:
                rows = subject.rows(self._session, name, part.columns)
                changes = _written_after_expiry(part, rows)
            else:
                parts[name] = part
                changes = [] if intact else _changes(entry, name, part)
            self._faults += (f"{what}: {fault}" for fault in self._describe_changes(name, changes))
        if subject.kind == "results":
            added = subject.filled_since(self._session, entry["seal"]["parts"])
            self._faults += (
                f"{what}: values of `{name}` were added outside the chain" for name in added
            )
        return parts

    def _was_resumed(self, entry: Entry, progress: Part) -> bool:
        resumed = [row["state"] for row in progress.records()] == [RunState.RUNNING]
        superseded: bool = entry["revision"] < self.revisions[entry["subject"]]
        return superseded or (resumed and entry["seal"]["state"] in UNFINISHED)

    def _describe_changes(self, part: str, changes: Sequence[tuple[str, str]]) -> Iterator[str]:
        for key, how in islice(changes, MAX_LISTED):
            if part in SINGLE_ROWS:
                yield how
            elif part in _SINGLE_ROW_NAMES or not key:
                yield f"{_SINGLE_ROW_NAMES.get(part, f'a row of `{part}`')} was {how}"
            else:
                row = self._probe(key) if part in ("probes", "replies", "rereadings") else key
                yield f"{_ROW_NAMES.get(part, f'the row of `{part}` for')} {row} was {how}"
        if len(changes) > MAX_LISTED:
            yield f"{len(changes) - MAX_LISTED:,} more of its {part} differ"

    def _probe(self, key: str) -> str:
        prefix, _, repeat = key.rpartition("/")
        query = select(Question.suite, Question.cell, Question.id)
        query = query.where(col(Question.id).startswith(prefix, autoescape=True))
        if found := self._session.exec(query).first():
            return f"{found[0]} `{found[1]}` (question {found[2]}, repeat {repeat})"
        return f"(question {prefix}…, repeat {repeat})"

    def find_unsealed(self) -> None:
        """Rows that no entry accounts for. Call it once `series` has been given every entry."""
        execute, scope = self._session.connection().execute, self._scope
        for name in SINGLE_ROWS:
            source = table(name)
            query = sa.select(*source.primary_key)
            if scope and "route" in source.c:
                query = query.where(source.c.route.in_(scope.routes))
            if scope and name == FREQUENT:
                query = query.where(source.c.at.between(scope.start, scope.end))
            for key in map(str, execute(query).scalars()):
                if Subject(name, key) not in self.sealed:
                    self._faults.append(f"{describe(name, key)}: added outside the chain")
        self._find_unsealed_runs()
        for route in scope.routes if scope else [None]:
            self._faults += alert_faults(self._session, route)
            self._faults += self.series.faults(self._session, route)

    def _find_unsealed_runs(self) -> None:
        ours = [col(Run.route).in_(self._scope.routes)] if self._scope else []
        states = dict(self._session.exec(select(Run.id, Run.state).where(*ours)).all())
        for run, state in states.items():
            if state != RunState.RUNNING and run not in self.revisions:
                self._faults.append(f"run {run}: is {state}, but has no entry in the chain")
        for name in result_tables():
            columns = table(name).c
            query = sa.select(columns.run_id, columns.revision).distinct()
            if self._scope:
                query = query.where(columns.run_id.in_(self._scope.runs))
            for run, revision in self._session.connection().execute(query):
                pending = (
                    states.get(run) in UNFINISHED and revision == self.revisions.get(run, 0) + 1
                )
                if Subject("results", run, revision) in self.sealed or (
                    pending and name in ("probes", "grades")
                ):
                    continue
                what = describe("results", run, revision)
                self._faults.append(f"{what}: rows of `{name}` were added outside the chain")


def _has_its_marks(entry: Entry) -> bool:
    marks = entry["marks"]
    return isinstance(marks, bytes) and hashlib.sha256(marks).hexdigest() == entry["seal"]["marks"]


def _changes(entry: Entry, name: str, part: Part) -> list[tuple[str, str]]:
    """Each row that differs, and how. At least one, though the marks may be unable to name it."""
    if not _has_its_marks(entry):
        return [("", "changed")]
    before, after = seals.unpack_marks(entry["marks"])[name], part.marks
    changes = [
        (key, "added" if key not in before else "removed" if key not in after else "changed")
        for key in sorted(before.keys() | after.keys())
        if before.get(key) != after.get(key)
    ]
    return changes or [("", "changed")]


def _written_after_expiry(replies: Part, rows: Iterable[Sequence[Any]]) -> list[tuple[str, str]]:
    kept = (row for row in rows if any(v is not None for v in row[replies.keys :]))
    marks = Part(replies.columns, replies.keys, kept, keys_only=True).marks
    return [(key, "written after it had expired") for key in marks]


def _missing_from_schema(session: Session) -> list[str]:
    found = sa.inspect(session.connection()).get_multi_columns()
    faults = []
    others = ("chain", "runs", "texts", "questions", "alerts", "series")
    for name in (*others, *SINGLE_ROWS, *result_tables()):
        if (None, name) not in found:
            faults.append(f"table `{name}`: removed")
            continue
        lost = set(table(name).c.keys()) - {column["name"] for column in found[None, name]}
        faults += (f"table `{name}`: its column `{column}` was removed" for column in sorted(lost))
    return faults
