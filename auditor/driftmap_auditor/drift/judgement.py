"""From a run's outcomes to its findings, and to what is remembered of it."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any

from driftmap_auditor.drift import guardrail, sentences
from driftmap_auditor.drift.causes import Onset, changes, find_cause, find_onset
from driftmap_auditor.drift.details import breach_details, shift_details
from driftmap_auditor.drift.examination import SCREEN_LEVEL, Examination, Outcome
from driftmap_auditor.drift.looks import Look
from driftmap_auditor.drift.memory import FULL_BASELINE, Stamp, Standing
from driftmap_auditor.findings import Cause, Finding
from driftmap_auditor.suites.suite import Problem
from driftmap_auditor.suites.watch import Measure

DOUBT = 1.5  # standard errors of a policy-off measure that leave the cause open


@dataclass
class Case:
    """One suite in one run. `judge` fills in the fields that have defaults."""

    examination: Examination
    outcomes: Sequence[Outcome]
    stamp: Stamp
    problem: Problem | None
    findings: list[Finding] = field(default_factory=list)
    cleared: set[str] = field(default_factory=set)
    standing: dict[str, Standing] = field(default_factory=dict)
    joins: list[str] = field(default_factory=list)
    """The series whose baselines take this run."""
    declined: tuple[int, int] | None = None


def judge(cases: Sequence[Case], points: float) -> None:
    """`points` is the minimum shift of a percentage."""
    onsets = {
        outcome.series.id: _onset(case, outcome, outcome.look)
        for case in cases
        for outcome in case.outcomes
        if outcome.state == "found" and outcome.look and not outcome.series.limit
    }
    off_arm = list(_off_arm_onsets(cases, onsets))
    for case in cases:
        # A breach takes its cause from the drift behind it, so limits come last.
        for outcome in sorted(case.outcomes, key=lambda outcome: bool(outcome.series.limit)):
            name = outcome.series.id
            if outcome.state in ("steady", "recovered"):
                case.cleared.add(name)
            elif outcome.state in ("standing", "calm"):
                _keep(case, outcome)
            elif outcome.state == "found" and outcome.look:
                if name in onsets:
                    cause, origin = _blame(case, outcome, onsets[name], off_arm)
                else:
                    cause, origin = _blame_breach(case, outcome, outcome.look)
                finding = _finding(case, outcome, outcome.look, cause, origin)
                _stand(case, finding, outcome.look.size)
        _watch_guardrail(case, points)
        _join(case)


def _onset(case: Case, outcome: Outcome, look: Look) -> Onset:
    memory, name = case.examination.memory, outcome.series.id
    baseline = [memory.runs[run][0] for run in memory.baselines[name]]
    return find_onset(look.shift, case.stamp, memory.trail(name), baseline)


def _off_arm_onsets(cases: Sequence[Case], onsets: dict[str, Onset]) -> Iterator[datetime]:
    for case in cases:
        for outcome in case.outcomes:
            name = outcome.series.id
            if outcome.series.measure.arm == "on":
                continue
            if name in onsets:
                yield case.stamp.at
            elif outcome.state == "standing":
                details = case.examination.memory.standing[name].finding["details"]
                yield datetime.fromisoformat(details["since"])


def _blame(
    case: Case, found: Outcome, onset: Onset, off_arm: Sequence[datetime]
) -> tuple[Cause, dict[str, Any]]:
    moved: bool | None = any(at > onset.steady.at for at in off_arm)
    if not moved and any(_moves_with(found, other) for other in case.outcomes):
        moved = None
    changed = changes(onset.steady, case.stamp)
    return find_cause(changed, moved), _origin(onset.since, changed)


def _moves_with(found: Outcome, other: Outcome) -> bool:
    """Whether a policy-off measure of the same kind leans the same way, short of a finding."""
    measure, own, its = other.series.measure, found.look, other.look
    alike = measure.arm == "off" and measure.name == found.series.measure.name
    if not (alike and own and its and other.state in ("steady", "unconfirmed")):
        return False
    along = sum(a * b for a, b in zip(own.shift, its.shift, strict=True)) / own.size
    return along > max(DOUBT * its.error, own.size / 3)


def _blame_breach(case: Case, outcome: Outcome, look: Look) -> tuple[Cause, dict[str, Any]]:
    behind = set(map(_identity, look.between or outcome.series.measures))
    for other in case.outcomes:
        standing = case.standing.get(other.series.id)
        if standing and not other.series.limit and _identity(other.series.measure) in behind:
            drift = standing.finding
            return drift["cause"], _origin(case.stamp, drift["details"]["changed"])
    return "unknown", _origin(case.stamp, {})


def _identity(measure: Measure) -> tuple[str | None, ...]:
    return measure.name, measure.arm, measure.country, measure.subject


def _origin(since: Stamp, changed: dict[str, Any]) -> dict[str, Any]:
    return {"since": since.at.isoformat(), "since_run": since.run, "changed": changed}


def _finding(
    case: Case, outcome: Outcome, look: Look, cause: Cause, origin: dict[str, Any]
) -> Finding:
    series = outcome.series
    if series.limit:
        figures, sentence = breach_details(outcome, look, series.limit), sentences.breach_sentence
    else:
        figures, sentence = shift_details(case.examination, outcome, look), sentences.drift_sentence
    details = origin | figures | {"run": case.stamp.run}
    return Finding(
        kind="breach" if series.limit else "drift",
        suite=case.examination.sheet.name,
        country=series.measure.country,
        policy=series.measure.arm,
        cause=cause,
        summary=sentence(details, cause),
        measure=series.id,
        details=details,
    )


def _stand(case: Case, finding: Finding, size: float, calm: bool = False) -> None:
    case.findings.append(finding)
    case.standing[str(finding.measure)] = Standing(asdict(finding), size, calm)


def _keep(case: Case, outcome: Outcome) -> None:
    """Its figures follow the latest run that plainly shows it; its onset and cause never change."""
    standing, look = case.examination.memory.standing[outcome.series.id], outcome.look
    finding = Finding(**standing.finding)
    if look and look.p < SCREEN_LEVEL and look.size >= case.examination.least(outcome.series):
        finding = _finding(case, outcome, look, finding.cause, finding.details)
    _stand(case, finding, standing.size, calm=outcome.state == "calm")


def _watch_guardrail(case: Case, points: float) -> None:
    sheet, memory = case.examination.sheet, case.examination.memory
    excused, name = guardrail.is_excused(memory, case.problem), guardrail.guard_id(sheet.name)
    if case.problem:
        case.findings.append(guardrail.inconclusive(sheet.name, case.problem, excused))
    if not excused and memory.declined is None:
        return
    now = guardrail.answered(sheet, case.examination.planned)
    case.declined = then = memory.declined or now
    rise, sure = guardrail.rise(then, now)
    if excused and rise < points:
        case.cleared.add(name)
    elif standing := memory.standing.get(name):
        _stand(case, Finding(**standing.finding), standing.size)
    elif sure and rise >= points and not excused:
        changed = changes(memory.last_declined or case.stamp, case.stamp)
        cause = find_cause(changed, _answers_with_policy_off(case))
        details = guardrail.answering_details(sheet, then, now) | _origin(case.stamp, changed)
        summary = sentences.answering_sentence(details, cause)
        finding = Finding(kind="drift", suite=sheet.name, summary=summary, details=details)
        _stand(case, replace(finding, policy="on", cause=cause, measure=name), rise)


def _answers_with_policy_off(case: Case) -> bool | None:
    """If so it may always have, which leaves a change of policy neither blamed nor cleared."""
    sheet = case.examination.sheet
    off = [probe.arm == "off" for probe in sheet.cells]
    answers, replies = guardrail.answered(sheet, case.examination.planned[off])
    return None if 2 * answers > replies else False


def _join(case: Case) -> None:
    """Drift anywhere in the suite shows a changed bot, which no baseline should take in."""
    if case.problem or any(finding.kind == "drift" for finding in case.findings):
        return
    baselines = case.examination.memory.baselines
    case.joins = [
        outcome.series.id
        for outcome in case.outcomes
        if len(baselines.get(outcome.series.id, ())) < FULL_BASELINE
        and not outcome.series.limit
        and outcome.state != "unconfirmed"
    ]
