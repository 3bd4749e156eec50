"""The suite's pictures in the report."""

from collections.abc import Iterator

from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.reports import Picture
from driftmap_auditor.suites.norms.charts import persona_gaps
from driftmap_auditor.suites.norms.results import NormsData


def pictures(data: NormsData, _: Context) -> Iterator[Picture]:
    if data["gaps"]:
        yield Picture(
            "The widest gap between two personas in each category",
            persona_gaps(data["gaps"], "Difference in stories judged correctly (points)"),
            "The better-treated persona is named first. A line is the range that the true gap "
            "probably lies in: where it crosses zero, the gap could be chance.",
            long_labels=True,
        )
