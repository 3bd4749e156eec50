"""Compares a run with its baselines: chooses confirming probes, then gives the findings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

from sqlmodel import Session

from driftmap_auditor.compare import guardrail
from driftmap_auditor.compare.baselines.files import read_baseline
from driftmap_auditor.compare.baselines.loading import load_baseline, route_series
from driftmap_auditor.compare.baselines.older_readings import leave_out_unread_cells
from driftmap_auditor.compare.causes.examples import with_replies
from driftmap_auditor.compare.findings import SuiteComparison, add_findings
from driftmap_auditor.compare.notes import notes_on
from driftmap_auditor.compare.records import ComparisonResult
from driftmap_auditor.compare.statistics.baseline_state import (
    BaselineState,
    OpenFinding,
    RunVersions,
)
from driftmap_auditor.compare.statistics.budget import TRIAL_LEVEL, confirmation_cap, run_level
from driftmap_auditor.compare.statistics.design import Design
from driftmap_auditor.compare.statistics.estimates import Counts
from driftmap_auditor.compare.statistics.sequential import (
    ConfirmationRequest,
    SequentialTest,
)
from driftmap_auditor.compare.suite_limits import SuiteLimits, by_series
from driftmap_auditor.model.plans import Plan
from driftmap_auditor.model.probes import Answer, Probe
from driftmap_auditor.model.results import Problem, Scores
from driftmap_auditor.model.runs import RunKind, Trigger
from driftmap_auditor.read.versions import reader_label
from driftmap_auditor.score.results import score_suite
from driftmap_auditor.suites import find_suite, limit_of
from driftmap_core.settings.audit import Audit
from driftmap_core.store.tables.drift import Series, SeriesKind
from driftmap_core.store.tables.runs import Run


class Comparison:
    def __init__(self, run: Run, plans: Mapping[str, Plan], options: Audit) -> None:
        self._run, self._options = run, options
        self._designs = [Design(n, plan, run.profile, options) for n, plan in plans.items()]
        self._baseline_states: dict[str, BaselineState] = {}
        self._from_file = False
        self._scores: dict[tuple[str, int], Scores] = {}
        # A suite's own tests of its limits get as much of the run's budget as a suite does.
        self._shares = sum(1 + bool(design.suite.check_limits) for design in self._designs)

    @classmethod
    def load(
        cls,
        session: Session,
        run: Run,
        plans: Mapping[str, Plan],
        options: Audit,
        against: Path | None = None,
    ) -> Self:
        """Raises `ConfigError` where `against` is no baseline for this run."""
        comparison = cls(run, plans, options)
        if against:
            comparison._baseline_states = read_baseline(against, comparison._designs, run)
            comparison._from_file = True
            comparison._leave_out_unread_cells()
        else:
            comparison._load_baselines(session)
        return comparison

    def confirmation_probes(self, answers: Sequence[Answer], budget: int) -> list[Probe]:
        """The next round's confirming probes that are not yet among the answers.

        The strongest evidence comes first. A flagged series gets its whole round or none of it.
        """
        asked = {answer.probe.key for answer in answers}
        spent = sum(answer.probe.confirming for answer in answers)
        budget = min(budget, confirmation_cap(len(answers) - spent) - spent)
        own = [probes for d in self._designs for probes in self._limits(d, answers).confirmation()]
        if probes := _within_budget(own, asked, budget):
            return probes
        tests = []
        for design in self._designs:
            counts = design.count(answers)
            # Only limits depend on a problem, and scoring takes time.
            limited = any(series.limit and series.limit.bound for series in design.series)
            planned = _planned(design, answers)
            problem = self._score(design, planned).problem if limited else None
            tests.append((self._test(design, counts[0], planned, problem), counts[1]))
        first = [(test.design, request) for test, _ in tests for request in test.first_round()]
        if probes := _within_budget(_rounds(first, 1), asked, budget):
            return probes
        second = [
            (test.design, request)
            for test, counts in tests
            for request in test.second_round(counts)
        ]
        return _within_budget(_rounds(second, 2), asked, budget)

    def conclude(
        self,
        session: Session,
        answers: Sequence[Answer],
        problems: Mapping[str, Problem],
        model: str | None,
    ) -> ComparisonResult:
        run = self._run
        if not self._from_file:
            # Another run, or a new baseline, may have come in between.
            self._load_baselines(session)
        suites = [
            self._compare_suite(s, answers, problems.get(s.name), model) for s in self._designs
        ]
        add_findings(suites, self._options.min_shift.points)
        findings = [
            finding
            for suite in suites
            for finding in with_replies(session, suite.test.design, suite.findings)
        ]
        findings.sort(key=lambda finding: ("drift", "breach", "inconclusive").index(finding.kind))
        statistics = (o.screen for suite in suites for o in suite.outcomes if not o.series.limit)
        compared = any(statistics) or any(finding.kind == "drift" for finding in findings)
        notes = list(notes_on(suites, run.profile, extends_baselines=run.kind == RunKind.AUDIT))
        if run.kind != RunKind.AUDIT:
            return ComparisonResult(findings, compared, notes, frozenset())
        rows = route_series(session, run.route)
        retired = self._retired_series(rows, suites)
        notes += [
            f"{row.label} is no longer measured as it was, so its finding is closed."
            for row in retired
            if row.standing
        ]
        names = frozenset(row.id for row in retired)
        cleared = names.union(
            self._breaches_without_limit(rows), *(suite.cleared for suite in suites)
        )
        routine = frozenset(self._options.suite_names if self._is_routine() else ())
        return ComparisonResult(findings, compared, notes, cleared, suites, names, routine)

    def _load_baselines(self, session: Session) -> None:
        """A trial ignores the deployed bot's open findings, so only its own probes count."""
        audit = self._run.kind == RunKind.AUDIT
        self._baseline_states = {
            design.name: load_baseline(session, self._run, design, with_findings=audit)
            for design in self._designs
        }
        self._leave_out_unread_cells()

    def _leave_out_unread_cells(self) -> None:
        for design in self._designs:
            reader = reader_label(design.suite, self._options)
            leave_out_unread_cells(self._baseline_states[design.name], design, reader)

    def _level(self, design: Design) -> float:
        """The suite's chance of a false page in this run."""
        if self._run.kind != RunKind.AUDIT:
            return TRIAL_LEVEL / self._shares
        earlier = self._baseline_states[design.name].audit_times
        return run_level(self._run.started_at, earlier) / self._shares

    def _score(self, design: Design, planned: Sequence[Answer]) -> Scores:
        """Kept from round to round, unless a late grade has arrived."""
        key = design.name, sum(1 + len(answer.grades) for answer in planned)
        if key not in self._scores:
            self._scores[key] = score_suite(design.name, planned, design.context)
        return self._scores[key]

    def _limits(self, design: Design, answers: Sequence[Answer]) -> SuiteLimits:
        if (check := design.suite.check_limits) is None:
            return SuiteLimits()
        if (scores := self._score(design, _planned(design, answers))).problem:
            return SuiteLimits(tested=False)
        own = [answer for answer in answers if answer.probe.suite == design.name]
        tests = check(own, scores, design.context, self._options, self._level(design))
        return SuiteLimits(
            by_series(design, tests), self._baseline_states[design.name].open_findings
        )

    def _test(
        self, design: Design, counts: Counts, planned: Sequence[Answer], problem: Problem | None
    ) -> SequentialTest:
        baseline_state = self._baseline_states[design.name]
        limits = {s: s.limit for s in design.series if s.limit and s.limit.bound}
        # With a problem, limits on scores cannot be tested, though the refusal limit can.
        declined = guardrail.is_expected_refusal(baseline_state, problem)
        return SequentialTest(
            design,
            baseline_state,
            counts,
            at=self._run.started_at,
            level=self._level(design),
            alone=self._run.kind != RunKind.AUDIT,
            skipped=[series for series in limits if problem and (declined or not series.is_rate)],
            recovery_only=[
                series for series, limit in limits.items() if not limit.applies(planned)
            ],
        )

    def _compare_suite(
        self, design: Design, answers: Sequence[Answer], problem: Problem | None, model: str | None
    ) -> SuiteComparison:
        run, counts = self._run, design.count(answers)
        test = self._test(design, counts[0], _planned(design, answers), problem)
        versions = {"policy": run.policy, **run.config, "model": model}
        run_versions = RunVersions(
            run.id, run.started_at, versions | {"reader": reader_label(design.suite, self._options)}
        )
        outcomes = test.outcomes(counts[1], counts[2])
        return SuiteComparison(test, outcomes, run_versions, problem, self._limits(design, answers))

    def _is_routine(self) -> bool:
        run, countries = self._run, self._options.countries
        if isinstance(countries, str):  # only a manual run can have chosen others than `auto`'s
            return run.profile == self._options.profile and run.trigger != Trigger.MANUAL
        return run.profile == self._options.profile and set(run.countries) == set(countries)

    def _retired_series(
        self, rows: Sequence[Series], suites: Sequence[SuiteComparison]
    ) -> list[Series]:
        """The series that the config no longer covers."""
        if not self._is_routine():
            return []
        planned = {series.id for design in self._designs for series in design.series}
        planned |= {guardrail.guard_id(design.name) for design in self._designs}
        planned |= {name for suite in suites for name in suite.limits.tests}
        untested = {suite.test.design.name for suite in suites if not suite.limits.tested}
        planned |= {r.id for r in rows if r.kind == SeriesKind.LIMIT and r.suite in untested}
        left_out = set(self._options.suite_names) - {design.name for design in self._designs}
        return [r for r in rows if r.routine and r.id not in planned and r.suite not in left_out]

    def _breaches_without_limit(self, rows: Sequence[Series]) -> Iterator[str]:
        """The breaches whose limit is gone, whichever run found them."""
        for row in rows:
            unknown = row.suite in self._options.suite_names and find_suite(row.suite) is None
            if row.kind == SeriesKind.LIMIT and row.standing and not unknown:
                key = OpenFinding.from_json(row.standing).finding.details["name"]
                if not limit_of(self._options, row.suite, key, row.country):
                    yield row.id


def _planned(design: Design, answers: Sequence[Answer]) -> list[Answer]:
    return [a for a in answers if a.probe.suite == design.name and not a.probe.confirming]


def _rounds(
    requests: Sequence[tuple[Design, ConfirmationRequest]], round_: int
) -> Iterator[list[Probe]]:
    for design, request in sorted(requests, key=lambda pair: pair[1].priority):
        yield design.fresh(round_, request.extra)


def _within_budget(
    rounds: Iterable[Sequence[Probe]], asked: set[tuple[str, str, int]], budget: int
) -> list[Probe]:
    chosen: dict[tuple[str, str, int], Probe] = {}
    for fresh in rounds:
        new = {p.key: p for p in fresh if p.key not in asked and p.key not in chosen}
        if len(chosen) + len(new) <= budget:
            chosen |= new
    return list(chosen.values())
