"""Limits that a suite tests itself: their series, and when a breach opens and clears."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from driftmap_auditor.compare.statistics.baseline_state import OpenFinding, RunVersions
from driftmap_auditor.compare.statistics.design import Design
from driftmap_auditor.model.limits import LimitState, LimitTest
from driftmap_auditor.model.probes import Probe

CLEARLY_BACK = 0.5  # of the figure as first confirmed


@dataclass
class SuiteLimits:
    """One suite's tests in one run, by series id."""

    tests: Mapping[str, LimitTest] = field(default_factory=dict)
    earlier: Mapping[str, OpenFinding] = field(default_factory=dict)
    """The findings that were open before the run."""
    tested: bool = True
    """False where a problem kept the suite from testing any."""

    def confirmation(self) -> list[Sequence[Probe]]:
        """Each suspect's next round. A breach that is open needs no confirming again."""
        return [test.probes for name, test in self.tests.items() if name not in self.earlier]

    def open_findings(self, versions: RunVersions) -> dict[str, OpenFinding]:
        """Those that are open after the run."""
        found = {name: self._after(name, test, versions) for name, test in self.tests.items()}
        return {name: finding for name, finding in found.items() if finding}

    def _after(self, name: str, test: LimitTest, versions: RunVersions) -> OpenFinding | None:
        """A return that is less than clear has to show in two runs in a row."""
        earlier = self.earlier.get(name)
        if test.finding and (earlier or test.state == LimitState.PAST):
            onset = {"since": versions.at.isoformat(), "since_run": versions.run, "changed": {}}
            before = earlier.finding.details if earlier else onset
            details = before | test.finding.details | {"run": versions.run}
            finding = replace(test.finding, series=name, details=details)
            return OpenFinding(finding, earlier.size if earlier else test.size)
        if earlier is None:
            return None
        is_within = test.size <= test.bound
        if test.size < CLEARLY_BACK * earlier.size or (is_within and earlier.recovering):
            return None
        return replace(earlier, recovering=is_within)


def by_series(design: Design, tests: Sequence[LimitTest]) -> dict[str, LimitTest]:
    return {f"{design.name}/limit/{t.name}/{t.subject}/{design.conditions}": t for t in tests}
