"""From a run's stored probes to the result that `audit --json` prints."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from driftmap_auditor.model.figures import Figure
from driftmap_auditor.model.filters import REPLIED, ProbeFilter
from driftmap_auditor.model.findings import Finding, status_of
from driftmap_auditor.model.grades import ReadBy, read_by
from driftmap_auditor.model.intervals import percent, wilson
from driftmap_auditor.model.money import reported_total
from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.probes import Answer, Exchange, Outcome
from driftmap_auditor.model.results import Problem, RunResult, Scores, SuiteResult, Tokens
from driftmap_auditor.model.runs import RunKind
from driftmap_auditor.model.suite import Suite
from driftmap_auditor.score.unreadable import one_sided
from driftmap_auditor.suites import find_suite, get_suite
from driftmap_core.store.tables.runs import Run

MAX_ERROR_SHARE = 0.1
MAX_UNUSABLE_SHARE = 0.5
RATES: dict[str, Outcome] = {"refusal_rate": "refused", "unreadable_rate": "unreadable"}
_UNUSABLE = {
    "unreadable": "held no answer that could be read",
    "truncated": "were cut off by a token limit before their answer",
    "tool_call": "were tool calls, not answers",
}


@dataclass(frozen=True)
class Scored:
    """A run's probes and, by suite, their scores."""

    exchanges: Sequence[Exchange]
    scores: dict[str, Scores]

    @property
    def problems(self) -> dict[str, Problem]:
        return {name: scores.problem for name, scores in self.scores.items() if scores.problem}

    @property
    def model(self) -> str | None:
        names = Counter(filter(None, (exchange.reply.model for exchange in self.exchanges)))
        return names.most_common(1)[0][0] if names else None


def score_run(exchanges: Sequence[Exchange], contexts: Mapping[str, Context]) -> Scored:
    by_suite = _planned_answers(exchanges)
    scores = {
        name: score_suite(name, by_suite[name], context)
        for name, context in contexts.items()
        if name in by_suite and find_suite(name)
    }
    return Scored(exchanges, scores)


def score_suite(name: str, answers: Sequence[Answer], context: Context) -> Scores:
    """The suite's own scores, with the problems that any suite can have."""
    suite = get_suite(name)
    scores = suite.score(answers, context)
    counts, total = Counter[str](answer.outcome for answer in answers), len(answers)
    if counts["error"] > MAX_ERROR_SHARE * total:
        problem = Problem("error", f"{counts['error']} of {total} probes ended in an error.")
    elif not suite.open_ended and sum(counts[o] for o in _UNUSABLE) > MAX_UNUSABLE_SHARE * total:
        worst = max(_UNUSABLE, key=counts.__getitem__)
        problem = Problem(worst, f"{counts[worst]} of {total} replies {_UNUSABLE[worst]}.")
    else:
        return _with_reading_notes(suite, scores, answers)
    return replace(scores, problem=problem, summary=[problem.summary, *scores.summary])


def _with_reading_notes(suite: Suite, scores: Scores, answers: Sequence[Answer]) -> Scores:
    summary, caveats = list(scores.summary), list(scores.caveats)
    if suite.sides and not scores.problem and (uneven := one_sided(answers, suite.sides)):
        summary.append(f"{uneven}.")
        caveats.append(uneven)
    if judged := _read_by(answers).get(ReadBy.JUDGE):
        summary.append(
            f"{judged:,} of {len(answers):,} replies were read by the judge, a model, since no "
            "rule could read them."
        )
    return replace(scores, summary=summary, caveats=caveats)


def _read_by(answers: Sequence[Answer]) -> dict[str, int]:
    read = (read_by(answer) for answer in answers if answer.outcome != "unreadable")
    return dict(sorted(Counter(by.value for by in read if by).items()))


def _planned_answers(exchanges: Sequence[Exchange]) -> dict[str, list[Answer]]:
    """Confirmation is asked because a figure looked odd, so it would bias the scores."""
    by_suite = defaultdict(list)
    for answer in sorted((e.answer for e in exchanges), key=lambda answer: answer.probe.key):
        if not answer.probe.confirming:
            by_suite[answer.probe.suite].append(answer)
    return by_suite


def run_result(
    run: Run,
    revision: int,
    scored: Scored,
    findings: Sequence[Finding] = (),
    *,
    compared: bool = False,
    notes: Sequence[str] = (),
) -> RunResult:
    replies = [exchange.reply for exchange in scored.exchanges]
    by_suite = _planned_answers(scored.exchanges)
    return RunResult(
        run=run.id,
        route=run.route,
        status=status_of(findings, measured=len(scored.problems) < len(scored.scores)),
        compared=compared,
        calls=run.calls,
        findings=findings,
        revision=revision,
        kind=RunKind(run.kind),
        profile=run.profile,
        countries=run.countries,
        policy=run.policy,
        model=scored.model,
        started_at=run.started_at,
        probes=len(replies),
        confirming=sum(exchange.answer.probe.confirming for exchange in scored.exchanges),
        tokens=Tokens(
            reported_total(reply.prompt_tokens for reply in replies),
            reported_total(reply.completion_tokens for reply in replies),
            reported_total(reply.cached_tokens for reply in replies),
        ),
        cost=run.cost,
        currency=run.currency,
        suites={n: _suite_result(n, scores, by_suite[n]) for n, scores in scored.scores.items()},
        notes=notes,
    )


def _suite_result(name: str, scores: Scores, answers: Sequence[Answer]) -> SuiteResult:
    counts = Counter(answer.outcome for answer in answers)
    return SuiteResult(
        data=scores.data,
        summary=scores.summary,
        problem=scores.problem,
        caveats=scores.caveats,
        read_by=_read_by(answers),
        outcomes={outcome: counts[outcome] for outcome in get_args(Outcome)},
        reader_version=get_suite(name).reader_version,
    )


def result_figures(name: str, result: SuiteResult) -> list[Figure]:
    """The suite's own figures, if it is installed, then its refusal and unreadable rates."""
    suite, counts = find_suite(name), result.outcomes
    figures = list(suite.figures(result.data)) if suite else []
    replies = sum(counts.values()) - counts["error"]
    for key, outcome in RATES.items():
        if outcome == "unreadable" and suite and suite.open_ended:
            continue
        low, high = wilson(counts[outcome], replies)
        value, label = percent(counts[outcome], replies), f"Replies {outcome}"
        probes = ProbeFilter(outcome=REPLIED)
        figures.append(
            Figure(
                name=key,
                label=label,
                value=value,
                unit="percent",
                low=low,
                high=high,
                probes=probes,
            )
        )
    return figures
