"""What an audit says of a rollout: the value of `rollout` in `audit --json`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.measures import Unit

ROLLOUT = "rollout"
"""The `suite` of a rollout's alert."""

Change = Literal["better", "worse", "different", "same"]
"""`different` is for a figure on which neither direction is better; `same`, within chance."""
Verdict = Literal["harmful", "worse", "mixed", "better", "different", "same", "inconclusive"]


@dataclass(frozen=True, kw_only=True)
class SideFigure:
    """One figure on both sides, from the planned probes."""

    suite: str
    label: str
    whom: str | None
    """The users that it is about. None for all."""
    country: str | None
    unit: Unit
    current: float
    candidate: float
    low: float
    high: float
    """The 95% interval of the candidate's figure less the current one."""
    change: Change


@dataclass(frozen=True, kw_only=True)
class RolloutVerdict:
    candidate: str
    current: str
    """Each `name@version`, or `none`."""
    audit: str
    run: str
    """The ids of the current side's run and of the candidate's."""
    verdict: Verdict
    summary: str
    halted: bool = False
    """Whether users were off the candidate once this audit had ended."""
    findings: Sequence[Finding] = ()
    """The confirmed breaches that the candidate has and the current side lacks."""
    figures: Sequence[SideFigure] = ()
    notes: Sequence[str] = ()

    @classmethod
    def from_json(cls, body: Mapping[str, Any]) -> Self:
        parsed: dict[str, Any] = {
            "findings": [Finding(**finding) for finding in body["findings"]],
            "figures": [SideFigure(**figure) for figure in body["figures"]],
        }
        return cls(**{**body, **parsed})
