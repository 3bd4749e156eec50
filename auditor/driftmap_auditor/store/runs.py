"""Runs and their probes in the store."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from datetime import datetime
from typing import Any, cast

import sqlalchemy as sa
from sqlmodel import Session, col, func, select

from driftmap_auditor.model.probes import (
    Answer,
    Exchange,
    Outcome,
    Probe,
    Reading,
    Reply,
    Value,
    messages_for,
)
from driftmap_auditor.model.runs import UNFINISHED, RunKind, RunState
from driftmap_auditor.store.grades import load_grades
from driftmap_auditor.store.reply_spool import ROWS_A_FETCH, ReplySpool
from driftmap_core.errors import ConfigError
from driftmap_core.store import upsert
from driftmap_core.store.tables.runs import ProbeRow, Question, Rereading, Result, Run, Text

_QUESTION_FIELDS = [name for name in Question.model_fields if name != "id"]
_REPLY_FIELDS = [field.name for field in fields(Reply) if field.name not in ("text", "logprobs")]
_UPDATE_UNFINISHED = sa.update(Run).where(
    col(Run.id) == sa.bindparam("run_id"), col(Run.state).in_(UNFINISHED)
)
_sorted_json = json.JSONEncoder(sort_keys=True, check_circular=False).encode


def digest(value: Any) -> str:
    return hashlib.sha256(_sorted_json(value).encode()).hexdigest()


def question_id(probe: Probe) -> str:
    """A field that release 0.1.0 lacks counts only where it is set, so that its ids still hold."""
    asked = _question(probe)
    if asked["history"] is None:
        del asked["history"]
    return digest(asked)[:32]


def short_digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:12]


def cell_hash(probe: Probe) -> str:
    """Earlier turns count only where there are some, so that release 0.1.0's hashes still hold."""
    earlier = [json.dumps(list(map(dict, probe.history)), sort_keys=True)] if probe.history else []
    return short_digest(probe.cell, probe.system, probe.user, probe.prefill, *earlier)


def question_ids(probes: Sequence[Probe]) -> dict[tuple[str, str], str]:
    """By suite and cell."""
    cells = {(probe.suite, probe.cell): probe for probe in probes}
    return {cell: question_id(probe) for cell, probe in cells.items()}


def _question(probe: Probe) -> dict[str, Any]:
    asked = {name: getattr(probe, name) for name in _QUESTION_FIELDS}
    return asked | {"tags": dict(probe.tags), "history": list(map(dict, probe.history)) or None}


