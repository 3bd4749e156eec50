"""What an audit found."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from driftmap_auditor.model.probes import Arm

Kind = Literal["drift", "breach", "inconclusive"]
Status = Literal["drift", "breach", "inconclusive", "ok"]
Cause = Literal["policy", "config", "upstream", "unknown"]


@dataclass(frozen=True, kw_only=True)
class Finding:
    """Its fields are the keys of an entry of `findings` in `audit --json`."""

    kind: Kind
    suite: str | None
    """None where the whole audit could not measure."""
    country: str | None = None
    policy: Arm | None = None
    cause: Cause = "unknown"
    summary: str
    """One plain sentence: what moved, by how much, since when and why."""
    measure: str | None = None
    """Names what is wrong, the same in each run that finds it. None for `inconclusive`."""
    attribute: str | None = None
    group: str | None = None
    """Where the finding is about one group of users: `NG` of the attribute `country`, say."""
    series: str | None = None
    """The series' id, where `measure` is the suite's own name for the measure; see `series_id`."""
    incident: bool = True
    """False where nobody should be paged, as for a suite declined from the start."""
    details: dict[str, Any] = field(default_factory=dict)


def series_id(finding: Mapping[str, Any]) -> str | None:
    """Of a finding as it is stored. It is the finding's identity in alerts and baselines."""
    found: str | None = finding.get("series") or finding["measure"]
    return found


def status_of(findings: Iterable[Finding], *, measured: bool) -> Status:
    """`measured` says whether any suite gave a measurement."""
    kinds = {finding.kind for finding in findings if finding.incident}
    order: tuple[Kind, ...] = ("drift", "breach", "inconclusive")
    return next((kind for kind in order if kind in kinds), "ok" if measured else "inconclusive")
