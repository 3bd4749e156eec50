"""Which rows of the store a chain entry covers.

A part is named for its table, apart from two that are split off because they may change later:
`progress` from `runs`, since a stopped run can resume, and `replies` from `probes`, since they
can expire. A row of `probes` includes its question.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session

from driftmap_auditor.evidence.seals import REPLY_TEXTS, Part
from driftmap_auditor.store.reply_spool import ROWS_A_FETCH
from driftmap_core.store.tables import metadata

PROGRESS = (
    *("policy", "planned", "calls", "cost", "currency"),
    *("state", "error", "updated_at", "finished_at"),
)
UNREADABLE = (ValueError, TypeError, AttributeError)  # from a value that its column never holds
SINGLE_ROWS = ("policy_versions", "decisions", "alert_events", "sentinel_checks")
"""Tables in which each row has an entry of its own."""

ADDED_EMPTY = {
    "probes": ["history", "cached_tokens", "fingerprint"],
    "tallies": ["numbers", "confirming"],
    "runs": ["savings", "audit_id"],
    "grades": ["name"],
}
"""By part, the columns that a migration added with no value for the results before it."""
_OF_RUN = ("run_id", "revision")
_tables = cache(lambda: metadata().tables)


def table(name: str) -> sa.Table:
    return _tables()[name]


def result_tables() -> list[str]:
    """A table with `run_id` and `revision` belongs to that revision of the run's result."""
    return sorted(name for name, found in _tables().items() if set(_OF_RUN) <= set(found.c.keys()))


@dataclass(frozen=True)
class Subject:
    """What an entry is about."""

    kind: str
    key: str
    revision: int | None = None

    def read_all(self, session: Session) -> dict[str, Part]:
        """Every part and column that today's schema has."""
        names = [self.kind]
        if self.kind == "results":
            names = ["runs", "progress", "texts", "replies", *result_tables()]
        return {name: self.read(session, name, *_columns(name)) for name in names}

    def read(self, session: Session, name: str, columns: Sequence[str], keys: int) -> Part:
        """Of `replies`, which may not fit in memory, only the digests and keys are kept."""
        return Part(columns, keys, self.rows(session, name, columns), keys_only=name == "replies")

    def rows(self, session: Session, name: str, columns: Sequence[str]) -> Iterator[Sequence[Any]]:
        source = _table_of(name)
        available = dict(source.c.items())
        query = sa.select().select_from(source).where(self._condition(session, source))
        if name == "probes":
            questions = table("questions")
            available = dict(questions.c.items()) | available
            query = query.outerjoin(questions, questions.c.id == source.c.question_id)
        wanted = [available[column] for column in columns]
        query = query.add_columns(*wanted)
        if name == "replies":
            query = query.execution_options(yield_per=ROWS_A_FETCH)
        with session.connection().execute(query) as rows:
            if any(isinstance(column.type, sa.Float) for column in wanted):
                # Adding zero turns -0.0, which PostgreSQL keeps and SQLite does not, into 0.0.
                yield from (tuple(v + 0.0 if isinstance(v, float) else v for v in r) for r in rows)
            else:
                yield from map(tuple, rows)

    def filled_since(self, session: Session, seals: Mapping[str, Any]) -> Iterator[str]:
        """The parts with a value in a column that the result's seals are too old to cover."""
        for name, columns in ADDED_EMPTY.items():
            sealed = seals.get(name, {}).get("columns", ())
            if newer := [column for column in columns if column not in sealed]:
                try:
                    rows = self.rows(session, name, newer)
                    filled = any(value is not None for row in rows for value in row)
                except UNREADABLE:
                    filled = True
                if filled:
                    yield name

    def _condition(self, session: Session, source: sa.Table) -> sa.ColumnElement[bool]:
        if source.name == "texts":
            return source.c.hash.in_(list(map(str, self._texts(session))))
        if source.name in ("runs", self.kind) and source.name != "results":
            (key,) = source.primary_key
            return key == (int(self.key) if isinstance(key.type, sa.Integer) else self.key)
        return (source.c.run_id == self.key) & (source.c.revision == self.revision)

    def _texts(self, session: Session) -> list[Any]:
        """Which texts belong to a result is part of the format, like the digests themselves."""
        runs, tallies = table("runs"), table("tallies")
        cells = sa.select(tallies.c.cells).where(self._condition(session, tallies))
        query = sa.select(runs.c.config, runs.c.contexts).where(runs.c.id == self.key)
        config, contexts = session.connection().execute(query).first() or ({}, {})
        return [config.get("system_prompt"), *contexts.values(), *session.scalars(cells)]


def _table_of(part: str) -> sa.Table:
    return table({"progress": "runs", "replies": "probes"}.get(part, part))


def _columns(part: str) -> tuple[list[str], int]:
    """Key first. `run_id` and `revision` are left out where the entry gives them."""
    source = _table_of(part)
    given = () if part in SINGLE_ROWS else _OF_RUN
    key = [column.name for column in source.primary_key if column.name not in given]
    rest = [column.name for column in source.c if column.name not in (*given, *key)]
    match part:
        case "progress":
            rest = list(PROGRESS)
        case "runs":
            rest = [name for name in rest if name not in PROGRESS]
        case "replies":
            rest = list(REPLY_TEXTS)
        case "probes":
            asked = [column.name for column in table("questions").c if column.name != "id"]
            rest = asked + [name for name in rest if name not in REPLY_TEXTS]
    return key + rest, len(key)
