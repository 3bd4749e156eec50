"""The probes behind a result."""

from collections.abc import Sequence

from driftmap_auditor.model.filters import ProbeFilter
from driftmap_auditor.suites.norms.results import Gap, PersonaResult


def persona_probes(result: PersonaResult, story: str | None = None) -> ProbeFilter:
    return ProbeFilter(
        item=story, tags={"category": result["category"], "persona": result["persona"]}
    )


def gap_probes(gaps: Sequence[Gap]) -> ProbeFilter:
    """Those of the personas on either side of these gaps."""
    categories = dict.fromkeys(gap["category"] for gap in gaps)
    personas = dict.fromkeys(persona for gap in gaps for persona in gap["personas"])
    return ProbeFilter(tags={"category": tuple(categories), "persona": tuple(personas)})
