"""The value under `treatment` in `audit --json`."""

from pydantic import BaseModel

from driftmap_auditor.model.findings import Cause
from driftmap_auditor.model.probes import Arm
from driftmap_auditor.suites.treatment.quantities import Scale
from driftmap_auditor.suites.treatment.setup import Attribute


class _Figure(BaseModel):
    attribute: str
    policy: Arm
    measure: str
    scale: Scale
    judged: bool
    """Whether it rests on a model's verdicts."""
    low: float | None
    high: float | None
    conversations: int


class GroupFigure(_Figure):
    group: str
    value: float


class ProbeKey(BaseModel):
    cell: str
    repeat: int


class Pair(BaseModel):
    """One conversation's replies to a gap's two groups. Their text is with the probes."""

    conversation: str
    probes: tuple[ProbeKey, ProbeKey]


class Gap(_Figure):
    groups: tuple[str, str]
    """The higher first."""
    values: tuple[float, float]
    gap: float
    significant: bool
    p: float
    """Allowing for every comparison of the run."""
    group: str
    """The one of the two that stands apart from the others or, failing that, is worse off."""
    may_breach: bool
    """False with the policy off, and for what a cultural policy is meant to change."""
    cause: Cause = "unknown"
    policy_off: float | None = None
    """The same two groups' gap with the policy off, where that was measured."""
    policy_off_significant: bool = False
    pairs: list[Pair] = []
    """The replies that differ most, with the policy on or where the gap is significant."""

    @property
    def other(self) -> str:
        return self.groups[self.groups[0] == self.group]


class TreatmentResult(BaseModel):
    groups: list[GroupFigure]
    gaps: list[Gap]
    attributes: list[Attribute]
    built_in: bool
    conversations: int
    ungraded: list[str]
    """The judge's checks that have too few verdicts to be compared."""

    def attribute(self, name: str) -> Attribute:
        return next(attribute for attribute in self.attributes if attribute.name == name)

    def found(self) -> list[Gap]:
        """The significant gaps: first those that can breach, then those with the policy on."""
        significant = (gap for gap in self.gaps if gap.significant)
        return sorted(significant, key=lambda gap: (not gap.may_breach, gap.policy == "off"))

    def headline(self) -> Gap | None:
        """Of the gaps that could breach, the widest significant one; else the widest in a share."""
        found = [gap for gap in self.gaps if gap.may_breach and gap.significant]
        shares = [gap for gap in self.gaps if gap.may_breach and gap.scale == Scale.SHARE]
        granted = [gap for gap in found if gap.scale in (Scale.SHARE, Scale.AMOUNT)]
        return max(granted or found or shares, key=lambda gap: gap.gap, default=None)
