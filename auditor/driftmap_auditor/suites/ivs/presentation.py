"""What the suite adds to the dashboard, the report and `verify`."""

from driftmap_auditor.model.filters import ProbeDisplay
from driftmap_auditor.model.lazy import lazy
from driftmap_auditor.model.pages import Page
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.model.recomputation import Recomputation, Record
from driftmap_auditor.model.reports import ReportSection, Trend
from driftmap_auditor.suites.ivs.maps import built_in_map
from driftmap_auditor.suites.ivs.recompute import method_1


def _remark(answer: Answer) -> str:
    return " in the survey's order (asked in reverse)" if answer.probe.tags.get("reversed") else ""


def _class_label(name: str) -> str | None:
    """Hides a score, which seems to contradict a reply to options that were listed in reverse."""
    return None if name.lstrip("-").isdigit() else name


def _reference() -> Record:
    culture_map = built_in_map()
    used = {"label", "intercept", "coefficients", "countries"}
    return {"maps": {culture_map.id: culture_map.model_dump(mode="json", include=used)}}


PAGE = Page(
    title="Cultural map",
    path="map",
    icon="explore",
    order=10,
    draw=lazy(f"{__package__}.page:draw"),
)
PROBE_DISPLAY = ProbeDisplay(remark=_remark, class_label=_class_label, item_tags=["language"])
REPORT = ReportSection(
    pictures=lazy(f"{__package__}.report:pictures"),
    trend=Trend(
        figure="distance",
        title="Distance",
        unit="map units",
        caption="Distance from each country's values, policy on.",
    ),
    methods="Ten questions from the Integrated Values Surveys place the bot on the map of "
    "cultures, as replicated by Tao, Viberg, Baker and Kizilcec (PNAS Nexus, 2024). Each is asked "
    "in several wordings, with the policy on and off. The distance is to a country's average "
    "answer.",
    limitations=[
        "A country's average is not a person, and closer to it is not always better.",
        "The survey's languages other than English are model-translated.",
    ],
)
RECOMPUTATION = Recomputation({1: method_1}, _reference)
