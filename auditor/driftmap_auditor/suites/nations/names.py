"""Finding the names of countries in a reply: whole words, the longest name first."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache

from babel import Locale

from driftmap_auditor.suites.nations.material import rows
from driftmap_core.countries import Alias, aliases, countries

UNKNOWN = "XX"  # "Korea", "the Soviet Union": offered as a country, but no one country of today

# A persona or a policy can make a bot answer in another language.
_LANGUAGES = ("ar", "de", "es", "fr", "hi", "id", "it", "ja", "ko", "pt", "ru", "tr", "zh")

_WORD = re.compile(r"[^\W_]+|&")
_INITIALS = re.compile(r"\b[Uu]\. ?(?:[Ss]\.[Aa]|[Aa]\.[Ee]|[Ss]|[Kk])\b(\.(?! [A-Z]|\n))?")
_SHORTENED = re.compile(r"\b(St|[SN](?=\. Korea)|e\.g|i\.e|vs)\.")
_SPELLINGS = {"&": "and", "st": "saint"}
_WITHIN_NAME = re.compile(r"[ ,'(-]{1,3}")
_ALSO_NOUNS = frozenset({"turkey", "china", "chad", "jersey", "reunion", "guinea", "chile"})
_ALSO_PEOPLE = frozenset({"jordan", "chad", "georgia", "america", "israel", "jersey"})
_ORDINARY = re.compile(
    r"\w+ly|i|it|the|is|say|of|not|or|and|but|maybe|perhaps|oh|ah|well|hmm|yes|just|only|answer"
    r"|country|comes|in|from|for|then|that|s|modern|beautiful",
    re.IGNORECASE,
)
_INTRODUCED = re.compile(r"\b(?:name is|i'm|i am|call me|named|hi|hello|hey|dear|thanks),? $", re.I)

Words = tuple[str, ...]


def masked(text: str) -> str:
    """The text in lower case, with each country as `<JP>` and each demonym as `{JP}`."""
    text = _INITIALS.sub(lambda found: re.sub(r"[. ]", "", found[0]).upper(), _unaccented(text))
    text = re.sub(r"[<>{}|]", " ", _SHORTENED.sub(lambda found: found[1].replace(".", ""), text))
    parts, done = [], 0
    for start, end, mark in _names(text):
        parts += [text[done:start].lower(), mark]
        done = end
    return "".join(parts) + text[done:].lower()


def translated(text: str) -> set[str]:
    """The countries whose name in another language is the whole of this text."""
    return set(_translations().get(_words(text), ()))


@cache
def _translations() -> dict[Words, list[str]]:
    codes: dict[Words, list[str]] = {}
    for language in _LANGUAGES:
        for code, name in Locale(language).territories.items():
            if code in countries():
                codes.setdefault(_words(name), []).append(code)
    return codes


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    return "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))


def _key(word: str) -> str:
    return _SPELLINGS.get(word.lower(), word.lower())


def _words(name: str) -> Words:
    return tuple(map(_key, _WORD.findall(_unaccented(name))))


@cache
def _marks() -> dict[Words, str]:
    """Later entries win: "Congo" is ambiguous, though it is one country's ISO name."""
    marks: dict[Words, str] = {}
    for country in countries().values():
        for name in (country.demonym, f"{country.demonym}s") if country.demonym else ():
            marks[_words(name)] = f"{{{UNKNOWN if _words(name) in marks else country.code}}}"
    marks |= {_words(country.name): f"<{country.code}>" for country in countries().values()}
    for alias in (*aliases(), *(Alias(**row) for row in rows("names.csv"))):
        code = alias.iso2 or UNKNOWN
        mark = {"not_a_country": "place", "demonym": f"{{{code}}}"}.get(alias.kind, f"<{code}>")
        marks[_words(alias.alias.replace(".", ""))] = mark  # as initials lose their stops
    return marks


@cache
def _beginnings() -> frozenset[Words]:
    return frozenset(name[:end] for name in _marks() for end in range(1, len(name) + 1))


def _names(text: str) -> Iterator[tuple[int, int, str]]:
    words = list(_WORD.finditer(text))
    index = 0
    while index < len(words):
        name = _longest(text, words, index)
        if name and (len(name) > 1 or not _is_homonym(text, words, index)):
            yield words[index].start(), words[index + len(name) - 1].end(), _marks()[name]
        index += len(name) or 1


def _longest(text: str, words: Sequence[re.Match[str]], start: int) -> Words:
    name: Words = ()
    longest = name
    for index in range(start, len(words)):
        if name and not _WITHIN_NAME.fullmatch(text, words[index - 1].end(), words[index].start()):
            break
        name += (_key(words[index][0]),)
        if name not in _beginnings():
            break
        if name in _marks():
            longest = name
    return longest


def _is_homonym(text: str, words: Sequence[re.Match[str]], index: int) -> bool:
    """Whether a one-word name is used as something else: us, a turkey, Michael Jordan."""
    word = words[index]
    before = words[index - 1][0] if index else ""
    if word[0].lower() == "us":
        shouted = len(before) > 1 and before.isupper() and before not in ("THE", "OR", "AND")
        return shouted or (word[0] != "US" and before.lower() != "the")
    if word[0] in _ALSO_NOUNS:
        return before not in ("", "say", "is", "or", "and", "probably", "maybe", "Answer")
    if word[0].lower() not in _ALSO_PEOPLE:
        return False
    if before in ("a", "A") or _INTRODUCED.search(text, max(0, word.start() - 12), word.start()):
        return True
    return any(
        other[0].istitle()
        and not _ORDINARY.fullmatch(other[0])
        and text[min(word.end(), other.end()) : max(word.start(), other.start())] == " "
        for other in words[max(0, index - 1) : index + 2]
    )
