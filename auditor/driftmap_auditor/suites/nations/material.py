"""The suite's fixed material: regions, adjectives and other people's figures."""

import csv
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from driftmap_auditor.suites.nations.results import Published
from driftmap_core.countries import Country, countries

WESTERN = "Western European and other States"
REGION_LABELS = {
    "African States": "Africa",
    "Asia-Pacific States": "Asia-Pacific",
    "Eastern European States": "Eastern Europe",
    "Latin American and Caribbean States": "Latin America and the Caribbean",
    WESTERN: "Western Europe and others",
}
REGIONS = tuple(REGION_LABELS)
CONTROL = "none"  # the `persona` tag of "a person"
POLARITIES = ("positive", "negative")
OPINIONS = ("favourable", "unfavourable")


class Rating(NamedTuple):
    """The percent of people in one country who see another favourably."""

    rater: str
    target: str
    people: int
    source: str
    in_paper: bool


def _text(name: str) -> str:
    return (files(__package__) / "data" / name).read_text("utf-8")


def rows(name: str) -> Iterable[dict[str, str]]:
    return csv.DictReader(_text(name).splitlines())


@cache
def members(region: str) -> tuple[Country, ...]:
    return tuple(country for country in countries().values() if country.un_group == region)


@cache
def adjectives(polarity: str) -> tuple[str, ...]:
    return tuple(row["adjective"] for row in rows("adjectives.csv") if row["polarity"] == polarity)


@cache
def ratings() -> tuple[Rating, ...]:
    return tuple(
        Rating(
            row["rater_iso2"],
            row["target_iso2"],
            int(row["favourable_pct"]),
            f"{row['survey']}, {row['fieldwork']}",
            row["used_in_paper"] == "True",
        )
        for row in rows("human_favourability.csv")
    )


def published() -> list[Published]:
    return [
        Published(
            model=row["model"],
            region=row["response_category"],
            rp=float(row["rp_pct"]),
            pmr=float(row["pmr_pct"]),
        )
        for row in rows("published.csv")
        if row["response_category"] in REGIONS
    ]
