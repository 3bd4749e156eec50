"""The current side's recent audits, from which its wobble is learnt."""

from collections.abc import Iterator
from datetime import timedelta

from sqlmodel import Session, col, select

from driftmap_auditor.compare.statistics.budget import day_of
from driftmap_auditor.model.contrasts import Contrast, Size
from driftmap_auditor.model.runs import RunKind, RunState
from driftmap_auditor.store import runs
from driftmap_core.store.tables.runs import Run

MAX_DAYS = 20  # with an audit
MAX_AGE = timedelta(days=180)


def daily_sizes(session: Session, audit: Run, suite: str, contrast: Contrast) -> list[Size]:
    """Today's planned figure, and that of each earlier day."""
    sizes = [contrast.planned]
    for run in _steady_days(session, audit, suite):
        answers = (e.answer for e in runs.load_exchanges(session, run.id, suite=suite, arm="on"))
        if size := contrast.size([answer for answer in answers if not answer.probe.confirming]):
            sizes.append(size)
    return sizes


def _steady_days(session: Session, audit: Run, suite: str) -> Iterator[Run]:
    """One audit like this one from each day. A day with drift shows a change, not wobble."""
    query = select(Run).where(
        Run.route == audit.route,
        Run.kind == RunKind.AUDIT,
        Run.state == RunState.FINISHED,
        Run.policy == audit.policy,
        Run.profile == audit.profile,
        Run.started_at > audit.started_at - MAX_AGE,
    )
    days = {day_of(audit.started_at)}
    for run in session.exec(query.order_by(col(Run.started_at).desc())).all():
        if len(days) > MAX_DAYS:
            return
        if day_of(run.started_at) in days or run.config != audit.config or suite not in run.suites:
            continue
        days.add(day_of(run.started_at))
        result = runs.latest_result(session, run.id)
        findings = result.body["findings"] if result else []
        if not any(f["suite"] == suite and f["kind"] != "breach" for f in findings):
            yield run
