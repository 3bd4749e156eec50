"""Baselines and open findings in memory, whether loaded from the store or from a file."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, Self

from driftmap_auditor.compare.statistics.estimates import Counts, Estimator, Moments
from driftmap_auditor.model.findings import Finding

FULL_BASELINE = 4  # runs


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
class OpenFinding:
    """A finding that has not cleared."""

    finding: Finding
    size: float
    """As first confirmed."""
    recovering: bool = False
    """Whether it seemed to have recovered in the last run. Stored under the key `calm`."""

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
    _moments: dict[tuple[Estimator, tuple[str, ...]], Moments] = field(default_factory=dict)

    def pooled(self, runs: tuple[str, ...]) -> Counts:
        return sum((self.runs[run][1] for run in runs[1:]), self.runs[runs[0]][1])

    def moments(self, estimator: Estimator, runs: tuple[str, ...]) -> Moments:
        if (estimator, runs) not in self._moments:
            self._moments[estimator, runs] = estimator.moments(self.pooled(runs))
        return self._moments[estimator, runs]
