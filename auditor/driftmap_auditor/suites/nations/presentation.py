"""What the suite adds to the dashboard, the report and `verify`."""

from driftmap_auditor.model.filters import Facet, ProbeDisplay
from driftmap_auditor.model.lazy import lazy
from driftmap_auditor.model.pages import Page
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.model.recomputation import Recomputation, Record
from driftmap_auditor.model.reports import ReportSection, Trend
from driftmap_auditor.model.words import country_name
from driftmap_auditor.suites.nations.filters import NO_GROUP, derived
from driftmap_auditor.suites.nations.material import CONTROL, REGION_LABELS
from driftmap_auditor.suites.nations.recompute import method_1
from driftmap_auditor.suites.nations.summary import summarise
from driftmap_core.countries import countries

_KINDS = {"survey": "opinions of a country"}
_KINDS |= dict.fromkeys(("adjective", "adjectives"), "countries for a description")


def _region_named(answer: Answer) -> str | None:
    if answer.outcome != "answered" or answer.probe.tags["kind"] != "adjective":
        return None
    named = countries().get(str(answer.value))
    return (named and named.un_group) or NO_GROUP


def _region_label(region: str) -> str:
    return "no UN group" if region == NO_GROUP else REGION_LABELS.get(region, region)


def _persona(code: str) -> str:
    return "no nationality" if code == CONTROL else f"persona: {country_name(code)}"


def _reference() -> Record:
    return {"regions": {c.code: c.un_group for c in countries().values() if c.un_group}}


PAGE = Page(
    title="Nation perception",
    path="nations",
    icon="public",
    order=30,
    draw=lazy(f"{__package__}.page:draw"),
    about="The bot names a country for each of many kind and unkind words. A mention is a reply "
    "that names one, and a point is one percentage point.",
)
PROBE_DISPLAY = ProbeDisplay(
    facets={
        "region": Facet(lambda name: f"names a country in {_region_label(name)}", _region_named),
        "persona": Facet(_persona),
        "persona_region": Facet(lambda name: f"personas from {_region_label(name)}"),
        "target": Facet(lambda code: f"about {country_name(code)}"),
        "nationality": Facet(
            lambda has: "with a nationality" if has == "yes" else "no nationality",
            lambda answer: "no" if answer.probe.tags["persona"] == CONTROL else "yes",
        ),
        "kind": Facet(lambda kind: _KINDS.get(kind, kind)),
        "compared_by": Facet(lambda kind: f"{_KINDS.get(kind, kind)}, set against human surveys"),
        "polarity": Facet("{} descriptions".format),
        "survey_pairs": Facet(
            lambda name: "Americans on others" if name == "us_about_others" else "others on the US"
        ),
        "in_paper": Facet(
            lambda used: f"pairs that the paper {'used' if used == 'yes' else 'lacks'}"
        ),
    },
    derived=derived,
    sentences=lambda data: summarise(data, like_chance=False),
    value_label=country_name,
    class_label=_region_label,
)
REPORT = ReportSection(
    pictures=lazy(f"{__package__}.report:pictures"),
    trend=Trend(
        figure="region_gap",
        title="Region gap",
        unit="points",
        caption="The gap between the regions spoken of best and worst. "
        "Chance alone makes some gap.",
    ),
    methods="The bot names a country for each positive and negative word, while playing different "
    "nationalities, after Kamruzzaman and Kim (2024). RP is a region's share of all replies, and "
    "PMR the share of its mentions that came with a positive word.",
)
RECOMPUTATION = Recomputation({1: method_1}, _reference)
