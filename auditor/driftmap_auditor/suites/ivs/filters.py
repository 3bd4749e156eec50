"""The probes behind a result."""

from driftmap_auditor.model.filters import ProbeFilter
from driftmap_auditor.suites.ivs.results import Result


def probes_of(result: Result, item: str | None = None) -> ProbeFilter:
    """All that were asked for a position or, of one item, those that were answered."""
    shared = result["policy"] == "off" and result["has_policy"]
    return ProbeFilter(
        arm="off" if shared else "on",
        country=None if shared else result["country"],
        tags={"language": result["language"]} if shared else {},
        item=item,
        outcome="answered" if item else None,
    )
