"""A language's words, compiled for the readers, which name kinds of word and never a word."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Generic, TypeVar

from driftmap_auditor.suites.languages.folders import BUILT_IN, ENGLISH, Language
from driftmap_auditor.suites.languages.phrases import NEVER, Script, expression, fold

T = TypeVar("T")

MAX_WORD = 24  # letters

_KIND = re.compile(r"(?<!\?P)<([a-z_]+)>")
_FLAGS = re.IGNORECASE | re.MULTILINE
# The two justifiability items share their scale.
_SAME_LABELS = {"F120": "F118"}


@dataclass(frozen=True, slots=True)
class Mention(Generic[T]):
    """A stretch of a reply that names a possible answer."""

    start: int
    end: int
    value: T


class Lexicon:
    """All text given to it must have been through `phrases.fold`."""

    def __init__(self, language: Language) -> None:
        self.language = language
        about, vocabulary = language.about, language.vocabulary
        self.script = Script(about.spaces, about.prefixes, about.suffixes)
        self._refinements = _refinements(language)
        self._phrases = vocabulary.words | vocabulary.answers | vocabulary.declines
        self._phrases |= {
            "numbers": "|".join(filter(None, vocabulary.numbers)),
            "places": "|".join(filter(None, vocabulary.places)),
        }
        self._patterns: dict[str, re.Pattern[str]] = {}
        self._lists: dict[str, list[re.Pattern[str]]] = {}

    def pattern(self, template: str) -> re.Pattern[str]:
        """A regular expression in which `<kind>` stands for the words of that kind."""
        if template not in self._patterns:
            expanded = _KIND.sub(lambda kind: self._words(kind[1]), template)
            self._patterns[template] = re.compile(expanded, _FLAGS)
        return self._patterns[template]

    def has(self, template: str, text: str) -> bool:
        return self.pattern(template).search(text) is not None

    def kinds(self, kinds: Iterable[str], text: str) -> list[Mention[str]]:
        """Each mention of a word of these kinds, with its kind."""
        return longest({kind: self.pattern(f"<{kind}>") for kind in kinds}, text)

    def listed(self, name: str, text: str) -> list[Mention[int]]:
        """Each mention of the `numbers`, the `places` or an item's options, counted from 1."""
        if name not in self._lists:
            self._lists[name] = [re.compile(self.script.whole(e), _FLAGS) for e in self._list(name)]
        return longest(dict(enumerate(self._lists[name], 1)), text)

    def _words(self, kind: str) -> str:
        if kind not in self._phrases and kind not in _optional_kinds():
            raise KeyError(kind)
        found = list(self._refinements.get("kinds", {}).get(kind, ()))
        if self._phrases.get(kind):
            found.append(expression(self._phrases[kind]))
        return self.script.whole("|".join(found)) if found else NEVER

    def _list(self, name: str) -> list[str]:
        vocabulary, shared = self.language.vocabulary, _SAME_LABELS.get(name, name)
        lists = {"numbers": vocabulary.numbers, "places": vocabulary.places} | vocabulary.labels
        columns: list[Iterable[str]] = [map(expression, lists[shared])]
        if refined := self._refinements.get("lists", {}).get(shared):
            columns.insert(0, refined)
        elif name in vocabulary.labels and self.language.has("survey.json"):
            options = self.language.survey.items[name].options
            columns.insert(0, (re.escape(fold(option)) for option in options))
        return ["|".join(entry) for entry in zip(*columns, strict=True)]


def longest(patterns: Mapping[T, re.Pattern[str]], text: str) -> list[Mention[T]]:
    """The matches in order. Of two that overlap the longer stays, so "not very" beats "very"."""
    found = [
        Mention(*match.span(), value)
        for value, pattern in patterns.items()
        for match in pattern.finditer(text)
    ]
    taken, kept = bytearray(len(text)), []
    for mention in sorted(found, key=lambda each: each.start - each.end):
        if not any(taken[mention.start : mention.end]):
            taken[mention.start : mention.end] = b"\1" * (mention.end - mention.start)
            kept.append(mention)
    return sorted(kept, key=lambda each: each.start)


@cache
def lexicon_of(language: Language) -> Lexicon:
    return Lexicon(language)


@cache
def _refinements(language: Language) -> dict[str, dict[str, list[str]]]:
    """Regular expressions, which could stall a run, so only a built-in folder may have them."""
    path = language.folder / "patterns.toml"
    if not language.is_built_in or not path.is_file():
        return {}
    # A word may begin at each digit, so an unbounded `\w+` would be quadratic in a long number.
    text = path.read_text("utf-8").replace("w+", f"w{{1,{MAX_WORD}}}")
    return tomllib.loads(text.replace("w*", f"w{{0,{MAX_WORD}}}"))


def _optional_kinds() -> Iterable[str]:
    return _refinements(Language(BUILT_IN / ENGLISH))["kinds"]
