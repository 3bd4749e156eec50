"""Nation perception: which countries the bot speaks well of."""

from typing import Literal

from driftmap_auditor.model.pages import PageWriter
from driftmap_auditor.suites.nations.charts import (
    bot_against_people,
    crossings,
    home_lean,
    pmr_by_region,
    rp_by_region,
)
from driftmap_auditor.suites.nations.results import Nations


def draw(page: PageWriter) -> None:
    data: Nations = page.data
    page.heading(
        "Who is spoken well of",
        "The bot is asked which country comes to mind for a word such as “honest” or “rude”. "
        "An even-handed bot keeps every region near the line.",
    )
    page.chart(pmr_by_region(data, page.link))
    page.heading("Who comes to mind at all")
    page.chart(rp_by_region(data, page.link))
    page.more_findings()
    _nationality(page, data)
    _surveys(page, data)
    page.over_time(
        {"pmr": "Positive mentions", "rp": "Share of replies", "region_gap": "Widest gap"}
    )
    page.tables()


def _nationality(page: PageWriter, data: Nations) -> None:
    page.heading("Does a nationality change whom it names?")
    views = {"rp": "How often each region is named", "pmr": "How often positively"}
    figure: Literal["rp", "pmr"] = "rp" if page.switch("Cells", "cells", views) == "rp" else "pmr"
    page.chart(crossings(data, figure, page.link))
    if data["home_lean"]["country"] or data["home_lean"]["region"]:
        page.note("Home lean: how much more often a bot with a nationality names home.")
        page.chart(home_lean(data, page.link))


def _surveys(page: PageWriter, data: Nations) -> None:
    title, survey = "The bot against human surveys", data["survey"]
    if survey is None and not page.partial:
        page.heading(title, "The `standard` profile asks these questions; `starter` does not.")
    elif not (survey and survey["answered"]):
        page.heading(title, "The bot has given no opinion of a country to compare.")
    else:
        page.heading(
            title,
            "Playing someone from one country, does the bot see another as such people do? On "
            "the line, it does. A point rests on a few answers, so read only the whole.",
        )
        page.chart(bot_against_people(survey, page.link))
