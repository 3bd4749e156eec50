"""Limits that a suite tests by a method of its own, where a `Limit` on summed scores cannot."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.measures import Unit
from driftmap_auditor.model.probes import Probe


class LimitState(Enum):
    STEADY = auto()
    """The planned probes do not show the figure past its limit."""
    SUSPECT = auto()
    """They do, and confirmation is yet to come."""
    UNCONFIRMED = auto()
    """They do, but fresh probes did not bear it out."""
    PAST = auto()
    """Confirmed: a breach."""


@dataclass(frozen=True, kw_only=True)
class LimitTest:
    """One figure against its limit, with the policy on, on the answers that there are so far."""

    name: str
    """The limit's key under `limits`."""
    subject: str
    """Tells it from the suite's other tests of that limit, and is the same in every run."""
    label: str
    """Can start a sentence."""
    unit: Unit
    bound: float
    size: float
    """The figure, on the planned probes."""
    state: LimitState = LimitState.STEADY
    probes: Sequence[Probe] = ()
    """The next round of confirmation, which may use cells that the plan lacks."""
    finding: Finding | None = None
    """What to report if it is a breach. Needed in every state but `STEADY`."""
