"""All of ISO 3166-1, plus three territories that the values surveys sample on their own."""

import csv
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True, slots=True)
class Country:
    """Apart from `code` and `name`, a field is empty where the country has no such value."""

    code: str
    iso3: str
    name: str
    iso_name: str
    demonym: str
    persona_phrase: str
    un_group: str
    local_name: str
    """In the country's main language, from Unicode CLDR."""


@dataclass(frozen=True, slots=True)
class Alias:
    """Another name for a country or, with an empty `iso2`, a name that must not be read as one."""

    alias: str
    iso2: str
    kind: str


def _read_csv(name: str) -> Iterable[dict[str, str]]:
    return csv.DictReader((files("driftmap_core") / "data" / name).read_text("utf-8").splitlines())


@cache
def countries() -> dict[str, Country]:
    """Every country, by its code."""
    return {row["code"]: Country(**row) for row in _read_csv("countries.csv")}


@cache
def aliases() -> tuple[Alias, ...]:
    return tuple(Alias(**row) for row in _read_csv("country_aliases.csv"))


def _normalise_name(name: str) -> str:
    """Drops case, accents, punctuation and a leading "the", so that "cote_divoire" matches."""
    words = re.sub(r"^\s*the[\s_]", "", name.casefold()).replace("&", "and")
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", words)))


@cache
def _by_name() -> dict[str, Country]:
    table = countries()
    index = {_normalise_name(alias.alias): table[alias.iso2] for alias in aliases() if alias.iso2}
    for country in table.values():
        names = (country.iso_name, country.name, country.iso3, country.code)
        index |= {_normalise_name(name): country for name in names if name}
    return index


def find_country(text: str) -> Country | None:
    """The country with this alpha-2 code, alpha-3 code or English name, in any letter case."""
    return countries().get(text) or _by_name().get(_normalise_name(text))
