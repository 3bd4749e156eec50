"""Reading a finished run's stored replies again, with today's readers. No call is made."""

from dataclasses import replace
from typing import Any

from sqlmodel import Session, select

from driftmap_auditor import compare
from driftmap_auditor.evidence import chain
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.probes import Answer, Exchange
from driftmap_auditor.pipeline.audit import add_result
from driftmap_auditor.read.replies import read_reply
from driftmap_auditor.score.results import Scored, result_body, score_run
from driftmap_auditor.store import runs
from driftmap_auditor.suites import get_suite
from driftmap_core.clock import now
from driftmap_core.errors import ConfigError
from driftmap_core.settings import Settings
from driftmap_core.store import Store
from driftmap_core.store.tables.runs import Rereading, Result, Run


def rereadable(session: Session, route: str | None) -> list[Run]:
    query = select(Run).where(Run.state == "finished", Run.kind != "tune").order_by(Run.id)
    return [run for run in session.exec(query) if route in (None, run.route)]


def reread(store: Store, settings: Settings, run: Run) -> int:
    """Returns how many readings changed. If any did, the run's result gains a revision."""
    if run.state != "finished" or run.kind == "tune":
        raise ConfigError(f"run {run.id} is not a finished audit, so it has no scores to revise")
    with store.transaction(exclusive=f"route {run.route}") as session:
        before = list(runs.load_exchanges(session, run.id))
        after = [_read_again(exchange) for exchange in before]
        changed = [new.answer for old, new in zip(before, after, strict=True) if old != new]
        if not changed:
            return 0
        revision = runs.next_revision(session, run.id)
        session.add_all(_row(run, revision, answer) for answer in changed)
        contexts = runs.load_contexts(session, run)
        scored = score_run(after, contexts)
        earlier = session.get_one(Result, (run.id, revision - 1)).body
        note = f"Read again by newer readers, which changed {len(changed):,} readings."
        body = result_body(
            run,
            revision,
            scored,
            _findings(earlier["findings"], scored),
            compared=earlier["compared"],
            notes=[*earlier["notes"], note],
        )
        result = add_result(session, body, now())
        compare.reread(session, run, result, [exchange.answer for exchange in after], contexts)
        chain.append(session, settings, result)
    return len(changed)


def _read_again(exchange: Exchange) -> Exchange:
    if exchange.expired:
        return exchange
    probe = exchange.answer.probe
    reading = read_reply(get_suite(probe.suite), probe, exchange.reply)
    return replace(exchange, answer=Answer(probe, reading.outcome, reading.value))


def _row(run: Run, revision: int, answer: Answer) -> Rereading:
    return Rereading(
        run_id=run.id,
        revision=revision,
        question_id=runs.question_id(answer.probe),
        repeat=answer.probe.repeat,
        outcome=answer.outcome,
        value=runs.encode_value(answer.value),
    )


def _findings(earlier: list[dict[str, Any]], scored: Scored) -> list[Finding]:
    """Drift and breaches stand as found: confirming them anew would take calls."""
    found = [Finding(**finding) for finding in earlier]
    kept = [f for f in found if f.kind != "inconclusive" or f.suite in scored.problems]
    known = {finding.suite for finding in kept if finding.kind == "inconclusive"}
    return kept + [
        Finding(kind="inconclusive", suite=suite, summary=problem.summary)
        for suite, problem in scored.problems.items()
        if suite not in known
    ]
