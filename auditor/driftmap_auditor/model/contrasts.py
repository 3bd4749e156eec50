"""The figures that a limit bounds, in the form in which a rollout's two sides are compared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from driftmap_auditor.model.filters import ProbeFilter
from driftmap_auditor.model.measures import Unit
from driftmap_auditor.model.probes import Answer, Probe


@dataclass(frozen=True)
class Size:
    value: float
    error: float
    """The standard error."""
    replies: int


@dataclass(frozen=True, kw_only=True, eq=False)
class Contrast:
    """One figure that is better the lower it is: a distance, a rate, or one group less another."""

    name: str
    """The limit's key under `limits`."""
    subject: str
    """Tells it from the suite's other uses of that limit. All pairs of one gap share it."""
    between: tuple[str, ...] = ()
    """For a gap, the names of the higher group and the lower."""
    label: str
    """Can start a sentence. It does not name the pair."""
    unit: Unit
    bound: float | None
    """None where it cannot be a breach."""
    min_shift: float
    planned: Size
    is_suspect: bool
    """Whether the planned probes show it past the bound clearly enough to ask for more."""
    fresh_probes: Callable[[], Sequence[Probe]]
    size: Callable[[Sequence[Answer]], Size | None]
    """In the answers to `fresh_probes`, or in the planned answers of another run."""
    country: str | None = None
    attribute: str | None = None
    group: str | None = None
    measure: str | None = None
    """These four are a finding's."""
    whom: str | None = None
    """The users who are worse off, in words."""
    probes: ProbeFilter | None = None
    """Selects the planned probes of all the contrasts with this name and subject."""
