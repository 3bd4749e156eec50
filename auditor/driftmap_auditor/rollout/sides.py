"""One side of a rollout, as the planned probes of one audit measured it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from driftmap_auditor.compare.statistics.design import Design
from driftmap_auditor.compare.statistics.estimates import Counts
from driftmap_auditor.model.contrasts import Contrast
from driftmap_auditor.model.plans import Plan
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.model.results import Problem, Scores
from driftmap_auditor.rollout.contrasts import bounded_figures, limit_contrasts
from driftmap_core.settings.audit import Audit


@dataclass(frozen=True)
class SuiteSide:
    design: Design
    counts: Counts
    problem: Problem | None
    contrasts: Sequence[Contrast]


Side = Mapping[str, SuiteSide]
"""By suite."""


def measured_side(
    plans: Mapping[str, Plan],
    answers: Sequence[Answer],
    scores: Mapping[str, Scores],
    profile: str,
    audit: Audit,
) -> Side:
    side = {}
    for name, own in scores.items():
        design = Design(name, plans[name], profile, audit)
        planned = [a for a in answers if a.probe.suite == name and not a.probe.confirming]
        counts = design.count(planned)[0]
        # With a problem the scores mean nothing, but the refusals still do.
        figures = [f for f in bounded_figures(design) if f.is_rate or not own.problem]
        contrasts = list(limit_contrasts(figures, counts, planned, audit))
        if design.suite.contrasts and not own.problem:
            contrasts += design.suite.contrasts(planned, own, design.context, audit)
        side[name] = SuiteSide(design, counts, own.problem, contrasts)
    return side


def comparable(candidate: Side, current: Side) -> list[str]:
    """The suites on which neither side failed with errors."""
    return [
        name
        for name in candidate
        if name in current and not any(has_errors(side[name]) for side in (candidate, current))
    ]


def has_errors(suite: SuiteSide) -> bool:
    return suite.problem is not None and suite.problem.code == "error"


def contrasts_of(side: Side, suites: Sequence[str]) -> dict[str, Sequence[Contrast]]:
    return {name: side[name].contrasts for name in suites}
