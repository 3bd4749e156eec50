"""Writing a run's result and its figures."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlmodel import Session

from driftmap_auditor.model.figures import Figure
from driftmap_auditor.model.results import RunResult
from driftmap_core.store.tables.runs import Result, Score


def save_result(
    session: Session, result: RunResult, figures: Mapping[str, Sequence[Figure]], at: datetime
) -> Result:
    """`figures` are by suite."""
    key: dict[str, Any] = {"run_id": result.run, "revision": result.revision}
    row = Result(
        **key, status=result.status, model=result.model, created_at=at, body=result.to_json()
    )
    columns = Score.model_fields.keys() - {*key, "suite"}
    scores = [
        Score(**key, suite=suite, **{column: getattr(figure, column) for column in columns})
        for suite, own in figures.items()
        for figure in own
    ]
    session.add_all([row, *scores])
    session.flush()
    return row
