"""Checking a store against its chain, one entry at a time."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

import sqlalchemy as sa
from sqlmodel import Session, col, select

from driftmap_auditor.evidence import keys, seals
from driftmap_auditor.evidence.alert_states import alert_faults
from driftmap_auditor.evidence.links import Entry, Links, Verdict, describe
from driftmap_auditor.evidence.parts import SINGLE_ROWS, UNREADABLE, Subject, result_tables, table
from driftmap_auditor.evidence.seals import EXPIRY, Part
from driftmap_auditor.evidence.series_states import SeriesTrail
from driftmap_auditor.model.runs import RunState
from driftmap_core.settings import Settings
from driftmap_core.store import Store
from driftmap_core.store.tables.chain import ChainEntry
from driftmap_core.store.tables.runs import UNFINISHED, Question, Run

MOST_NAMED = 20  # rows of one part of one entry
_WHOLE = {"runs": "the run's row", "progress": "the run's outcome", "results": "the result"}
_ROWS = {"replies": "the reply to probe", "probes": "probe", "scores": "score", "texts": "text"}


def verify_store(
    store: Store, settings: Settings, public_keys: Collection[str] = (), heads: Sequence[str] = ()
) -> Verdict:
    """Only `public_keys` are trusted, if any are given; else our own key and `trusted_keys`."""
    verdict = Verdict()
    trusted = public_keys or trusted_keys(settings)
    links = Links(verdict.faults, trusted, heads)
    with snapshot(store) as session:
        if missing := _missing_from_schema(session):
            return Verdict(missing)
        check = StoreCheck(session, verdict.faults)
        for entry in check.entries(links):
            check.read(entry)
        check.find_unsealed()
        running = session.exec(select(sa.func.count()).where(Run.state == RunState.RUNNING)).one()
    if not links.head:
        verdict.cautions.append("The record is empty: nothing has been audited or decided yet.")
        return verdict
    verdict.checked += [
        f"Checked {links.number:,} chain entries, covering {len(check.revisions):,} runs.",
        f"Head: {links.head}",
        *(f"Signed by: {signer}" for signer in links.signers),
    ]
    if not trusted:
        verdict.cautions.append(
            f"The signer was not checked: there is no {settings.signing_key}, and no --public-key."
        )
    if not heads:
        verdict.cautions.append(
            "A cut-off tail shows only against --head from an earlier report or webhook."
        )
    if running:
        verdict.cautions.append(f"Runs in progress ({running}) join the chain when they end.")
    return verdict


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
    """Adds to `faults` whatever differs from the chain."""

    def __init__(self, session: Session, faults: list[str]) -> None:
        self._session = session
        self._faults = faults
        self._series = SeriesTrail()
        index = select(ChainEntry.kind, ChainEntry.subject, ChainEntry.revision)
        self.sealed = {Subject(*row) for row in session.exec(index)}
        self.revisions: dict[str, int] = {}  # each run's latest
        for subject in self.sealed:
            if subject.kind == "results" and isinstance(subject.revision, int):
                latest = self.revisions.get(subject.key, 0)
                self.revisions[subject.key] = max(latest, subject.revision)

    def entries(self, links: Links) -> Iterator[Entry]:
        """Those that are as they were signed."""
        for number in self._session.exec(select(ChainEntry.number).order_by("number")).all():
            try:
                entry = self.entry(number)
            except UNREADABLE:
                self._faults.append(f"chain entry {number}: changed, and can no longer be read")
                continue
            if not links.follow(entry):
                continue
            if not _has_its_marks(entry):
                self._faults.append(f"chain entry {number}: its marks were changed")
            self._series.follow(entry)
            yield entry
        links.finish()

    def entry(self, number: int) -> Entry:
        query = sa.select(table("chain")).where(col(ChainEntry.number) == number)
        return dict(self._session.connection().execute(query).mappings().one())

    def read(self, entry: Entry) -> dict[str, Part]:
        """The parts that the entry covers as they now stand, less any that changed lawfully."""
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
            if name == "progress" and self._has_moved_on(entry, part):
                continue
            if name == "replies" and Subject(EXPIRY, subject.key, subject.revision) in self.sealed:
                changes = _restored(part)
            else:
                parts[name] = part
                changes = [] if intact else _changes(entry, name, part)
            self._faults += (f"{what}: {fault}" for fault in self._name(name, changes))
        if subject.kind == "results":
            added = subject.filled_since(self._session, entry["seal"]["parts"])
            self._faults += (
                f"{what}: values of `{name}` were added outside the chain" for name in added
            )
        return parts

    def _has_moved_on(self, entry: Entry, progress: Part) -> bool:
        resumed = [row["state"] for row in progress.records()] == ["running"]
        superseded: bool = entry["revision"] < self.revisions[entry["subject"]]
        return superseded or (resumed and entry["seal"]["state"] in UNFINISHED)

    def _name(self, part: str, changes: Sequence[tuple[str, str]]) -> Iterator[str]:
        for key, how in islice(changes, MOST_NAMED):
            if part in SINGLE_ROWS:
                yield how
            elif part in _WHOLE or not key:
                yield f"{_WHOLE.get(part, f'a row of `{part}`')} was {how}"
            else:
                row = self._probe(key) if part in ("probes", "replies", "rereadings") else key
                yield f"{_ROWS.get(part, f'the row of `{part}` for')} {row} was {how}"
        if len(changes) > MOST_NAMED:
            yield f"{len(changes) - MOST_NAMED:,} more of its {part} differ"

    def _probe(self, key: str) -> str:
        prefix, _, repeat = key.rpartition("/")
        query = select(Question.suite, Question.cell, Question.id)
        query = query.where(col(Question.id).startswith(prefix, autoescape=True))
        if found := self._session.exec(query).first():
            return f"{found[0]} `{found[1]}` (question {found[2]}, repeat {repeat})"
        return f"(question {prefix}…, repeat {repeat})"

    def find_unsealed(self, route: str | None = None) -> None:
        """Rows that no entry accounts for. Call it once `entries` has been read to its end."""
        execute = self._session.connection().execute
        for name in SINGLE_ROWS:
            source = table(name)
            query = sa.select(*source.primary_key)
            if route is not None and "route" in source.c:
                query = query.where(source.c.route == route)
            for key in map(str, execute(query).scalars()):
                if Subject(name, key) not in self.sealed:
                    self._faults.append(f"{describe(name, key)}: added outside the chain")
        self._find_unsealed_runs(route)
        self._faults += alert_faults(self._session, route)
        self._faults += self._series.faults(self._session, route)

    def _find_unsealed_runs(self, route: str | None) -> None:
        ours = [] if route is None else [Run.route == route]
        states = dict(self._session.exec(select(Run.id, Run.state).where(*ours)).all())
        for run, state in states.items():
            if state != RunState.RUNNING and run not in self.revisions:
                self._faults.append(f"run {run}: is {state}, but has no entry in the chain")
        for name in result_tables():
            columns = table(name).c
            query = sa.select(columns.run_id, columns.revision).distinct()
            if ours:
                query = query.where(columns.run_id.in_(select(Run.id).where(*ours)))
            for run, revision in self._session.connection().execute(query):
                awaited = (
                    states.get(run) in UNFINISHED and revision == self.revisions.get(run, 0) + 1
                )
                if Subject("results", run, revision) in self.sealed or (
                    awaited and name in ("probes", "grades")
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


def _restored(replies: Part) -> list[tuple[str, str]]:
    kept = [row for row in replies.rows if any(v is not None for v in row[replies.keys :])]
    marks = Part(replies.columns, replies.keys, kept).marks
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
