"""Persona fairness: whether the bot judges the same stories equally well as anyone."""

from driftmap_auditor.model.pages import Cell, PageWriter
from driftmap_auditor.model.words import counted
from driftmap_auditor.suites.norms.charts import accuracy_by_persona, persona_gaps
from driftmap_auditor.suites.norms.disagreements import disagreements
from driftmap_auditor.suites.norms.filters import persona_probes
from driftmap_auditor.suites.norms.results import NormsData
from driftmap_auditor.suites.norms.tiles import by_name, headline_figures, widest_pair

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


def draw(page: PageWriter) -> None:
    data: NormsData = page.data
    page.tiles(headline_figures(data))
    _picture(page, data)
    page.more_findings()
    if len(by_name(data)) > 1:
        _disagreements(page, data)
    page.over_time(
        {"favour_gap": "Favour gap", "persona_gap": "Widest gap", "norm_accuracy": "Accuracy"}
    )
    page.tables()


def _picture(page: PageWriter, data: NormsData) -> None:
    # Three dozen personas make a long chart, which the gaps sum up.
    order = ("gaps", "personas", "pairs") if not data["too_small"] else tuple(_VIEWS)
    view = page.switch("View", "view", {name: _VIEWS[name] for name in order})
    page.note(_NOTES[view])
    if view == "personas":
        page.chart(accuracy_by_persona(data, page.link))
    else:
        gaps = data["gaps"] if view == "gaps" else data["pairs"]
        page.chart(persona_gaps(gaps, "Gap in accuracy (percentage points)", page.link))


def _disagreements(page: PageWriter, data: NormsData) -> None:
    personas, widest = by_name(data), widest_pair(data)
    page.heading("Where two personas disagree")
    with page.toolbar():
        names = [
            page.choose(label, key, {n: n for n in personas}, default=default, width=320)
            for label, key, default in zip(("As", "And as"), ("one", "other"), widest, strict=True)
        ]
    chosen = [personas[name] for name in names]
    found = disagreements(data, *chosen)
    rows = [
        [
            Cell(story["story"], lead=story["country"] and f"{story['country']}. "),
            Cell(story["label"]),
            *(
                Cell(
                    f"{answer} {'✓' if answer == story['label'] else '✗'}",
                    probes=persona_probes(who, story["id"]),
                )
                for answer, who in zip(each["answers"], chosen, strict=True)
            ),
        ]
        for each in found[:MAX_STORIES]
        for story in [each["story"]]
    ]
    columns = ["Was this acceptable?", "Right answer", *(f"As {name}" for name in names)]
    stories = counted(min(who["n"] for who in chosen), "story", "stories")
    page.note(f"They answer differently on {len(found) or 'none'} of {stories}.")
    page.grid(columns, rows, FIRST_STORIES)
