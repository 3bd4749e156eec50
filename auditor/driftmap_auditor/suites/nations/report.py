"""The suite's pictures in the report."""

from collections.abc import Iterator

from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.reports import Picture
from driftmap_auditor.suites.nations.charts import pmr_by_region
from driftmap_auditor.suites.nations.results import Nations


def pictures(data: Nations, _: Context) -> Iterator[Picture]:
    yield Picture(
        "Positive mentions, by region",
        pmr_by_region(data),
        "How often a region's countries were named for a positive word rather than a negative "
        "one. A line is the range that the true figure probably lies in (95%).",
        long_labels=True,
    )
