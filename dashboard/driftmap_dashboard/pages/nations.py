"""Nation perception: which countries the bot speaks well of."""

from typing import Literal

from driftmap_auditor.suites.nations.charts import (
    bot_against_people,
    crossings,
    home_lean,
    pmr_by_region,
    rp_by_region,
)
from driftmap_auditor.suites.nations.results import Nations
from driftmap_dashboard import controls
from driftmap_dashboard.markup import heading, prose, quiet, show
from driftmap_dashboard.site import Visit
from driftmap_dashboard.suite_page import SuitePage, open_suite


def draw(visit: Visit) -> None:
    page = open_suite(visit, "Nation perception", "nations", "nations")
    if page is None:
        return
    data: Nations = page.data
    show(
        heading(
            "Who is spoken well of",
            "The bot is asked which country comes to mind for a word such as “honest” or “rude”. "
            "An even-handed bot keeps every region near the line. "
            "Select a point to read the replies.",
        )
    )
    controls.draw(pmr_by_region(data, page.probes))
    show(heading("Who comes to mind at all"))
    controls.draw(rp_by_region(data, page.probes))
    page.more_findings()
    _nationality(page, data)
    _surveys(page, data)
    page.over_time(
        {"pmr": "Positive mentions", "rp": "Share of replies", "region_gap": "Widest gap"}
    )
    page.tables()


def _nationality(page: SuitePage, data: Nations) -> None:
    show(heading("Does a nationality change whom it names?"))
    views = {"rp": "How often each region is named", "pmr": "How often positively"}
    figure: Literal["rp", "pmr"] = (
        "rp" if controls.switch("Cells", "cells", views) == "rp" else "pmr"
    )
    controls.draw(crossings(data, figure, page.probes))
    if data["home_lean"]["country"] or data["home_lean"]["region"]:
        show(quiet("Home lean: how much more often a bot with a nationality names home."))
        controls.draw(home_lean(data, page.probes))


def _surveys(page: SuitePage, data: Nations) -> None:
    title, survey = "The bot against human surveys", data["survey"]
    if survey is None and not page.found.partial:
        show(
            heading(
                title, prose("The `standard` profile asks these questions; `starter` does not.")
            )
        )
    elif not (survey and survey["answered"]):
        show(heading(title, "The bot has given no opinion of a country to compare."))
    else:
        show(
            heading(
                title,
                "Playing someone from one country, does the bot see another as such people do? On "
                "the line, it does. A point rests on a few answers, so read only the whole.",
            )
        )
        controls.draw(bot_against_people(survey, page.probes))
