"""A route audited daily by the product's own drift test, with its memory kept in this process."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta

import numpy as np

from driftmap_auditor.drift.estimates import Counts, Floats
from driftmap_auditor.drift.examination import Examination, Want
from driftmap_auditor.drift.judgement import Case, judge
from driftmap_auditor.drift.memory import Memory, Stamp, Step
from driftmap_auditor.drift.sheet import Extra, Sheet
from driftmap_auditor.findings import Finding
from driftmap_auditor.suites import get_suite
from driftmap_auditor.suites.suite import Plan, Scope
from driftmap_core.settings.audit import Limits, MinShift

SUITES = ("ivs", "norms", "nations")
COUNTRIES = ("JO", "JP", "BR")
Tables = Mapping[str, Floats]
"""A bot: its chances, by suite."""


def plan(suite: str, countries: Sequence[str] = COUNTRIES) -> Plan:
    return get_suite(suite).plan(Scope(profile="standard", countries=countries))


def lay_out(suite: str, countries: Sequence[str] = COUNTRIES) -> Sheet:
    """With limits that no bot here comes near, which still take their part of the budget."""
    far = Limits(distance=20, persona_gap=100, region_gap=100, refusal_rate=100)
    return Sheet(suite, plan(suite, countries), "standard", far)


def draw(table: Floats, calls: Extra, rng: np.random.Generator) -> Counts:
    rows = np.repeat(np.arange(len(table)), calls)
    # Each cell's chances add up to one, so cell i spans i to i + 1 of the running total.
    places = np.searchsorted(np.cumsum(table), rows + rng.uniform(1e-9, 1 - 1e-9, len(rows)))
    return np.bincount(places, minlength=table.size).reshape(table.shape).astype(float)


class Route:
    """A suite that is left out, to save time, keeps its share of the false-page budget."""

    def __init__(self, sheets: Sequence[Sheet], rng: np.random.Generator) -> None:
        self.sheets, self.rng = sheets, rng
        self.versions = {"policy": "cultural@1", "system_prompt": "1"}
        self.day = self.planned = self.confirming = 0
        self._steps: dict[str, list[Step]] = defaultdict(list)
        self._memories = {
            sheet.name: Memory(trail=lambda name: reversed(self._steps[name])) for sheet in sheets
        }

    def audit(self, tables: Tables) -> list[Finding]:
        """Returns the findings that are new today."""
        self.day += 1
        at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=self.day)
        stamp = Stamp(str(self.day), at, dict(self.versions))
        cases = [self._case(sheet, tables[sheet.name], stamp) for sheet in self.sheets]
        judge(cases, MinShift().points)
        new = []
        for case in cases:
            memory = case.examination.memory
            new += [finding for finding in case.findings if finding.measure not in memory.standing]
            self._remember(case, memory)
        return new

    @property
    def standing(self) -> int:
        return sum(len(memory.standing) for memory in self._memories.values())

    def _case(self, sheet: Sheet, table: Floats, stamp: Stamp) -> Case:
        planned = draw(table, sheet.repeats, self.rng)
        self.planned += int(sheet.repeats.sum())
        examination = Examination(
            sheet, self._memories[sheet.name], planned, min_shift=MinShift(), suites=len(SUITES)
        )
        first = self._confirm(table, examination.first_round())
        second = self._confirm(table, examination.second_round(first))
        return Case(examination, examination.outcomes(first, second), stamp, None)

    def _confirm(self, table: Floats, wants: Sequence[Want]) -> Counts:
        if not wants:
            return np.zeros(table.shape)
        calls = np.max([want.extra for want in wants], axis=0)
        self.confirming += int(calls.sum())
        return draw(table, calls, self.rng)

    def _remember(self, case: Case, memory: Memory) -> None:
        memory.standing, stamp = case.standing, case.stamp
        for name in case.joins:
            memory.runs[stamp.run] = stamp, case.examination.planned
            memory.baselines[name] = (*memory.baselines.get(name, ()), stamp.run)
        for outcome in case.outcomes:
            if look := outcome.screen:
                self._steps[outcome.series.id].append(Step(stamp, look.shift, look.error))
