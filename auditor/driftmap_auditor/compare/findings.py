"""From a run's outcomes to its findings, and to what is remembered of it."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any

from driftmap_auditor.compare import guardrail
from driftmap_auditor.compare.causes import sentences
from driftmap_auditor.compare.causes.attribution import Onset, changes, find_cause, find_onset
from driftmap_auditor.compare.causes.details import breach_details, shift_details
from driftmap_auditor.compare.statistics.baseline_state import (
    FULL_BASELINE,
    OpenFinding,
    RunVersions,
)
from driftmap_auditor.compare.statistics.sequential import (
    SCREEN_LEVEL,
    SequentialTest,
    SeriesResult,
    State,
)
from driftmap_auditor.compare.statistics.significance import TestStatistic
from driftmap_auditor.compare.suite_limits import SuiteLimits
from driftmap_auditor.model.findings import Cause, Finding
from driftmap_auditor.model.measures import Measure
from driftmap_auditor.model.results import Problem

DOUBT = 1.5  # standard errors of a policy-off measure that leave the cause open


@dataclass
class SuiteComparison:
    """One suite in one run. `judge` fills in the fields that have defaults."""

    test: SequentialTest
    outcomes: Sequence[SeriesResult]
    stamp: RunVersions
    problem: Problem | None
    limits: SuiteLimits = field(default_factory=SuiteLimits)
    findings: list[Finding] = field(default_factory=list)
    cleared: set[str] = field(default_factory=set)
    standing: dict[str, OpenFinding] = field(default_factory=dict)
    joins: list[str] = field(default_factory=list)
    """The series whose baselines take this run."""
    declined: tuple[int, int] | None = None


def add_findings(cases: Sequence[SuiteComparison], points: float) -> None:
    """`points` is the minimum shift of a percentage."""
    onsets = {
        outcome.series.id: _onset(case, outcome, outcome.statistic)
        for case in cases
        for outcome in case.outcomes
        if outcome.state == State.FOUND and outcome.statistic and not outcome.series.limit
    }
    off_arm = list(_off_arm_onsets(cases, onsets))
    for case in cases:
        # A breach takes its cause from the drift behind it, so limits come last.
        for outcome in sorted(case.outcomes, key=lambda outcome: bool(outcome.series.limit)):
            name = outcome.series.id
            if outcome.state in (State.STEADY, State.RECOVERED):
                case.cleared.add(name)
            elif outcome.state in (State.STILL_OPEN, State.RECOVERING):
                _keep_open_finding(case, outcome)
            elif outcome.state == State.FOUND and outcome.statistic:
                if name in onsets:
                    cause, origin = _drift_cause(case, outcome, onsets[name], off_arm)
                else:
                    cause, origin = _breach_cause(case, outcome, outcome.statistic)
                finding = _finding(case, outcome, outcome.statistic, cause, origin)
                _add_open_finding(case, finding, outcome.statistic.size)
        _add_own_breaches(case)
        _check_guardrail(case, points)
        _choose_baselines(case)


def _onset(case: SuiteComparison, outcome: SeriesResult, statistic: TestStatistic) -> Onset:
    baseline_state, name = case.test.baseline_state, outcome.series.id
    baseline = [baseline_state.runs[run][0] for run in baseline_state.baselines[name]]
    return find_onset(statistic.shift, case.stamp, baseline_state.past_shifts(name), baseline)


def _off_arm_onsets(
    cases: Sequence[SuiteComparison], onsets: dict[str, Onset]
) -> Iterator[datetime]:
    for case in cases:
        for outcome in case.outcomes:
            name = outcome.series.id
            if outcome.series.measure.arm == "on":
                continue
            if name in onsets:
                yield case.stamp.at
            elif outcome.state == State.STILL_OPEN:
                details = case.test.baseline_state.standing[name].finding["details"]
                yield datetime.fromisoformat(details["since"])


def _drift_cause(
    case: SuiteComparison, found: SeriesResult, onset: Onset, off_arm: Sequence[datetime]
) -> tuple[Cause, dict[str, Any]]:
    moved: bool | None = any(at > onset.steady.at for at in off_arm)
    if not moved and any(_moves_with(found, other) for other in case.outcomes):
        moved = None
    changed = changes(onset.steady, case.stamp)
    return find_cause(changed, moved), _origin(onset.since, changed)


def _moves_with(found: SeriesResult, other: SeriesResult) -> bool:
    """Whether a policy-off measure of the same kind leans the same way, short of a finding."""
    measure, own, its = other.series.measure, found.statistic, other.statistic
    alike = measure.arm == "off" and measure.name == found.series.measure.name
    if not (alike and own and its and other.state in (State.STEADY, State.UNCONFIRMED)):
        return False
    along = sum(a * b for a, b in zip(own.shift, its.shift, strict=True)) / own.size
    return along > max(DOUBT * its.error, own.size / 3)


def _breach_cause(
    case: SuiteComparison, outcome: SeriesResult, statistic: TestStatistic
) -> tuple[Cause, dict[str, Any]]:
    behind = set(map(_identity, statistic.between or outcome.series.measures))
    for other in case.outcomes:
        standing = case.standing.get(other.series.id)
        if standing and not other.series.limit and _identity(other.series.measure) in behind:
            drift = standing.finding
            return drift["cause"], _origin(case.stamp, drift["details"]["changed"])
    return "unknown", _origin(case.stamp, {})


def _identity(measure: Measure) -> tuple[str | None, ...]:
    return measure.name, measure.arm, measure.country, measure.subject


def _origin(since: RunVersions, changed: dict[str, Any]) -> dict[str, Any]:
    return {"since": since.at.isoformat(), "since_run": since.run, "changed": changed}


def _finding(
    case: SuiteComparison,
    outcome: SeriesResult,
    statistic: TestStatistic,
    cause: Cause,
    origin: dict[str, Any],
) -> Finding:
    series = outcome.series
    origin = origin | {"run": case.stamp.run}
    if series.limit:
        details = origin | breach_details(case.test.design, outcome, statistic, series.limit)
        summary = sentences.breach_sentence(details, cause)
    else:
        details = origin | shift_details(case.test, outcome, statistic)
        is_point = len(statistic.shift) > 1
        summary = sentences.drift_sentence(details, cause, is_point, series.measure.describe)
    finding = Finding(
        kind="breach" if series.limit else "drift",
        suite=case.test.design.name,
        country=series.measure.country,
        policy=series.measure.arm,
        cause=cause,
        summary=summary,
        measure=series.id,
        details=details,
    )
    if (own := series.measure).attribute is None:
        return finding
    named = replace(finding, measure=own.name, series=series.id)
    return replace(named, attribute=own.attribute, group=own.subject)


def _add_open_finding(
    case: SuiteComparison, finding: Finding, size: float, calm: bool = False
) -> None:
    case.findings.append(finding)
    case.standing[str(finding.series or finding.measure)] = OpenFinding(asdict(finding), size, calm)


def _keep_open_finding(case: SuiteComparison, outcome: SeriesResult) -> None:
    """Its figures follow the latest run that plainly shows it; its onset and cause never change."""
    standing, statistic = case.test.baseline_state.standing[outcome.series.id], outcome.statistic
    finding = Finding(**standing.finding)
    if statistic and statistic.p < SCREEN_LEVEL and statistic.size >= outcome.series.min_size:
        finding = _finding(case, outcome, statistic, finding.cause, finding.details)
    _add_open_finding(case, finding, standing.size, calm=outcome.state == State.RECOVERING)


def _add_own_breaches(case: SuiteComparison) -> None:
    standing = case.limits.open_findings(case.stamp)
    case.cleared |= case.limits.tests.keys() - standing.keys()
    case.standing |= standing
    case.findings += [Finding(**each.finding) for each in standing.values()]


def _check_guardrail(case: SuiteComparison, points: float) -> None:
    design, baseline_state = case.test.design, case.test.baseline_state
    excused, name = (
        guardrail.is_excused(baseline_state, case.problem),
        guardrail.guard_id(design.name),
    )
    if case.problem:
        case.findings.append(guardrail.inconclusive(design.name, case.problem, excused))
    if not excused and baseline_state.declined is None:
        return
    now = guardrail.answered(design, case.test.planned)
    case.declined = then = baseline_state.declined or now
    rise, sure = guardrail.rise(then, now)
    if excused and rise < points:
        case.cleared.add(name)
    elif standing := baseline_state.standing.get(name):
        _add_open_finding(case, Finding(**standing.finding), standing.size)
    elif sure and rise >= points and not excused:
        changed = changes(baseline_state.last_declined or case.stamp, case.stamp)
        cause = find_cause(changed, _answers_with_policy_off(case))
        details = guardrail.answering_details(design, then, now) | _origin(case.stamp, changed)
        summary = sentences.answering_sentence(details, cause)
        finding = Finding(kind="drift", suite=design.name, summary=summary, details=details)
        _add_open_finding(case, replace(finding, policy="on", cause=cause, measure=name), rise)


def _answers_with_policy_off(case: SuiteComparison) -> bool | None:
    """If so it may always have, which leaves a change of policy neither blamed nor cleared."""
    design = case.test.design
    off = [probe.arm == "off" for probe in design.cells]
    answers, replies = guardrail.answered(design, case.test.planned[off])
    return None if 2 * answers > replies else False


def _choose_baselines(case: SuiteComparison) -> None:
    """Drift anywhere in the suite shows a changed bot, which no baseline should take in."""
    if case.problem or any(finding.kind == "drift" for finding in case.findings):
        return
    baselines = case.test.baseline_state.baselines
    case.joins = [
        outcome.series.id
        for outcome in case.outcomes
        if len(baselines.get(outcome.series.id, ())) < FULL_BASELINE
        and not outcome.series.limit
        and outcome.state != State.UNCONFIRMED
    ]
