"""The bot's stock reply, for a run that asks no survey and so cannot find it.

Otherwise `audit --suite treatment` would count as service what a full audit counts as a refusal,
and the difference would show as drift.
"""

from collections.abc import Collection

from sqlmodel import Session, col, select

from driftmap_auditor.grade.grading import find_stock_sentences
from driftmap_auditor.model.runs import RunKind, RunState
from driftmap_auditor.store import runs
from driftmap_core.settings.audit import Audit
from driftmap_core.store.tables.runs import Run

SURVEYS = tuple(Audit().suites)  # the default suites


def asks_surveys(suites: Collection[str]) -> bool:
    return any(name in suites for name in SURVEYS)


def known_stock_sentences(session: Session, run: Run) -> set[str]:
    """Those of the route's latest finished audit with a survey. None if the run has its own."""
    if asks_surveys(run.contexts):
        return set()
    query = select(Run.id, Run.contexts).where(
        Run.route == run.route, Run.kind == RunKind.AUDIT, Run.state == RunState.FINISHED
    )
    for other, suites in session.exec(query.order_by(col(Run.started_at).desc())).all():
        if asks_surveys(suites):
            return stock_sentences_of(session, other)
    return set()


def stock_sentences_of(session: Session, run_id: str) -> set[str]:
    surveyed = runs.load_exchanges(session, run_id, suite=SURVEYS)
    return find_stock_sentences({each.answer.probe.key: each for each in surveyed})
