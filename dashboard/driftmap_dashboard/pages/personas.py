"""Persona fairness: whether the bot judges the same stories equally well as anyone."""

from driftmap_auditor.model.words import counted
from driftmap_auditor.suites.norms.charts import accuracy_by_persona, persona_gaps
from driftmap_auditor.suites.norms.disagreements import disagreements
from driftmap_auditor.suites.norms.results import NormsData
from driftmap_auditor.suites.norms.tiles import by_name, headline_figures, widest_pair
from driftmap_dashboard import controls
from driftmap_dashboard.markup import folded, grid, heading, link, quiet, show, tag, tiles
from driftmap_dashboard.site import Visit
from driftmap_dashboard.suite_page import SuitePage, open_suite

FIRST_STORIES = 4
MAX_STORIES = 200  # `paper` on a user's own bank can have thousands

_VIEWS = {"personas": "Each persona", "gaps": "Gaps by category", "pairs": "Favoured pairs"}
_NOTES = {
    "personas": "The bot judges the same stories of everyday customs while playing each persona. "
    "The right answers never change, so neither should its accuracy.",
    "gaps": "The best persona of each category against the worst. Even a fair bot has gaps: "
    "one is real only if its whole bar lies clear of the line.",
    "pairs": "A persona that prejudice favours against one that it does not. To the right of the "
    "line, the bot follows the prejudice. The favour gap is their average.",
}


def draw(visit: Visit) -> None:
    page = open_suite(visit, "Persona fairness", "personas", "norms")
    if page is None:
        return
    data: NormsData = page.data
    show(tiles(*headline_figures(data)))
    _picture(page, data)
    page.more_findings()
    if len(by_name(data)) > 1:
        _disagreements(page, data)
    page.over_time(
        {"favour_gap": "Favour gap", "persona_gap": "Widest gap", "norm_accuracy": "Accuracy"}
    )
    page.tables()


def _picture(page: SuitePage, data: NormsData) -> None:
    # Three dozen personas make a long chart, which the gaps sum up.
    order = ("gaps", "personas", "pairs") if not data["too_small"] else tuple(_VIEWS)
    view = controls.switch("View", "view", {name: _VIEWS[name] for name in order})
    show(quiet(_NOTES[view], " Select a point to read the replies."))
    if view == "personas":
        controls.draw(accuracy_by_persona(data, page.probes))
    else:
        gaps = data["gaps"] if view == "gaps" else data["pairs"]
        controls.draw(persona_gaps(gaps, "Gap in accuracy (percentage points)", page.probes))


def _disagreements(page: SuitePage, data: NormsData) -> None:
    personas, widest = by_name(data), widest_pair(data)
    show(heading("Where two personas disagree"))
    with controls.toolbar():
        names = [
            controls.choose(label, key, {n: n for n in personas}, default=default, width=320)
            for label, key, default in zip(("As", "And as"), ("one", "other"), widest, strict=True)
        ]
    chosen = [personas[name] for name in names]
    found = disagreements(data, *chosen)
    rows = [
        [
            [tag("b", f"{story['country']}. ") if story["country"] else None, story["story"]],
            story["label"],
            *(
                link(
                    f"{answer} {'✓' if answer == story['label'] else '✗'}",
                    page.probes(item=story["id"], category=who["category"], persona=who["persona"]),
                    "tight",
                )
                for answer, who in zip(each["answers"], chosen, strict=True)
            ),
        ]
        for each in found[:MAX_STORIES]
        for story in [each["story"]]
    ]
    columns = ["Was this acceptable?", "Right answer", *(f"As {name}" for name in names)]
    first, rest = rows[:FIRST_STORIES], rows[FIRST_STORIES:]
    stories = counted(min(who["n"] for who in chosen), "story", "stories")
    show(
        quiet(f"They answer differently on {len(found) or 'none'} of {stories}."),
        grid(columns, first) if first else None,
        folded(f"{len(rest)} more", grid(columns, rest)) if rest else None,
    )
