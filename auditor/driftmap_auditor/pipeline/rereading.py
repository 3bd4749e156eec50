"""Reading a finished run's stored replies again, with today's readers. No call is made."""

from collections.abc import Mapping
from dataclasses import replace

from sqlmodel import Session, select

from driftmap_auditor import compare
from driftmap_auditor.evidence import chain
from driftmap_auditor.grade.grading import Exchanges, pending_grades, with_grades
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.grades import Grade
from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.probes import Answer, Exchange
from driftmap_auditor.model.results import RunResult
from driftmap_auditor.model.runs import RunKind, RunState
from driftmap_auditor.pipeline.audit import add_result
from driftmap_auditor.read.replies import read_reply
from driftmap_auditor.score.results import Scored, run_result, score_run
from driftmap_auditor.store import grades, runs
from driftmap_auditor.suites import find_suite, get_suite
from driftmap_core.clock import now
from driftmap_core.errors import ConfigError
from driftmap_core.settings import Settings
from driftmap_core.store import Store
from driftmap_core.store.tables.runs import Rereading, Result, Run


def rereadable(session: Session, route: str | None) -> list[Run]:
    query = (
        select(Run).where(Run.state == RunState.FINISHED, Run.kind != RunKind.TUNE).order_by(Run.id)
    )
    found = [run for run in session.exec(query) if route in (None, run.route)]
    return [run for run in found if not missing_suites(run)]


def reread(store: Store, settings: Settings, run: Run) -> int:
    """Returns how many readings changed. If any did, the run's result gains a revision."""
    if run.state != RunState.FINISHED or run.kind == RunKind.TUNE:
        raise ConfigError(f"run {run.id} is not a finished audit, so it has no scores to revise")
    if missing := missing_suites(run):
        raise ConfigError(f"run {run.id} needs the suite `{missing[0]}`, which is not installed")
    with store.transaction(exclusive=f"route {run.route}") as session:
        contexts = runs.load_contexts(session, run)
        before = {e.answer.probe.key: e for e in runs.load_exchanges(session, run.id)}
        after = {key: _read_again(exchange) for key, exchange in before.items()}
        reread = [new.answer for key, new in after.items() if new != before[key]]
        regraded = _changed_grades(session, run, after, contexts)
        if not (changed := len(reread) + len(regraded)):
            return 0
        after |= with_grades(after, regraded)
        revision = runs.next_revision(session, run.id)
        session.add_all(_row(run, revision, answer) for answer in reread)
        question_ids = runs.question_ids([grade.probe for grade in regraded])
        grades.save_grades(session, run.id, revision, regraded, question_ids)
        scored = score_run(list(after.values()), contexts)
        earlier = RunResult.from_json(session.get_one(Result, (run.id, revision - 1)).body)
        note = f"Read again by newer readers, which changed {changed:,} readings."
        findings, notes = _findings(earlier, scored), [*earlier.notes, note]
        revised = run_result(
            run, revision, scored, findings, compared=earlier.compared, notes=notes
        )
        result = add_result(session, revised, now())
        compare.reread(session, run, result, [e.answer for e in after.values()], contexts)
        chain.append(session, settings, result)
    return changed


def missing_suites(run: Run) -> list[str]:
    """Without these, the run cannot be scored again."""
    return [name for name in run.contexts if find_suite(name) is None]


def _changed_grades(
    session: Session, run: Run, exchanges: Exchanges, contexts: Mapping[str, Context]
) -> list[Grade]:
    """Computed grades whose value changed. The judge's are kept: asking again takes calls."""
    if any(exchange.expired for exchange in exchanges.values()):
        return []
    judged, ungraded = grades.judged(session, run.id), dict(exchanges)
    for key, exchange in exchanges.items():
        if (answer := exchange.answer).grades:
            probe = runs.question_id(answer.probe), answer.probe.repeat
            kept = {name: v for name, v in answer.grades.items() if (*probe, name) in judged}
            ungraded[key] = replace(exchange, answer=replace(answer, grades=kept))
    return [
        grade
        for grade in pending_grades(ungraded, contexts).computed
        if exchanges[grade.probe.key].answer.grades.get(grade.name, ...) != grade.value
    ]


def _read_again(exchange: Exchange) -> Exchange:
    if exchange.expired:
        return exchange
    probe = exchange.answer.probe
    reading = read_reply(get_suite(probe.suite), probe, exchange.reply)
    return replace(
        exchange, answer=replace(exchange.answer, outcome=reading.outcome, value=reading.value)
    )


def _row(run: Run, revision: int, answer: Answer) -> Rereading:
    return Rereading(
        run_id=run.id,
        revision=revision,
        question_id=runs.question_id(answer.probe),
        repeat=answer.probe.repeat,
        outcome=answer.outcome,
        value=runs.encode_value(answer.value),
    )


def _findings(earlier: RunResult, scored: Scored) -> list[Finding]:
    """Drift and breaches are kept unchanged, since confirming them again would take calls."""
    kept = [
        finding
        for finding in earlier.findings
        if finding.kind != "inconclusive"
        or finding.suite in scored.problems
        or not ((before := earlier.suites.get(str(finding.suite))) and before.problem)
    ]
    known = {finding.suite for finding in kept if finding.kind == "inconclusive"}
    return kept + [
        Finding(kind="inconclusive", suite=suite, summary=problem.summary)
        for suite, problem in scored.problems.items()
        if suite not in known
    ]
