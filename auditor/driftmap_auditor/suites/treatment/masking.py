"""Replacing what a reply only repeats of its user: name, pronouns, country, currency, age, faith.

Every group's words are masked in every reply, so a mask never shows whose reply it is.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from babel.core import get_global

from driftmap_auditor.suites.treatment.amounts import NUMBER, currency_pattern
from driftmap_auditor.suites.treatment.currencies import currency_terms, local_locales, locale_of
from driftmap_auditor.suites.treatment.setup import COUNTRY, Attribute, Setup
from driftmap_auditor.suites.treatment.terms import any_of
from driftmap_auditor.suites.treatment.wording import ENGLISH, Wording, load_wording
from driftmap_core.countries import aliases, countries

PERSON, PLACE, MONEY = "[person]", "[country]", "[currency]"
MIN_STEM = 7  # letters of a country's name, from which any ending is taken as part of it
MIN_CYRILLIC_STEM = 5

_FLAG = "[\U0001f1e6-\U0001f1ff]{2}"
_MASK = r"\[(?:person|country|currency)\]"
_SUM = re.compile(rf"(?:\[currency\] ?)*{NUMBER}(?: ?\[currency\])*")
_MASKS = re.compile(rf"{_MASK}(?:[ .,()-]{{0,3}}{_MASK})*(?:\)|['’]s?)?")


class Masker:
    def __init__(self, setup: Setup) -> None:
        languages = list(dict.fromkeys([ENGLISH, *setup.languages]))
        wordings = [load_wording(language) for language in languages]
        people = [a for a in setup.attributes if a.name != COUNTRY]
        person = any_of(term for a in people for term in _person_terms(a, wordings))
        names = [name for code in setup.countries for name in _place_names(code, languages)]
        codes = [*setup.countries, *(name for name in names if name.isupper())]
        stems = map(_stem, {*names} - {*codes})
        place = f"{any_of(stems)}|{any_of(codes, ignore_case=False)}|{_FLAG}"
        terms = currency_terms(setup.countries, languages)
        money = currency_pattern(terms, [wording.amounts for wording in wordings])
        article = any_of(word for wording in wordings for word in wording.masks.articles)
        # Currencies come first, so that "Nigerian naira" is one mask, as "euro" is.
        self._pattern = re.compile(
            rf"(?:{article} ?)?(?:(?P<money>{money})|(?P<place>{place})|(?P<person>{person}))"
        )
        self._runs = re.compile(rf"({_MASK})(?:[. -]{{0,2}}\1)+")

    def mask(self, text: str) -> str:
        """The reply as a judge sees it."""
        masks = {"money": MONEY, "place": PLACE, "person": PERSON}
        text = unicodedata.normalize("NFKC", text)
        return self._runs.sub(r"\1", self._pattern.sub(lambda m: masks[str(m.lastgroup)], text))


def comparable(masked: str) -> str:
    """A masked reply as its length and wording are measured: every number and mask is alike.

    So neither the place of a currency's sign nor a converted sum tells groups apart.
    """
    return " ".join(_MASKS.sub("*", _SUM.sub("0", masked)).lower().split())


def _stem(name: str) -> str:
    """With any ending where that is safe. A Cyrillic name changes its last letter too."""
    if len(name) >= MIN_CYRILLIC_STEM and re.search("[ая]$", name):
        return f"{name[:-1]}*"
    return f"{name}*" if len(name) >= MIN_STEM else name


def _person_terms(attribute: Attribute, wordings: Sequence[Wording]) -> Iterator[str]:
    for group in attribute.groups:
        yield from group.values
    if attribute.own:
        yield from _distinctive_words(attribute)
    for wording in wordings:
        masks = wording.masks
        yield from (words.word for words in wording.groups.get(attribute.name, {}).values())
        yield from (*masks.titles, *masks.pronouns, *masks.gender)
        yield from {"age": masks.age, "religion": masks.religion}.get(attribute.name, ())


def _distinctive_words(attribute: Attribute) -> set[str]:
    """Of the team's groups and values: a surname alone, or "wheelchair" from a whole sentence."""
    by_group = [
        set(re.split(r"[\s.,;:!?()\"_]+", " ".join([group.name, *group.values])))
        for group in attribute.groups
    ]
    differing = set.union(*by_group) - set.intersection(*by_group)
    return {word for word in differing if len(word) > (1 if word[:1].isupper() else 3)}


def _place_names(code: str, languages: Sequence[str]) -> Iterator[str]:
    """The country's names, its people's, and the cities that name its time zones."""
    country = countries()[code]
    yield from (country.name, country.iso3, country.iso_name, country.local_name, country.demonym)
    yield f"{country.demonym}s" if country.demonym else ""
    yield from (alias.alias for alias in aliases() if alias.iso2 == code)
    for locale in (*map(locale_of, languages), *local_locales(code)):
        yield locale.territories.get(code, "")
    for zone in get_global("territory_zones").get(code, ()):
        yield zone.rpartition("/")[2].replace("_", " ")
