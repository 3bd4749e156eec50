"""Finds the run in which a shift began, and its cause."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from driftmap_auditor.compare.statistics.baseline_state import PastShift, RunVersions
from driftmap_auditor.model.findings import Cause

CONFIG = ("system_prompt", "request", "upstream", "judge")
SHRINKAGE = 0.75  # a shift that was singled out for its size is overestimated
DECISIVE_LOG_ODDS = 4.6  # the log of odds of 100 to 1


@dataclass(frozen=True)
class Onset:
    since: RunVersions
    """The run in which the shift most likely first showed."""
    steady: RunVersions
    """The last run that surely came before it."""


def find_onset(
    shift: Sequence[float],
    now: RunVersions,
    past_shifts: Iterable[PastShift],
    baseline: Sequence[RunVersions],
) -> Onset:
    """Sums, from the newest run backwards, the log-odds that the shift was already present.

    So a harmless change of ours, followed by steady runs, is not blamed for a later shift, while a
    change whose small effect took several runs to catch still is.
    """
    expected = [SHRINKAGE * part for part in shift]
    since, steady, odds, best = now, baseline[-1], 0.0, 0.0
    for step in past_shifts:
        support = sum(e * (seen - e / 2) for e, seen in zip(expected, step.shift, strict=True))
        odds += support / step.error**2
        steady = baseline[0]  # the shift may have begun while the baseline was filling
        if odds > best:
            since, best = step.run_versions, odds
        elif odds < best - DECISIVE_LOG_ODDS:
            return Onset(since, step.run_versions)
    return Onset(since, steady)


def changes(before: RunVersions, now: RunVersions) -> dict[str, dict[str, Any]]:
    return {
        name: {"before": before.versions.get(name), "after": version}
        for name, version in now.versions.items()
        if before.versions.get(name) != version
    }


def find_cause(changed: Iterable[str], off_arm_moved: bool | None) -> Cause:
    """`off_arm_moved` is None where the policy-off arm looks moved but is not confirmed."""
    names = set(changed)
    if "reader" in names:
        return "unknown"
    if not names.isdisjoint(CONFIG):
        return "config" if "policy" not in names or off_arm_moved else "unknown"
    if "policy" not in names or off_arm_moved:
        return "upstream"
    return "unknown" if off_arm_moved is None else "policy"
