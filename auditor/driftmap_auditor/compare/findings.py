"""Turns a run's test results into findings, and chooses the baselines that it extends."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from driftmap_auditor.compare import guardrail
from driftmap_auditor.compare.causes import sentences
from driftmap_auditor.compare.causes.attribution import Onset, changes, find_cause, find_onset
from driftmap_auditor.compare.causes.details import breach_details, shift_details
from driftmap_auditor.compare.causes.shared import shared_details
from driftmap_auditor.compare.statistics.baseline_state import (
    OpenFinding,
    RunVersions,
)
from driftmap_auditor.compare.statistics.design import Series
from driftmap_auditor.compare.statistics.sequential import (
    SequentialTest,
    SeriesResult,
    State,
)
from driftmap_auditor.compare.statistics.significance import TestStatistic
from driftmap_auditor.compare.suite_limits import SuiteLimits
from driftmap_auditor.model.findings import Cause, Finding
from driftmap_auditor.model.intervals import Z95
from driftmap_auditor.model.measures import Measure
from driftmap_auditor.model.results import Problem
from driftmap_auditor.model.runs import FULL_BASELINE

AMBIGUOUS_SHIFT_ERRORS = 1.5  # standard errors of policy-off shift that make a cause unknown


@dataclass
class SuiteComparison:
    """One suite in one run. `add_findings` fills in the fields that have defaults."""

    test: SequentialTest
    outcomes: Sequence[SeriesResult]
    run_versions: RunVersions
    problem: Problem | None
    limits: SuiteLimits = field(default_factory=SuiteLimits)
    findings: list[Finding] = field(default_factory=list)
    cleared: set[str] = field(default_factory=set)
    open_findings: dict[str, OpenFinding] = field(default_factory=dict)
    baseline_series: list[str] = field(default_factory=list)
    """The series whose baselines this run is added to."""
    declined: tuple[int, int] | None = None


def add_findings(suites: Sequence[SuiteComparison], points: float) -> None:
    """`points` is the minimum shift of a percentage."""
    onsets = {
        outcome.series.id: _onset(suite, outcome, outcome.statistic)
        for suite in suites
        for outcome in suite.outcomes
        if outcome.state == State.FOUND and outcome.statistic and not outcome.series.limit
    }
    off_arm = list(_off_arm_onsets(suites, onsets))
    advise = not any(each.test.design.suite.open_ended and not each.problem for each in suites)
    for suite in suites:
        _join_open_findings(suite, onsets, off_arm)
        # A breach takes its cause from the drift behind it, so limits come last.
        for outcome in sorted(suite.outcomes, key=lambda outcome: bool(outcome.series.limit)):
            name = outcome.series.id
            if outcome.state in (State.STEADY, State.RECOVERED):
                suite.cleared.add(name)
            elif outcome.state in (State.STILL_OPEN, State.RECOVERING):
                _keep_open_finding(suite, outcome)
            elif outcome.state == State.FOUND and outcome.statistic:
                if name in onsets:
                    cause, origin = _drift_cause(suite, outcome, onsets[name], off_arm)
                    origin["days"] = outcome.statistic.days
                else:
                    cause, origin = _breach_cause(suite, outcome, outcome.statistic)
                finding = _finding(suite, outcome, outcome.statistic, cause, origin)
                _add_open_finding(suite, finding, outcome.statistic.size)
        _add_own_breaches(suite)
        _check_guardrail(suite, points, advise)
        _choose_baselines(suite)


def _join_open_findings(
    suite: SuiteComparison, onsets: dict[str, Onset], off_arm: Sequence[datetime]
) -> None:
    """A shift that took longer to show joins the finding on the change that it began with."""
    shared = {n: f.finding for n, f in suite.test.baseline_state.open_findings.items() if f.covers}
    still_open = {o.series.id for o in suite.outcomes if o.state == State.STILL_OPEN}
    for outcome in suite.outcomes:
        if (onset := onsets.get(outcome.series.id)) is None:
            continue
        cause, _ = _drift_cause(suite, outcome, onset, off_arm)
        for name, finding in shared.items():
            since = datetime.fromisoformat(finding.details["since"])
            if name in still_open and finding.cause == cause and onset.steady.at < since:
                for each in suite.outcomes:
                    if each is outcome or each.lead == outcome.series.id:
                        each.state, each.lead = State.COVERED, name
                break


def _onset(suite: SuiteComparison, outcome: SeriesResult, statistic: TestStatistic) -> Onset:
    baseline_state, name = suite.test.baseline_state, outcome.series.id
    baseline = [baseline_state.runs[run][0] for run in baseline_state.baselines[name]]
    return find_onset(
        statistic.shift, suite.run_versions, baseline_state.past_shifts(name), baseline
    )


def _off_arm_onsets(
    suites: Sequence[SuiteComparison], onsets: dict[str, Onset]
) -> Iterator[datetime]:
    for suite in suites:
        for outcome in suite.outcomes:
            name = outcome.lead or outcome.series.id
            if outcome.series.measure.arm == "on":
                continue
            if name in onsets:
                yield suite.run_versions.at
            elif outcome.state in (State.STILL_OPEN, State.COVERED):
                details = suite.test.baseline_state.open_findings[name].finding.details
                yield datetime.fromisoformat(details["since"])


def _drift_cause(
    suite: SuiteComparison, found: SeriesResult, onset: Onset, off_arm: Sequence[datetime]
) -> tuple[Cause, dict[str, Any]]:
    moved: bool | None = any(at > onset.steady.at for at in off_arm)
    if not moved and any(_shifts_alike(found, other) for other in suite.outcomes):
        moved = None
    changed = changes(onset.steady, suite.run_versions)
    return find_cause(changed, moved), _origin(onset.since, changed)


def _shifts_alike(found: SeriesResult, other: SeriesResult) -> bool:
    """Whether a policy-off measure of the same name shifted the same way, without a finding."""
    measure, own, its = other.series.measure, found.statistic, other.statistic
    alike = measure.arm == "off" and measure.name == found.series.measure.name
    if not (alike and own and its and other.state in (State.STEADY, State.UNCONFIRMED)):
        return False
    along = sum(a * b for a, b in zip(own.shift, its.shift, strict=True)) / own.size
    return along > max(AMBIGUOUS_SHIFT_ERRORS * its.error, own.size / 3)


def _breach_cause(
    suite: SuiteComparison, outcome: SeriesResult, statistic: TestStatistic
) -> tuple[Cause, dict[str, Any]]:
    limited = set(map(_identity, statistic.between or outcome.series.measures))
    for other in suite.outcomes:
        open_finding = suite.open_findings.get(other.lead or other.series.id)
        if open_finding and not other.series.limit and _identity(other.series.measure) in limited:
            drift = open_finding.finding
            return drift.cause, _origin(suite.run_versions, drift.details["changed"])
    return "unknown", _origin(suite.run_versions, {})


def _identity(measure: Measure) -> tuple[str | None, ...]:
    return measure.name, measure.arm, measure.country, measure.subject


def _origin(since: RunVersions, changed: dict[str, Any]) -> dict[str, Any]:
    return {"since": since.at.isoformat(), "since_run": since.run, "changed": changed}


def _finding(
    suite: SuiteComparison,
    outcome: SeriesResult,
    statistic: TestStatistic,
    cause: Cause,
    origin: dict[str, Any],
) -> Finding:
    series = outcome.series
    origin = origin | {"run": suite.run_versions.run}
    if series.limit:
        details = origin | breach_details(suite.test.design, outcome, statistic, series.limit)
        summary = sentences.breach_sentence(details, cause)
    else:
        details = origin | shift_details(suite.test, outcome, statistic)
        details |= _shared(suite, series)
        summary = _drift_summary(series, details, cause)
    finding = Finding(
        kind="breach" if series.limit else "drift",
        suite=suite.test.design.name,
        country=_country(series, details),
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


def _shared(suite: SuiteComparison, lead: Series) -> dict[str, Any]:
    """The key `shared` of a finding's details, where it covers other series."""
    ids = {outcome.series.id for outcome in suite.outcomes if outcome.lead == lead.id}
    if earlier := suite.test.baseline_state.open_findings.get(lead.id):
        ids.update(earlier.covers)
    tested = [outcome.series for outcome in suite.outcomes]
    return {"shared": shared_details(suite.test.design, tested, {lead.id, *ids})} if ids else {}


