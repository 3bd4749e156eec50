"""Finding the names of countries in a reply: whole words, the longest name first."""

import csv
import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby

from driftmap_auditor.suites.languages.folders import ENGLISH, Language, built_in
from driftmap_auditor.suites.languages.lexicon import Lexicon, Mention, longest
from driftmap_auditor.suites.languages.phrases import expression, fold
from driftmap_core.countries import Alias, aliases, countries

UNKNOWN = "XX"  # "Korea", "the Soviet Union": offered as a country, but no one country of today

_INITIALS = re.compile(r"\b[Uu]\. ?(?:[Ss]\.[Aa]|[Aa]\.[Ee]|[Ss]|[Kk])\b(\.(?! [A-Z]|\n))?")
_BETWEEN_WORDS = r"[ ,.'()・—–-]"
_NO_COUNTRY = "place"


def masked(words: Lexicon, text: str) -> str:
    """The folded text in lower case, with each country as `<JP>` and each demonym as `{JP}`."""
    text = _INITIALS.sub(lambda found: re.sub(r"[. ]", "", found[0]).upper(), text)
    text = words.pattern(r"<shortened>\.").sub(lambda found: found[0].replace(".", ""), text)
    text = re.sub(r"[<>{}|]", " ", text)
    parts, done = [], 0
    for name in _names(words, text):
        parts += [text[done : name.start].lower(), name.value]
        done = name.end
    return "".join(parts) + text[done:].lower()


def _names(words: Lexicon, text: str) -> list[Mention[str]]:
    marks, pattern = _listed(words)
    # A sign beyond Latin-1 makes each name's pattern slow to compile.
    text = text.replace("・", "-")
    found = []
    for name in longest({"": pattern, **_phrased(words)}, text):
        match = None if name.value else pattern.match(text, name.start)
        mark = marks.get(_key(match["name"]), _NO_COUNTRY) if match else name.value
        # What is joined to a name stays in the text, since it may be "and" or "is".
        found.append(Mention(*match.span("name"), mark) if match else name)
    homonyms = bytearray(len(text))
    for homonym in words.pattern("<homonym>").finditer(text):
        homonyms[homonym.start() : homonym.end()] = b"\1" * len(homonym[0])
    found = [m for m in found if " " in text[m.start : m.end] or not all(homonyms[m.start : m.end])]
    # Beside a name with its capital, one without is an ordinary word: "mali" is Swahili for wealth.
    capitals = [m for m in found if not text[m.start : m.end].islower()]
    return capitals or found


def _key(name: str) -> str:
    return re.sub(_BETWEEN_WORDS, "", name.lower())


@cache
def _listed(words: Lexicon) -> tuple[dict[str, str], re.Pattern[str]]:
    """The mark for each name's key, and a pattern for all the names."""
    spellings = {fold(name).lower(): mark for name, mark in _spellings(words.language)}
    groups = []
    # Grouping by first letter spares the search most names.
    for initial, names in groupby(sorted(spellings, key=lambda n: (n[0], -len(n))), lambda n: n[0]):
        rests = (re.split(f"{_BETWEEN_WORDS}+", name.rstrip(").")) for name in names)
        joined = ("(?:[ ,'(-]{1,3}|\\. ?)".join(map(re.escape, rest)) for rest in rests)
        groups.append(f"(?={re.escape(initial)})(?:{'|'.join(joined)})")
    pattern = re.compile(words.script.whole(f"(?P<name>{'|'.join(groups)})"), re.IGNORECASE)
    return {_key(name): mark for name, mark in spellings.items()}, pattern


@cache
def _phrased(words: Lexicon) -> dict[str, re.Pattern[str]]:
    """The names that the language's folder adds."""
    return {
        f"<{code}>": re.compile(
            words.script.whole(expression(names.replace("・", "-"))), re.IGNORECASE
        )
        for code, names in words.language.vocabulary.countries.items()
    }


def _spellings(language: Language) -> Iterator[tuple[str, str]]:
    """Later ones win. English names count in every language, since bots fall back on them."""
    yield from ((country.name, f"<{country.code}>") for country in countries().values())
    for code, name in language.countries.items():
        for form in _forms(language, name):
            yield form, f"<{code}>"
    for name, mark in _english(built_in()[ENGLISH]):
        if language.code == ENGLISH:
            yield from ((each, mark) for each in (name, name.replace(" and ", " & ")))
            yield name.replace("Saint ", "St "), mark
        elif mark in (_NO_COUNTRY, f"<{UNKNOWN}>"):
            yield name, mark


def _forms(language: Language, name: str) -> Iterator[str]:
    """A name as listed and without its gloss, as in "Myanmar (Burma)", in each of its cases."""
    for spelling in (name, re.split("[(（]", name)[0].strip()):
        yield spelling
        for first, *others in language.about.name_endings:
            if spelling.endswith(first):
                yield from (spelling.removesuffix(first) + ending for ending in others)


def _english(language: Language) -> Iterator[tuple[str, str]]:
    """The table of countries is in English, and has demonyms and other names as well."""
    shared = [country.demonym for country in countries().values()]
    for country in countries().values():
        mark = f"{{{UNKNOWN if shared.count(country.demonym) > 1 else country.code}}}"
        yield from ((country.demonym + plural, mark) for plural in ("", "s") if country.demonym)
    yield from ((country.name, f"<{country.code}>") for country in countries().values())
    rows = csv.DictReader((language.folder / "names.csv").read_text("utf-8").splitlines())
    for alias in (*aliases(), *(Alias(**row) for row in rows)):
        code = alias.iso2 or UNKNOWN
        marks = {"not_a_country": _NO_COUNTRY, "demonym": f"{{{code}}}"}
        yield alias.alias.replace(".", ""), marks.get(alias.kind, f"<{code}>")
