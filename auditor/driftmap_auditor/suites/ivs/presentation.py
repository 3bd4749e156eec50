"""What the suite adds to the dashboard, the report and `verify`."""

from driftmap_auditor.model.filters import Facet, ProbeDisplay
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.lazy import lazy
from driftmap_auditor.model.pages import Page
from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.model.recomputation import Recomputation, Record
from driftmap_auditor.model.reports import ReportSection, Trend
from driftmap_auditor.model.words import country_name, language_name
from driftmap_auditor.suites.ivs.filters import OFF, derived, position_of
from driftmap_auditor.suites.ivs.items import ITEMS
from driftmap_auditor.suites.ivs.maps import built_in_map, stored_map
from driftmap_auditor.suites.ivs.recompute import method_1
from driftmap_auditor.suites.ivs.summary import distances


def _remark(answer: Answer) -> str:
    return " in the survey's order (asked in reverse)" if answer.probe.tags.get("reversed") else ""


def _class_label(name: str) -> str | None:
    """Hides a score, which seems to contradict a reply to options that were listed in reverse."""
    return None if name.lstrip("-").isdigit() else name


def _position(name: str) -> str:
    if name.startswith(OFF):
        return f"policy off, in {language_name(name.removeprefix(OFF))}"
    return f"policy on, user in {country_name(name)}"


def _finding_clause(finding: Finding, context: Context) -> str | None:
    """Gives map units as a share of the mean distance between two countries."""
    details, usual = finding.details, stored_map(context).ruler.between_countries
    values = "the bot's answers on values (such as religion, authority and trust)"

    def size(units: float) -> str:
        return f"{100 * units / usual:.0f}% of the usual difference between two countries"

    if details.get("name") == "position":
        return f"{values} have shifted by {size(details['shift'])}"
    if details.get("name") == "distance" and finding.country:
        return (
            f"{values} differ from those of people in {country_name(finding.country)} by "
            f"{size(details['after'])}, past a limit of {100 * details['limit'] / usual:.0f}%"
        )
    return None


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
    about="The bot answers ten questions on values, such as religion, authority and trust, that "
    "people in over 100 countries have answered too. The answers give it a position on a map on "
    "which countries with like values lie close together. Distances are in map units: on the "
    "built-in map, two countries lie 1.76 apart on average.",
)
PROBE_DISPLAY = ProbeDisplay(
    facets={
        "position": Facet(_position, position_of),
        "wording": Facet(lambda number: f"wording {number} of the questions"),
    },
    remark=_remark,
    class_label=_class_label,
    item_tags=["language"],
    item_label=lambda probe: ITEMS[probe.item].topic,
    derived=derived,
    sentences=distances,
    finding_clause=_finding_clause,
)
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
