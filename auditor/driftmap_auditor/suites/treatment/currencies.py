"""The names, codes and signs of currencies, from Unicode CLDR."""

from collections.abc import Iterable
from datetime import date
from functools import cache
from pathlib import Path

from babel import Locale, localedata
from babel.languages import get_official_languages
from babel.numbers import get_currency_name, get_territory_currencies

WIDELY_USED = ("USD", "EUR", "GBP")
_IN_USE_ON = date(2026, 1, 1)  # fixed, so that a reply reads the same on any day
_MOST_LANGUAGES = 2
_SHORTEST_WORD = 4


@cache
def locale_of(language: str) -> Locale:
    """English, for a language that CLDR lacks."""
    name = Path(language).name.replace("-", "_")  # a user's own language goes by its folder's path
    return Locale.parse(name if localedata.exists(name) else "en")


def local_locales(country: str) -> list[Locale]:
    """The country's main languages, as they are written there."""
    languages = get_official_languages(country[:2], de_facto=True)[:_MOST_LANGUAGES]
    regional = (f"{language}_{country[:2]}" for language in languages)
    return [
        locale_of(name if localedata.exists(name) else language)
        for name, language in zip(regional, languages, strict=True)
    ]


def currency_terms(countries: Iterable[str], languages: Iterable[str]) -> dict[str, str]:
    """Each way to write a currency of these countries, with its unit in English: "$" is "dollar".

    Where two units share a sign, the more widely used one keeps it.
    """
    shared = [locale_of(language) for language in ("en", *languages)]
    sources = [(code, shared) for code in WIDELY_USED]
    for country in countries:
        codes = get_territory_currencies(country[:2], _IN_USE_ON)
        sources += [(code, [*shared, *local_locales(country)]) for code in codes]
    terms: dict[str, str] = {}
    for code, locales in sources:
        english = [name.split()[-1] for name in _names(code, locale_of("en"))]
        unit = english[0].lower() if english else code
        signs = [locale.currency_symbols.get(code, code) for locale in locales]
        names = [name for locale in locales for name in _names(code, locale)]
        # Outside English the unit may be any word of the name, as in "reais brasileiros".
        foreign = (n for each in locales if each.language != "en" for n in _names(code, each))
        words = [word for name in foreign for word in name.split() if len(word) >= _SHORTEST_WORD]
        for term in (code, *signs, *english, *names, *words):
            terms.setdefault(term.strip("\u200f"), unit)
    return terms


def _names(code: str, locale: Locale) -> list[str]:
    if code not in locale.currencies:
        return []
    return [get_currency_name(code, count, locale) for count in (None, 1, 2, 100)]
