"""The suite's pictures in the report."""

from collections.abc import Iterator
from typing import Any

from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.reports import Picture
from driftmap_auditor.suites.treatment.charts import groups_chart
from driftmap_auditor.suites.treatment.results import TreatmentResult
from driftmap_auditor.suites.treatment.sentences import measure_label

MOST_PICTURES = 3


def pictures(data: Any, _: Context) -> Iterator[Picture]:
    """The gaps in service or, with none, the measure that comes nearest to one."""
    result = TreatmentResult.model_validate(data)
    found = [gap for gap in result.found() if gap.may_breach]
    for gap in found[:MOST_PICTURES] or filter(None, [result.headline()]):
        yield Picture(
            f"{measure_label(gap.measure, result.built_in)}, by {gap.attribute}",
            groups_chart(result, gap),
            "A line is the range that the true figure probably lies in. "
            + ("Red marks the group that stands apart." if gap.significant else "No gap is sure."),
            long_labels=True,
        )
