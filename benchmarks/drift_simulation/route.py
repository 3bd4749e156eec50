"""A route audited daily by the product's own drift test, with its baselines held in memory."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta

import numpy as np

from driftmap_auditor.compare.findings import SuiteComparison, add_findings
from driftmap_auditor.compare.statistics.baseline_state import (
    BaselineState,
    LaterRun,
    PastShift,
    RunVersions,
)
from driftmap_auditor.compare.statistics.budget import TRIAL_LEVEL, run_level
from driftmap_auditor.compare.statistics.change_point import MAX_LATER_DAYS
from driftmap_auditor.compare.statistics.design import Design, Extra
from driftmap_auditor.compare.statistics.estimates import Counts, Floats
from driftmap_auditor.compare.statistics.sequential import (
    ConfirmationRequest,
    SequentialTest,
    State,
)
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.plans import Plan, Scope
from driftmap_auditor.suites import get_suite
from driftmap_core.settings.audit import Audit, Limits, MinShift

SUITES = ("ivs", "norms", "nations")
COUNTRIES = ("JO", "JP", "BR")
Tables = Mapping[str, Floats]
"""A bot: its chances, by suite."""


def plan(suite: str, countries: Sequence[str] = COUNTRIES) -> Plan:
    return get_suite(suite).plan(Scope(profile="standard", countries=countries))


def design_for(suite: str, countries: Sequence[str] = COUNTRIES) -> Design:
    """With limits that no bot here comes near, which still take their part of the budget."""
    far = Limits(distance=20, persona_gap=100, region_gap=100, refusal_rate=100)
    return Design(suite, plan(suite, countries), "standard", Audit(limits=far))


def draw(table: Floats, calls: Extra, rng: np.random.Generator) -> Counts:
    rows = np.repeat(np.arange(len(table)), calls)
    # Each cell's chances add up to one, so cell i spans i to i + 1 of the running total.
    places = np.searchsorted(np.cumsum(table), rows + rng.uniform(1e-9, 1 - 1e-9, len(rows)))
    return np.bincount(places, minlength=table.size).reshape(table.shape).astype(float)


class Route:
    """A suite that is left out, to save time, keeps its share of the false-page budget."""

    def __init__(self, designs: Sequence[Design], rng: np.random.Generator) -> None:
        self.designs, self.rng = designs, rng
        self.versions = {"policy": "cultural@1", "system_prompt": "1"}
        self.day = self.planned = self.confirming = 0
        self._past_shifts: dict[str, list[PastShift]] = defaultdict(list)
        self._baseline_states = {
            design.name: BaselineState(past_shifts=lambda name: reversed(self._past_shifts[name]))
            for design in designs
        }

    def audit(self, tables: Tables, trial: bool = False) -> list[Finding]:
        """Returns the findings that are new today. A trial leaves the route as it was."""
        day = self.day + 1
        at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=day)
        run_versions = RunVersions(str(day), at, dict(self.versions))
        suites = [
            self._compare_suite(design, tables[design.name], run_versions, trial)
            for design in self.designs
        ]
        add_findings(suites, MinShift().points)
        if trial:
            return [finding for suite in suites for finding in suite.findings]
        self.day, new = day, []
        for suite in suites:
            baseline_state = suite.test.baseline_state
            new += [
                finding
                for finding in suite.findings
                if finding.measure not in baseline_state.open_findings
            ]
            self._update_baselines(suite, baseline_state)
        return new

    @property
    def open_findings(self) -> int:
        return sum(
            len(baseline_state.open_findings) for baseline_state in self._baseline_states.values()
        )

    def _compare_suite(
        self, design: Design, table: Floats, run_versions: RunVersions, trial: bool
    ) -> SuiteComparison:
        planned = draw(table, design.repeats, self.rng)
        self.planned += int(design.repeats.sum())
        state, at = self._baseline_states[design.name], run_versions.at
        level = (TRIAL_LEVEL if trial else run_level(at, state.audit_times)) / len(SUITES)
        test = SequentialTest(design, state, planned, at=at, level=level, alone=trial)
        first = self._confirm(table, test.first_round())
        second = self._confirm(table, test.second_round(first))
        return SuiteComparison(test, test.outcomes(first, second), run_versions, None)

    def _confirm(self, table: Floats, requests: Sequence[ConfirmationRequest]) -> Counts:
        if not requests:
            return np.zeros(table.shape)
        calls = np.max([request.extra for request in requests], axis=0)
        self.confirming += int(calls.sum())
        return draw(table, calls, self.rng)

    def _update_baselines(self, suite: SuiteComparison, baseline_state: BaselineState) -> None:
        baseline_state.open_findings, run_versions = suite.open_findings, suite.run_versions
        for outcome in suite.outcomes:
            if (screen := outcome.screen) and not outcome.series.limit:
                error = suite.test.full_error(outcome.series, screen)
                self._past_shifts[outcome.series.id].append(
                    PastShift(run_versions, screen.shift, error)
                )
        for name in suite.baseline_series:
            baseline_state.runs[run_versions.run] = run_versions, suite.test.planned
            baseline_state.baselines[name] = (
                *baseline_state.baselines.get(name, ()),
                run_versions.run,
            )
        test, steady = suite.test, (State.UNTESTED, State.STEADY, State.RECOVERED)
        counts = [test.planned] + [test.all_counts] * bool((test.all_counts != test.planned).any())
        found = frozenset(o.series.id for o in suite.outcomes if o.state not in steady)
        run = LaterRun(run_versions.run, run_versions.at, lambda: counts, found)
        baseline_state.later = [*baseline_state.later, run][-MAX_LATER_DAYS:]
        baseline_state.audit_times.append(run_versions.at)
