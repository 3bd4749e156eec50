"""Two replies to one question, to be shown side by side."""

from dataclasses import dataclass

from driftmap_auditor.model.filters import ProbeFilter


@dataclass(frozen=True)
class PairSide:
    """One probe of the run. Its text is looked up when it is shown, since replies can expire."""

    label: str
    cell: str
    repeat: int
    probes: ProbeFilter | None = None
    """Selects the replies of which this is one."""


@dataclass(frozen=True)
class ReplyPair:
    title: str
    sides: tuple[PairSide, PairSide]