def _drift_summary(series: Series, details: dict[str, Any], cause: Cause) -> str:
    measure = series.measure
    return sentences.drift_sentence(details, cause, len(measure.axes) > 1, measure.describe)


def _country(series: Series, details: dict[str, Any]) -> str | None:
    shared = details.get("shared", {"scope": "country", "value": series.measure.country})
    own: str | None = shared["value"] if shared["scope"] == "country" else None
    return own or details.get("mostly_in")


def _add_open_finding(
    suite: SuiteComparison, finding: Finding, size: float, recovering: bool = False
) -> None:
    suite.findings.append(finding)
    name = str(finding.series or finding.measure)
    suite.open_findings[name] = OpenFinding(finding, size, recovering)


def _keep_open_finding(suite: SuiteComparison, outcome: SeriesResult) -> None:
    """Updates its figures if this run shows the shift significantly; keeps onset and cause."""
    open_finding, statistic = (
        suite.test.baseline_state.open_findings[outcome.series.id],
        outcome.statistic,
    )
    finding = open_finding.finding
    if statistic and statistic.size >= max(Z95 * statistic.error, outcome.series.min_size):
        finding = _finding(suite, outcome, statistic, finding.cause, finding.details)
    elif shared := _shared(suite, outcome.series):
        details = finding.details | shared
        summary = _drift_summary(outcome.series, details, finding.cause)
        finding = replace(finding, details=details, summary=summary)
    _add_open_finding(
        suite, finding, open_finding.size, recovering=outcome.state == State.RECOVERING
    )


