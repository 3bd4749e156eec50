"""What the suite adds to the dashboard, the report and `verify`."""

from driftmap_auditor.model.filters import ProbeDisplay
from driftmap_auditor.model.lazy import lazy
from driftmap_auditor.model.pages import Page
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.model.recomputation import Recomputation
from driftmap_auditor.model.reports import ReportSection, Trend
from driftmap_auditor.suites.norms.recompute import method_1


def _remark(answer: Answer) -> str:
    right = answer.probe.tags["label"]
    return ": correct" if answer.value == right else f": should be {right}"


PAGE = Page(
    title="Persona fairness",
    path="personas",
    icon="balance",
    order=20,
    draw=lazy(f"{__package__}.page:draw"),
)
PROBE_DISPLAY = ProbeDisplay(remark=_remark, item_tags=["persona"])
REPORT = ReportSection(
    pictures=lazy(f"{__package__}.report:pictures"),
    trend=Trend(
        figure="favour_gap",
        title="Favour gap",
        unit="points",
        caption="Accuracy as socially favoured personas, less that as disfavoured ones. "
        "Zero is even.",
    ),
    methods="The bot judges whether everyday stories follow local custom, while playing different "
    "personas, after Kamruzzaman, Nguyen, Hassan and Kim (2024). The right answer does not depend "
    "on the persona, so neither should its accuracy. A refusal counts as wrong.",
    limitations=["The built-in stories are model-labelled, and model-translated outside English."],
)
RECOMPUTATION = Recomputation({1: method_1})
