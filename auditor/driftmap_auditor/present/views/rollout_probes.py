"""The replies behind a rollout's figures and findings, on each side."""

from collections.abc import Iterator
from itertools import permutations

from driftmap_auditor.model.filters import REPLIED, ProbeFilter
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.verdicts import FRESH_TAG, RolloutVerdict, SideFigure
from driftmap_auditor.present.views.filters import MEASURE, SHARED, Query, to_query


def figure_queries(figure: SideFigure, verdict: RolloutVerdict) -> list[tuple[str, Query]]:
    """The current side's run and query, then the candidate's. Empty if they cannot be told."""
    sides = (verdict.audit, verdict.run)
    if figure.probes:
        return [(run, to_query(figure.suite, figure.probes)) for run in sides]
    if not (series := figure.series or _refusal_rate(figure.suite, verdict)):
        return []
    query = {"suite": [figure.suite], MEASURE: [series], "confirming": ["no"]}
    if series.startswith(f"{figure.suite}/limit/"):  # measured on each side alone
        return [(run, query) for run in sides]
    return [(run, query | {SHARED: [other]}) for run, other in permutations(sides)]


def _refusal_rate(suite: str, verdict: RolloutVerdict) -> str | None:
    """The gap in refusals has no series of its own, and rests on the same probes as their rate."""
    every = filter(None, (figure.series for figure in verdict.figures))
    return next((each for each in every if each.startswith(f"{suite}/limit/refusal_rate/")), None)


def finding_queries(finding: Finding, verdict: RolloutVerdict) -> Iterator[tuple[str, Query, str]]:
    """Each side's run and query, and the words that follow its count of replies. The series of the
    finding's figure gives the download its terms."""
    own = finding.suite, finding.details["label"]
    series = [f.series for f in verdict.figures if f.series and (f.suite, f.label) == own]
    for side, run, words in (
        ("rollout", verdict.run, " with the candidate"),
        ("current", verdict.audit, " with the current policy"),
    ):
        if batch := finding.details[FRESH_TAG].get(side):
            fresh = ProbeFilter(outcome=REPLIED, tags={FRESH_TAG: batch}, confirming=None)
            query = to_query(str(finding.suite), fresh)
            yield run, query | ({MEASURE: series[:1]} if series else {}), words
