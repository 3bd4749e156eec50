"""Baselines and open findings in memory, whether loaded from the store or from a file."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from driftmap_auditor.compare.statistics.budget import day_of
from driftmap_auditor.compare.statistics.estimates import (
    Counts,
    Deviation,
    Estimator,
    Floats,
    Moments,
)
from driftmap_auditor.model.findings import Finding


@dataclass(frozen=True)
class RunVersions:
    """A run, and the versions of all that can change a suite's answers."""

    run: str
    at: datetime
    versions: dict[str, Any]
    """`policy`, `system_prompt`, `request`, `upstream`, `model` and `reader`."""


@dataclass(frozen=True)
class PastShift:
    """How far a measure was from its baseline in one run."""

    run_versions: RunVersions
    shift: list[float]
    error: float


@dataclass(frozen=True)
class LaterRun:
    """A conclusive audit from which the wobble is learnt."""

    run: str
    at: datetime
    counts: Callable[[], Sequence[Counts]]
    """Of the planned probes and then, if it had any confirmation, of all its probes."""
    found: frozenset[str]
    """The series that had a finding in it."""
    reader: int | str | None = None
    """The label of what read its replies."""


class Reference(NamedTuple):
    """A baseline, for one family of measures."""

    estimator: Estimator
    runs: tuple[str, ...]
    left_out: frozenset[str] = frozenset()
    """Countries whose cells do not count."""


@dataclass(frozen=True)
class Deviations:
    """Of a baseline's runs, then of the `later` ones. The arrays are by run, then by measure;
    `shift` and `covariance` have a first axis for the planned probes and for all probes."""

    later: Sequence[LaterRun]
    days: NDArray[np.int64]
    shift: Floats
    covariance: Floats
    usable: NDArray[np.bool_]


@dataclass(frozen=True)
class OpenFinding:
    """A finding that has not cleared."""

    finding: Finding
    size: float
    """As first confirmed."""
    recovering: bool = False
    """Whether it seemed to have recovered in the last run. Stored under the key `calm`."""

    @property
    def covers(self) -> list[str]:
        """The series that moved together with the finding's own, and that one."""
        return list(self.finding.details.get("shared", {}).get("series", ()))

    def to_json(self) -> dict[str, Any]:
        """The value of the column `Series.standing`."""
        return {"finding": asdict(self.finding), "size": self.size, "calm": self.recovering}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(Finding(**stored["finding"]), stored["size"], stored["calm"])


@dataclass
class BaselineState:
    """Of one suite on one route. Series are named by their ids."""

    baselines: dict[str, tuple[str, ...]] = field(default_factory=dict)
    runs: dict[str, tuple[RunVersions, Counts]] = field(default_factory=dict)
    """At least those that some baseline pools."""
    later: Sequence[LaterRun] = ()
    """The oldest first. Replace it; do not change it in place."""
    audit_times: list[datetime] = field(default_factory=list)
    """When the suite's earlier audits began, over the last year."""
    open_findings: dict[str, OpenFinding] = field(default_factory=dict)
    past_shifts: Callable[[str], Iterable[PastShift]] = lambda _: ()
    """A series' runs against its present baseline, the newest first."""
    has_answered: bool = False
    """Whether the bot has ever done anything but decline the suite."""
    declined: tuple[int, int] | None = None
    """Answers and replies in its first run, where the bot declined it from the start."""
    last_declined: RunVersions | None = None
    cells_left_out: int = 0
    """Those that an older reader could not read, in runs that cannot be read again."""
    _moments: dict[Reference, Moments] = field(default_factory=dict)
    _deviations: dict[tuple[Reference, str], list[Deviation]] = field(default_factory=dict)
    _tables: dict[Reference, tuple[Sequence[LaterRun], Deviations]] = field(default_factory=dict)

    def pooled(self, runs: tuple[str, ...]) -> Counts:
        return sum((self.runs[run][1] for run in runs[1:]), self.runs[runs[0]][1])

    def moments(self, reference: Reference) -> Moments:
        if reference not in self._moments:
            estimator, runs, left_out = reference
            kept = ~np.isin(estimator.countries, list(left_out))
            self._moments[reference] = estimator.moments(self.pooled(runs)) * kept
        return self._moments[reference]

    def deviations(self, reference: Reference) -> Deviations:
        if reference in self._tables and self._tables[reference][0] is self.later:
            return self._tables[reference][1]
        own = [self._as_later(run) for run in reference.runs]
        later = [run for run in self.later if run.at > own[-1].at]
        rows = [self._deviation(reference, run) for run in (*own, *later)]
        table = Deviations(
            later,
            np.array([day_of(run.at).toordinal() for run in (*own, *later)]),
            np.array([[row[side].shift for row in rows] for side in (0, -1)]),
            np.array([[row[side].covariance for row in rows] for side in (0, -1)]),
            np.array([row[0].usable for row in rows]),
        )
        self._tables[reference] = self.later, table
        return table

    def _as_later(self, run: str) -> LaterRun:
        versions, counts = self.runs[run]
        return LaterRun(run, versions.at, lambda: [counts], frozenset())

    def _deviation(self, reference: Reference, run: LaterRun) -> list[Deviation]:
        if (reference, run.run) not in self._deviations:
            estimator, baseline = reference.estimator, self.moments(reference)
            self._deviations[reference, run.run] = [
                estimator.deviation(estimator.moments(counts), baseline) for counts in run.counts()
            ]
        return self._deviations[reference, run.run]
