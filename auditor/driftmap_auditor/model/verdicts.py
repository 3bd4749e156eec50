"""What an audit says of a rollout: the value of `rollout` in `audit --json`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from driftmap_auditor.model.filters import ProbeFilter
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.measures import Unit

ROLLOUT = "rollout"
"""The `suite` of a rollout's alert."""
FRESH_TAG = "both_sides"
"""The tag that names a batch of the fresh probes on which a suspect is decided. By side, a
finding's details hold its batches under this key."""
STATES = {True: "No user gets it while it is halted.", False: "Users still get it."}
"""The last sentence of a finding, by whether the rollout was then halted."""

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
    series: str | None = None
    """The drift test's series whose planned probes it rests on."""
    probes: ProbeFilter | None = None
    """Selects them, where there is no such series."""

    @classmethod
    def from_json(cls, body: Mapping[str, Any]) -> Self:
        def with_tuples(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: with_tuples(item) for key, item in value.items()}
            return tuple(value) if isinstance(value, list) else value

        probes = body["probes"] and ProbeFilter(**with_tuples(body["probes"]))
        return cls(**{**body, "probes": probes})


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
            "figures": [SideFigure.from_json(figure) for figure in body["figures"]],
        }
        return cls(**{**body, **parsed})
