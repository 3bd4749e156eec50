"""Storing a result with its headline figures."""

from datetime import datetime

from sqlmodel import Session

from driftmap_auditor.model.results import RunResult
from driftmap_auditor.score.results import result_figures
from driftmap_auditor.store.results import save_result
from driftmap_core.store.tables.runs import Result


def add_result(session: Session, result: RunResult, at: datetime) -> Result:
    figures = {name: result_figures(name, own) for name, own in result.suites.items()}
    return save_result(session, result, figures, at)