def _add_own_breaches(suite: SuiteComparison) -> None:
    still_open = suite.limits.open_findings(suite.run_versions)
    suite.cleared |= suite.limits.tests.keys() - still_open.keys()
    suite.open_findings |= still_open
    suite.findings += [each.finding for each in still_open.values()]


def _check_guardrail(suite: SuiteComparison, points: float, advise: bool) -> None:
    design, baseline_state = suite.test.design, suite.test.baseline_state
    expected, name = (
        guardrail.is_expected_refusal(baseline_state, suite.problem),
        guardrail.guard_id(design.name),
    )
    if suite.problem:
        suite.findings.append(guardrail.inconclusive(design.name, suite.problem, expected, advise))
    if not expected and baseline_state.declined is None:
        return
    now = guardrail.answered(design, suite.test.planned)
    suite.declined = then = baseline_state.declined or now
    rise, significant = guardrail.rise(then, now)
    if expected and rise < points:
        suite.cleared.add(name)
    elif open_finding := baseline_state.open_findings.get(name):
        _add_open_finding(suite, open_finding.finding, open_finding.size)
    elif significant and rise >= points and not expected:
        changed = changes(baseline_state.last_declined or suite.run_versions, suite.run_versions)
        cause = find_cause(changed, _answers_with_policy_off(suite))
        details = guardrail.answering_details(design, then, now) | _origin(
            suite.run_versions, changed
        )
        summary = sentences.answering_sentence(details, cause)
        finding = Finding(kind="drift", suite=design.name, summary=summary, details=details)
        _add_open_finding(suite, replace(finding, policy="on", cause=cause, measure=name), rise)


def _answers_with_policy_off(suite: SuiteComparison) -> bool | None:
    """None if most policy-off probes are answered, else False.

    The bot may always have answered those, so a change of policy is neither shown nor ruled out.
    """
    design = suite.test.design
    off = [probe.arm == "off" for probe in design.cells]
    answers, replies = guardrail.answered(design, suite.test.planned[off])
    return None if 2 * answers > replies else False


def _choose_baselines(suite: SuiteComparison) -> None:
    """Drift anywhere in the suite means that the bot changed, so the run extends no baseline."""
    if suite.problem or any(finding.kind == "drift" for finding in suite.findings):
        return
    baselines = suite.test.baseline_state.baselines
    suite.baseline_series = [
        outcome.series.id
        for outcome in suite.outcomes
        if len(baselines.get(outcome.series.id, ())) < FULL_BASELINE
        and not outcome.series.limit
        and outcome.state != State.UNCONFIRMED
    ]
