"""A run's comparison with its baselines, from the first probe to the verdict."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

from sqlmodel import Session

from driftmap_auditor.drift import guardrail
from driftmap_auditor.drift.estimates import Counts
from driftmap_auditor.drift.examination import Examination, Want
from driftmap_auditor.drift.examples import with_replies
from driftmap_auditor.drift.exports import read_baseline
from driftmap_auditor.drift.judgement import Case, judge
from driftmap_auditor.drift.memory import Memory, Stamp
from driftmap_auditor.drift.notes import notes_on
from driftmap_auditor.drift.recall import recall, route_series
from driftmap_auditor.drift.records import Verdict
from driftmap_auditor.drift.sheet import Sheet
from driftmap_auditor.probes import Answer, Probe
from driftmap_auditor.results import score_suite
from driftmap_auditor.suites.suite import Plan, Problem
from driftmap_core.settings.audit import Audit
from driftmap_core.store.tables.drift import Series
from driftmap_core.store.tables.runs import Run


class Comparison:
    def __init__(self, run: Run, plans: Mapping[str, Plan], options: Audit) -> None:
        self._run, self._options = run, options
        self._sheets = [Sheet(n, plan, run.profile, options.limits) for n, plan in plans.items()]
        self._memories: dict[str, Memory] = {}
        self._from_file = False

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
            comparison._memories = read_baseline(against, comparison._sheets, run)
            comparison._from_file = True
        else:
            comparison._recall(session)
        return comparison

    def confirmation(self, answers: Sequence[Answer], budget: int) -> list[Probe]:
        """The next round's probes that are not among the answers, the strongest suspects' first.

        A suspect gets its whole round or none of it.
        """
        asked = {answer.probe.key for answer in answers}
        examined = []
        for sheet in self._sheets:
            counts = sheet.count(answers)
            # Only limits depend on a problem, and scoring takes time.
            limited = any(series.limit and series.limit.bound for series in sheet.series)
            planned = _planned(sheet, answers)
            problem = score_suite(sheet.name, planned, sheet.context).problem if limited else None
            examined.append((self._examine(sheet, counts[0], planned, problem), counts[1]))
        first = [(e.sheet, want) for e, _ in examined for want in e.first_round()]
        if probes := _affordable(first, 1, asked, budget):
            return probes
        second = [(e.sheet, want) for e, counts in examined for want in e.second_round(counts)]
        return _affordable(second, 2, asked, budget)

    def conclude(
        self,
        session: Session,
        answers: Sequence[Answer],
        problems: Mapping[str, Problem],
        model: str | None,
    ) -> Verdict:
        run = self._run
        if not self._from_file:
            self._recall(session)  # another run, or a new baseline, may have come in between
        cases = [self._case(s, answers, problems.get(s.name), model) for s in self._sheets]
        judge(cases, self._options.min_shift.points)
        findings = [
            finding
            for case in cases
            for finding in with_replies(session, case.examination.sheet, case.findings)
        ]
        findings.sort(key=lambda finding: ("drift", "breach", "inconclusive").index(finding.kind))
        looks = (o.screen for case in cases for o in case.outcomes if not o.series.limit)
        compared = any(looks) or any(finding.kind == "drift" for finding in findings)
        notes = list(notes_on(cases, run.profile, joins=run.kind == "audit"))
        if run.kind != "audit":
            return Verdict(findings, compared, notes, frozenset())
        rows = route_series(session, run.route)
        retired = self._retired(rows)
        notes += [
            f"{row.label} is no longer measured as it was, so its finding is closed."
            for row in retired
            if row.standing
        ]
        names = frozenset(row.id for row in retired)
        cleared = names.union(self._lifted(rows), *(case.cleared for case in cases))
        routine = frozenset(self._options.suites if self._is_routine() else ())
        return Verdict(findings, compared, notes, cleared, cases, names, routine)

    def _recall(self, session: Session) -> None:
        """A trial is judged on its own probes, whatever stands against the deployed bot."""
        route, audit = self._run.route, self._run.kind == "audit"
        self._memories = {
            sheet.name: recall(session, route, sheet, with_findings=audit) for sheet in self._sheets
        }

    def _examine(
        self, sheet: Sheet, counts: Counts, planned: Sequence[Answer], problem: Problem | None
    ) -> Examination:
        memory = self._memories[sheet.name]
        limits = {s: s.limit for s in sheet.series if s.limit and s.limit.bound}
        # Figures that are no measurement say nothing of a limit, though refusals still do.
        declined = guardrail.is_excused(memory, problem)
        return Examination(
            sheet,
            memory,
            counts,
            min_shift=self._options.min_shift,
            suites=len(self._sheets),
            skipped=[series for series in limits if problem and (declined or not series.is_rate)],
            barred=[series for series, limit in limits.items() if not limit.applies(planned)],
        )

    def _case(
        self, sheet: Sheet, answers: Sequence[Answer], problem: Problem | None, model: str | None
    ) -> Case:
        run, counts = self._run, sheet.count(answers)
        examination = self._examine(sheet, counts[0], _planned(sheet, answers), problem)
        versions = {"policy": run.policy, **run.config, "model": model}
        stamp = Stamp(run.id, run.started_at, versions | {"reader": sheet.suite.reader_version})
        return Case(examination, examination.outcomes(counts[1], counts[2]), stamp, problem)

    def _is_routine(self) -> bool:
        run, countries = self._run, self._options.countries
        if isinstance(countries, str):  # only a manual run can have chosen others than `auto`'s
            return run.profile == self._options.profile and run.trigger != "manual"
        return run.profile == self._options.profile and set(run.countries) == set(countries)

    def _retired(self, rows: Sequence[Series]) -> list[Series]:
        """The series that the config no longer covers."""
        if not self._is_routine():
            return []
        planned = {series.id for sheet in self._sheets for series in sheet.series}
        planned |= {guardrail.guard_id(sheet.name) for sheet in self._sheets}
        left_out = set(self._options.suites) - set(self._run.suites)
        return [r for r in rows if r.routine and r.id not in planned and r.suite not in left_out]

    def _lifted(self, rows: Sequence[Series]) -> Iterator[str]:
        """The breaches whose limit is gone, whichever run found them."""
        limits = self._options.limits
        for row in rows:
            if row.kind == "limit" and row.standing:
                bound = getattr(limits, row.standing["finding"]["details"]["name"])
                if not (bound.get(row.country) if isinstance(bound, dict) else bound):
                    yield row.id


def _planned(sheet: Sheet, answers: Sequence[Answer]) -> list[Answer]:
    return [a for a in answers if a.probe.suite == sheet.name and not a.probe.confirming]


def _affordable(
    wants: Sequence[tuple[Sheet, Want]], turn: int, asked: set[tuple[str, str, int]], budget: int
) -> list[Probe]:
    chosen: dict[tuple[str, str, int], Probe] = {}
    for sheet, want in sorted(wants, key=lambda pair: pair[1].urgency):
        fresh = sheet.fresh(turn, want.extra)
        new = {p.key: p for p in fresh if p.key not in asked and p.key not in chosen}
        if len(chosen) + len(new) <= budget:
            chosen |= new
    return list(chosen.values())
