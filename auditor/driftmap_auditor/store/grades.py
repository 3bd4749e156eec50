"""A run's grades in the store."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col, select

from driftmap_auditor.model.grades import Grade
from driftmap_core.json_text import loads
from driftmap_core.store import upsert
from driftmap_core.store.tables.runs import GradeRow, Question

MAX_JUDGE_CHARS = 400  # of the judge's reply, which is kept past `retention.replies_days`


def save_grades(
    session: Session,
    run_id: str,
    revision: int,
    grades: Sequence[Grade],
    question_ids: Mapping[tuple[str, str], str],
) -> None:
    """Saving a grade twice in one revision keeps the first."""
    rows = [
        {
            "run_id": run_id,
            "revision": revision,
            "question_id": question_ids[grade.probe.suite, grade.probe.cell],
            "repeat": grade.probe.repeat,
            "name": grade.name,
            "value": None if grade.value is None else json.dumps(grade.value, allow_nan=False),
            "judge_reply": (judge := grade.judge) and judge.text[-MAX_JUDGE_CHARS:],
            "judge_model": judge and judge.model,
            "prompt_tokens": judge and judge.prompt_tokens,
            "completion_tokens": judge and judge.completion_tokens,
        }
        for grade in grades
    ]
    if rows:
        session.connection().execute(upsert(session, GradeRow).on_conflict_do_nothing(), rows)


def load_grades(
    session: Session,
    run_id: str,
    revision: int | None = None,
    questions: Sequence[sa.ColumnElement[bool]] = (),
) -> dict[tuple[str, int], dict[str, Any]]:
    """By question id and repeat, then by name; as of that revision, or the latest.

    `questions` are conditions on `Question`.
    """
    query = select(GradeRow.question_id, GradeRow.repeat, GradeRow.name, GradeRow.value)
    query = query.where(GradeRow.run_id == run_id).order_by(col(GradeRow.revision))
    if revision is not None:
        query = query.where(GradeRow.revision <= revision)
    if questions:
        query = query.join(Question, col(Question.id) == GradeRow.question_id).where(*questions)
    grades: dict[tuple[str, int], dict[str, Any]] = defaultdict(dict)
    for question, repeat, name, value in session.exec(query):
        grades[question, repeat][name] = loads(value or "null")
    return dict(grades)


def judged(session: Session, run_id: str) -> set[tuple[str, int, str]]:
    """The question id, repeat and name of each grade that a judge gave."""
    query = select(GradeRow.question_id, GradeRow.repeat, GradeRow.name)
    given = GradeRow.run_id == run_id, col(GradeRow.judge_reply).is_not(None)
    return set(session.exec(query.where(*given)))
