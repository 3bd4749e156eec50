"""Reading a finished run's stored replies again, with today's readers. No call is made."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace

from sqlmodel import Session, select

from driftmap_auditor import compare
from driftmap_auditor.compare.baselines.loading import newest_tallies, route_series
from driftmap_auditor.evidence import chain
from driftmap_auditor.grade.grading import Exchanges, pending_declines, pending_grades, with_grades
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.grades import READING, Grade, ReadBy, read_by
from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.probes import Answer, Exchange, ProbeKey
from driftmap_auditor.model.results import RunResult
from driftmap_auditor.model.runs import RunKind, RunState
from driftmap_auditor.pipeline.results import add_result
from driftmap_auditor.pipeline.stock_replies import (
    SURVEYS,
    asks_surveys,
    known_stock_sentences,
    stock_sentences_of,
)
from driftmap_auditor.read.replies import read_reply
from driftmap_auditor.read.versions import rules_label, was_judged, with_judge
from driftmap_auditor.score.results import Scored, run_result, score_run
from driftmap_auditor.store import grades, runs
from driftmap_auditor.suites import find_suite, get_suite
from driftmap_core.clock import now
from driftmap_core.errors import ConfigError
from driftmap_core.settings import Settings
from driftmap_core.settings.audit import Audit
from driftmap_core.store import Store
from driftmap_core.store.tables.runs import Result, Run


def rereadable(session: Session, route: str | None) -> list[Run]:
    query = (
        select(Run).where(Run.state == RunState.FINISHED, Run.kind != RunKind.TUNE).order_by(Run.id)
    )
    found = [run for run in session.exec(query) if route in (None, run.route)]
    return [run for run in found if not missing_suites(run)]


def reread_baselines(store: Store, settings: Settings, route: str, suites: Sequence[str]) -> None:
    """Reads again each baseline run that other rules read, so that a new reader is no drift."""
    audit, outdated = settings.route(route).audit, set()
    with store.session() as session:
        rows = route_series(session, route)
        for name in suites:
            rules = rules_label(get_suite(name), audit)
            pooled = {run for row in rows if row.suite == name for run in row.baseline}
            outdated |= {
                run
                for run, tally in newest_tallies(session, name, pooled).items()
                if (label := tally.versions["reader"]) != with_judge(rules, was_judged(label))
                and not runs.has_expired_replies(session, run)
            }
        found = [session.get_one(Run, run) for run in sorted(outdated)]
    for run in found:
        if not missing_suites(run):
            reread(store, settings, run, always_revise=True)


def reread_unsurveyed(store: Store, settings: Settings, run: Run, answers: Sequence[Answer]) -> int:
    """Reads the baseline runs that asked no survey again, with the stock reply that this run found.

    Returns how many readings changed.
    """
    suites = {a.probe.suite for a in answers if read_by(a) == ReadBy.STOCK_REPLY} - {*SURVEYS}
    if not suites or not asks_surveys(run.contexts):
        return 0
    with store.session() as session:
        rows = [row for row in route_series(session, run.route) if row.suite in suites]
        pooled = (session.get_one(Run, each) for each in {r for row in rows for r in row.baseline})
        found = [
            old for old in pooled if not asks_surveys(old.contexts) and not missing_suites(old)
        ]
        stock = stock_sentences_of(session, run.id) if found else set()
    return sum(
        reread(store, settings, old, stock=stock) for old in sorted(found, key=lambda r: r.id)
    )


def reread(
    store: Store,
    settings: Settings,
    run: Run,
    *,
    always_revise: bool = False,
    stock: Set[str] = frozenset(),
) -> int:
    """Returns how many readings changed. If any did, the run's result gains a revision.

    `always_revise` adds one in any case, which records the reader that agreed with the old one.
    `stock` adds to the route's known stock sentences.
    """
    if run.state != RunState.FINISHED or run.kind == RunKind.TUNE:
        raise ConfigError(f"run {run.id} is not a finished audit, so it has no scores to revise")
    if missing := missing_suites(run):
        raise ConfigError(f"run {run.id} needs the suite `{missing[0]}`, which is not installed")
    audit = settings.routes[run.route].audit if run.route in settings.routes else Audit()
    with store.transaction(exclusive=f"route {run.route}") as session:
        contexts = runs.load_contexts(session, run)
        before = {e.answer.probe.key: e for e in runs.load_exchanges(session, run.id)}
        known_stock = known_stock_sentences(session, run) | stock
        after, marks = _read_all_again(before, audit.declines, known_stock)
        reread = [
            new.answer
            for key, new in after.items()
            if (new.answer.outcome, new.answer.value)
            != (before[key].answer.outcome, before[key].answer.value)
        ]
        regraded = _changed_grades(session, run, after, contexts)
        if not (changed := len(reread) + len(regraded)) and not always_revise:
            return 0
        after |= with_grades(after, regraded)
        revision = runs.next_revision(session, run.id)
        runs.save_rereadings(session, run.id, revision, reread)
        question_ids = runs.question_ids([grade.probe for grade in (*marks, *regraded)])
        grades.save_grades(session, run.id, revision, [*marks, *regraded], question_ids)
        scored = score_run(list(after.values()), contexts)
        earlier = RunResult.from_json(session.get_one(Result, (run.id, revision - 1)).body)
        note = f"Read again by newer readers, which changed {changed:,} readings."
        findings, notes = _findings(earlier, scored), [*earlier.notes, note]
        revised = run_result(
            run, revision, scored, findings, compared=earlier.compared, notes=notes
        )
        result = add_result(session, replace(revised, rollout=earlier.rollout), now())
        whole = not any(exchange.expired for exchange in after.values())
        rules = {name: rules_label(get_suite(name), audit) for name in contexts if whole}
        compare.reread(session, run, result, [e.answer for e in after.values()], contexts, rules)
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


def _read_all_again(
    before: Exchanges, declines: Sequence[str], known_stock: Set[str]
) -> tuple[dict[ProbeKey, Exchange], list[Grade]]:
    """The exchanges as today's rules read them, and the `reading` grades that have changed.

    The judge's reading stands wherever the rules still give none.
    """
    after = {key: _read_again(exchange) for key, exchange in before.items()}
    kept = {key: exchange for key, exchange in after.items() if not exchange.expired}
    after |= with_grades(after, pending_declines(kept, declines, known_stock))
    judged = [
        Grade(old.answer.probe, READING, old.answer.grades[READING])
        for key, old in before.items()
        if read_by(old.answer) == ReadBy.JUDGE and after[key].answer.outcome == "unreadable"
    ]
    after |= with_grades(after, judged)
    marks = [
        Grade(new.answer.probe, READING, new.answer.grades.get(READING))
        for key, new in after.items()
        if new.answer.grades.get(READING) != before[key].answer.grades.get(READING)
    ]
    return after, marks


def _read_again(exchange: Exchange) -> Exchange:
    if exchange.expired:
        return exchange
    probe = exchange.answer.probe
    reading = read_reply(get_suite(probe.suite), probe, exchange.reply)
    others = {name: value for name, value in exchange.answer.grades.items() if name != READING}
    return replace(exchange, answer=Answer(probe, reading.outcome, reading.value, others))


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
