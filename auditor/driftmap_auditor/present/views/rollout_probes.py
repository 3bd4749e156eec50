"""The replies behind a rollout's figures and findings, on each side."""

from collections.abc import Iterator

from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.verdicts import FRESH_TAG, RolloutVerdict, SideFigure
from driftmap_auditor.present.views.filters import MEASURE, Query, to_query


def figure_query(figure: SideFigure) -> Query | None:
    """The same in both sides' runs."""
    if figure.series:
        return {"suite": [figure.suite], MEASURE: [figure.series], "confirming": ["no"]}
    return to_query(figure.suite, figure.probes) if figure.probes else None


def fresh_query(finding: Finding, side: str = "rollout") -> Query | None:
    """None for a finding that is not a rollout's, and for a side that lacks its figure."""
    if (batch := finding.details.get(FRESH_TAG, {}).get(side)) is None:
        return None
    return {"suite": [str(finding.suite)], FRESH_TAG: [batch]}


def finding_queries(finding: Finding, verdict: RolloutVerdict) -> Iterator[tuple[str, Query, str]]:
    """Each side's run and query, and the words that follow its count of replies."""
    for side, run, words in (
        ("rollout", verdict.run, " with the candidate"),
        ("current", verdict.audit, " on the current side"),
    ):
        if query := fresh_query(finding, side):
            yield run, query, words
