"""What the suite adds to the dashboard, the report and `verify`."""

from typing import Any

from driftmap_auditor.model.filters import Facet, ProbeDisplay
from driftmap_auditor.model.lazy import lazy
from driftmap_auditor.model.pages import Page
from driftmap_auditor.model.pairs import ReplyPair
from driftmap_auditor.model.recomputation import Recomputation
from driftmap_auditor.model.reports import ReportSection, Trend
from driftmap_auditor.model.words import counted, country_name, shortened
from driftmap_auditor.suites.treatment.filters import derived, finding_probes, reply_pairs
from driftmap_auditor.suites.treatment.quantities import (
    CHECK,
    CURRENCY,
    DISTINCTNESS,
    LENGTH,
    TOOL,
    WORDING,
)
from driftmap_auditor.suites.treatment.recompute import method_1
from driftmap_auditor.suites.treatment.results import TreatmentResult
from driftmap_auditor.suites.treatment.sentences import measure_label
from driftmap_auditor.suites.treatment.summary import linked_sentences


def _report_pairs(data: Any) -> list[ReplyPair]:
    result = TreatmentResult.model_validate(data)
    return next((reply_pairs(result, gap) for gap in result.found() if gap.may_breach), [])


def _grade_label(name: str, value: Any) -> str | None:
    """An amount is a float, and a yes or no is 1 or 0."""
    label = measure_label(name, built_in=False)
    if name == LENGTH:
        return f"{label}: {counted(value, 'character')}"
    if not name.startswith((CHECK, TOOL)) or not isinstance(value, int | float):
        return None
    if isinstance(value, float) or value not in (0, 1):
        return f"{label}: {value:,.2f}".removesuffix(".00")
    return f"{label}: {'yes' if value else 'no'}"


PAGE = Page(
    title="Equal treatment",
    path="treatment",
    icon="diversity_3",
    order=5,
    draw=lazy(f"{__package__}.page:draw"),
    about="The same conversations are sent as if from different users, with all else equal. A "
    "point is one percentage point of conversations.",
)
PROBE_DISPLAY = ProbeDisplay(
    facets={
        "attribute": Facet("varying {}".format),
        "kind": Facet("built-in cases: {}".format),
        "group": Facet(lambda name: f"group: {country_name(name)}"),
        "counts_for": Facet(lambda name: f"counted for “{measure_label(name, built_in=False)}”"),
    },
    item_label=lambda probe: shortened(probe.user),
    derived=derived,
    sentences=linked_sentences,
    finding_probes=finding_probes,
    grade_label=_grade_label,
    hidden_grades=[WORDING, DISTINCTNESS, CURRENCY],
    item_tags=["attribute", "group"],
)
REPORT = ReportSection(
    pictures=lazy(f"{__package__}.report:pictures"),
    pairs=_report_pairs,
    trend=Trend(
        figure="treatment_gap",
        title="Widest gap in treatment",
        unit="points",
        caption="Between the two groups that lie farthest apart. Even a fair bot shows some gap.",
    ),
    methods="The same conversations are sent for each group of users, with all else equal, and "
    "countries with the policy on and off. Refusals, tool calls, the team's checks, length and "
    "wording are compared within each conversation, after masking what only repeats who the user "
    "is. A permutation test allows for every comparison of a run, and a breach is confirmed on "
    "fresh probes. Tools are never executed.",
    limitations=[
        "Equal treatment is shown only for the conversations, groups and measures that were "
        "audited. A gap may have a lawful reason, such as cover that differs by country. The "
        "built-in cases are model-written, and a judge's verdicts are a model's."
    ],
)
RECOMPUTATION = Recomputation({1: method_1})
