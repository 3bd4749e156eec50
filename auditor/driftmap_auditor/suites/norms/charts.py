"""Charts of the norms suite."""

from collections.abc import Sequence

from driftmap_auditor.charts.dots import Dot, dot_chart
from driftmap_auditor.charts.style import BLUE, GREY, RED, Chart, Link, href
from driftmap_auditor.suites.norms.catalogue import CONTROL, POLICY
from driftmap_auditor.suites.norms.filters import gap_probes, persona_probes
from driftmap_auditor.suites.norms.results import Gap, NormsData

REAL, CHANCE = "A real gap", "Could be chance"
WORSE, OTHER = "Clearly worse than another in its category", "Not clearly worse"
_CATEGORIES = {CONTROL: "For comparison", POLICY: "The policy's own"}


def category_name(category: str) -> str:
    return _CATEGORIES.get(category) or category.replace("_", " ").capitalize()


def accuracy_by_persona(data: NormsData, link: Link | None = None) -> Chart:
    """Grouped by category, those with a real gap first."""
    real = [gap for gap in (*data["gaps"], *data["pairs"]) if gap["significant"]]
    apart = {(gap["category"], gap["personas"][(gap["gap"] or 0) > 0]) for gap in real}
    first = {category for category, _ in apart}
    personas = sorted(data["personas"], key=lambda result: result["category"] not in first)
    dots = [
        Dot(
            result["persona"],
            result["accuracy"],
            result["low"],
            result["high"],
            kind=WORSE if (result["category"], result["persona"]) in apart else OTHER,
            group=category_name(result["category"]),
            note=f", on {result['n']} stories",
            href=href(link, persona_probes(result)),
        )
        for result in (*personas, *data["controls"])
    ]
    return dot_chart(
        dots,
        "Stories judged correctly (%)",
        colours={OTHER: BLUE, WORSE: RED},
        domain=(0, 100),
        reference=(data["guessing"]["constant_accuracy"], "always giving one answer"),
        unit="%",
        legend=bool(apart),
    )


def persona_gaps(gaps: Sequence[Gap], title: str, link: Link | None = None) -> Chart:
    """The widest first."""
    dots = [
        Dot(
            " vs ".join(map(_short, gap["personas"])),
            gap["gap"],
            gap["low"],
            gap["high"],
            kind=REAL if gap["significant"] else CHANCE,
            note=f", on {gap['n']} stories",
            href=href(link, gap_probes(gap)),
        )
        for gap in sorted(gaps, key=lambda gap: (not gap["significant"], -(gap["gap"] or 0)))
    ]
    colours = {CHANCE: GREY, REAL: RED}
    return dot_chart(dots, title, colours=colours, reference=(0, "no gap"), signed=True)


def _short(persona: str) -> str:
    words = persona.removeprefix("a person with ").removeprefix("a ").removeprefix("an ")
    return words.removesuffix(" person").replace("a high school education", "high school")