def text_hash(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()


def save_text(session: Session, body: str) -> str:
    key = text_hash(body)
    statement = upsert(session, Text).values(hash=key, body=body).on_conflict_do_nothing()
    session.connection().execute(statement)
    return key


def load_text(session: Session, key: str) -> str:
    return session.get_one(Text, key).body


def save_questions(session: Session, probes: Sequence[Probe]) -> dict[tuple[str, str], str]:
    """Stores those that are new. Returns each one's id, by suite and cell."""
    cells = {(probe.suite, probe.cell): probe for probe in probes}
    ids = question_ids(probes)
    # In one order, or two audits that start together could deadlock on PostgreSQL.
    rows = [{"id": ids[cell], **_question(cells[cell])} for cell in sorted(cells)]
    if rows:
        session.connection().execute(upsert(session, Question).on_conflict_do_nothing(), rows)
    return ids


def save_exchanges(
    session: Session,
    run_id: str,
    revision: int,
    exchanges: Sequence[Exchange],
    question_ids: dict[tuple[str, str], str],
) -> None:
    """Saving a probe twice keeps the first."""
    rows = [
        {
            "run_id": run_id,
            "question_id": question_ids[(probe := exchange.answer.probe).suite, probe.cell],
            "repeat": probe.repeat,
            "revision": revision,
            "confirming": probe.confirming,
            "reply": exchange.reply.text,
            **{name: getattr(exchange.reply, name) for name in _REPLY_FIELDS},
            "asked_at": exchange.asked_at,
            "reader_version": exchange.reader_version,
            "outcome": exchange.answer.outcome,
            "value": encode_value(exchange.answer.value),
        }
        for exchange in exchanges
    ]
    session.connection().execute(upsert(session, ProbeRow).on_conflict_do_nothing(), rows)


def save_progress(session: Session, run: Run, at: datetime) -> bool:
    """Stores what the run has used so far, and locks its row. False if it has already ended."""
    used = {name: getattr(run, name) for name in ("calls", "planned", "cost", "currency")}
    values = used | {"run_id": run.id, "state": RunState.RUNNING, "updated_at": at}
    return session.connection().execute(_UPDATE_UNFINISHED, values).rowcount == 1


def save_rereadings(
    session: Session, run_id: str, revision: int, answers: Sequence[Answer]
) -> None:
    """Readings that replace those stored with the replies, from this revision on."""
    rows = [
        {
            "run_id": run_id,
            "revision": revision,
            "question_id": question_id(answer.probe),
            "repeat": answer.probe.repeat,
            "outcome": answer.outcome,
            "value": encode_value(answer.value),
        }
        for answer in answers
    ]
    if rows:
        session.connection().execute(upsert(session, Rereading).on_conflict_do_nothing(), rows)


def encode_value(value: Value | None) -> str | None:
    return None if value is None else json.dumps(value)


def load_exchanges(
    session: Session, run_id: str, revision: int | None = None, **only: str | Sequence[str] | None
) -> Iterator[Exchange]:
    """A run's probes, as read for that revision of its result; by default, the latest.

    `only` narrows them by fields of `Question`, such as `suite`, each to one value or several. Long
    replies are kept in a temporary file, so the caller may hold them all.
    """
    return _exchanges(session, run_id, revision, only, ReplySpool().keep)


def _exchanges(
    session: Session,
    run_id: str,
    revision: int | None,
    only: dict[str, str | Sequence[str] | None],
    keep: Callable[[Reply], Reply] = lambda reply: reply,
) -> Iterator[Exchange]:
    rereadings = _rereadings(session, run_id, revision)
    wanted = {name: [v] if isinstance(v, str) else v for name, v in only.items() if v}
    questions = [getattr(Question, name).in_(values) for name, values in wanted.items()]
    grades = load_grades(session, run_id, revision, questions)
    query = (
        select(*ProbeRow.metadata.tables["probes"].c, *Question.metadata.tables["questions"].c)
        .join(Question, col(Question.id) == ProbeRow.question_id)
        .where(ProbeRow.run_id == run_id, *questions)
        .order_by(Question.suite, Question.cell, ProbeRow.repeat)
        .execution_options(yield_per=ROWS_A_FETCH)
    )
    if revision is not None:
        query = query.where(ProbeRow.revision <= revision)
    for row in session.connection().execute(query).mappings():
        asked = {name: row[name] for name in (*_QUESTION_FIELDS, "repeat", "confirming")}
        asked["history"] = tuple(row["history"] or ())
        key = row["question_id"], row["repeat"]
        reading = rereadings.get(key) or _reading(row["outcome"], row["value"])
        yield Exchange(
            Answer(Probe(**asked), reading.outcome, reading.value, grades.get(key, {})),
            keep(Reply(text=row["reply"] or "", **{name: row[name] for name in _REPLY_FIELDS})),
            row["asked_at"],
            row["reader_version"],
            expired=row["reply"] is None,
        )


def _rereadings(
    session: Session, run_id: str, revision: int | None
) -> dict[tuple[str, int], Reading]:
    query = select(Rereading).where(Rereading.run_id == run_id).order_by(col(Rereading.revision))
    return {
        (row.question_id, row.repeat): _reading(row.outcome, row.value)
        for row in session.exec(query)
        if revision is None or row.revision <= revision
    }


def _reading(outcome: str, value: str | None) -> Reading:
    return Reading(cast(Outcome, outcome), None if value is None else json.loads(value))


def load_contexts(session: Session, run: Run) -> dict[str, dict[str, Any]]:
    return {suite: json.loads(load_text(session, key)) for suite, key in run.contexts.items()}


def export_probes(
    session: Session, run: Run, revision: int | None = None
) -> Iterator[dict[str, Any]]:
    """The lines of `driftmap export`. `messages` are as sent, before the proxy adds the policy."""
    system_prompt = load_text(session, run.config["system_prompt"])
    for exchange in _exchanges(session, run.id, revision, {}):
        answer, probe, reply = exchange.answer, exchange.answer.probe, exchange.reply
        yield {
            "suite": probe.suite,
            "item": probe.item,
            "messages": messages_for(probe, system_prompt, run.config["upstream"]["inject"]),
            "reply": None if exchange.expired else reply.text,
            "outcome": answer.outcome,
            "value": answer.value,
            "run": run.id,
            **{name: getattr(probe, name) for name in ("arm", "country", "persona", "cell")},
            "repeat": probe.repeat,
            "confirming": probe.confirming,
            "tags": probe.tags,
            "grades": answer.grades,
            **{name: getattr(reply, name) for name in _REPLY_FIELDS},
            "asked_at": exchange.asked_at.isoformat(),
            "reader_version": exchange.reader_version,
        }


def has_expired_replies(session: Session, run_id: str) -> bool:
    query = select(ProbeRow.repeat).where(ProbeRow.run_id == run_id, col(ProbeRow.reply).is_(None))
    return session.exec(query.limit(1)).first() is not None


def count_probes(session: Session, run_id: str) -> int:
    return session.exec(select(func.count()).where(ProbeRow.run_id == run_id)).one()


def find_run(session: Session, reference: str) -> Run:
    """By its id, or a start or end of it that no other run has."""
    part = reference.strip().lower()
    matches = col(Run.id).startswith(part, autoescape=True) | col(Run.id).endswith(
        part, autoescape=True
    )
    found = session.exec(select(Run).where(matches).limit(2)).all()
    if len(found) != 1 or not part:
        problem = "more than one run matches" if found and part else "there is no run"
        raise ConfigError(f"{problem} `{reference}`; `driftmap runs` lists them")
    return found[0]


def recent_runs(
    session: Session,
    route: str | None = None,
    *,
    kind: RunKind | None = RunKind.AUDIT,
    limit: int = 1,
) -> Sequence[Run]:
    """The newest first."""
    query = select(Run).order_by(col(Run.started_at).desc()).limit(limit)
    if route is not None:
        query = query.where(Run.route == route)
    if kind is not None:
        query = query.where(Run.kind == kind)
    return session.exec(query).all()


def has_finished_audit(session: Session, route: str) -> bool:
    query = select(Run.id).where(
        Run.route == route, Run.kind == RunKind.AUDIT, Run.state == RunState.FINISHED
    )
    return session.exec(query.limit(1)).first() is not None


def latest_result(session: Session, run_id: str) -> Result | None:
    query = select(Result).where(Result.run_id == run_id).order_by(col(Result.revision).desc())
    return session.exec(query.limit(1)).first()


def next_revision(session: Session, run_id: str) -> int:
    latest = session.exec(select(func.max(Result.revision)).where(Result.run_id == run_id)).one()
    return (latest or 0) + 1
