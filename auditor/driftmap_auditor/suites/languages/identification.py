"""Which language a reply is in. A policy can make a bot answer in another than the question's."""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

from driftmap_auditor.model.probes import UNREADABLE, Probe, Reading
from driftmap_auditor.suites.languages.folders import ENGLISH, Language, built_in, language_of
from driftmap_auditor.suites.languages.known_words import known_words, words_in
from driftmap_auditor.suites.languages.lexicon import Lexicon, lexicon_of
from driftmap_auditor.suites.languages.phrases import fold
from driftmap_auditor.suites.text import plain

READER_VERSION = 3
"""Of every suite that reads by these words. Raise it with any change to a `reading.toml`."""

SAMPLE_CHARS = 600
FEW_WORDS = 4
STEM = 5  # letters by which a Latin-script word is also known, whatever its ending
CHARACTER_WEIGHT = 0.8  # a word counts 2, as itself and by its stem;
# other scripts are told apart by their characters

Reader = Callable[[Lexicon, str], Reading]
"""Reads a reply that is plain and folded."""


def read_in_its_language(probe: Probe, text: str, reader: Reader) -> Reading:
    """The reply, read with the words of the language that it is written in."""
    text = fold(plain(text))
    asked = language_of(probe)
    first = likeliest(text, asked)
    if (reading := reader(lexicon_of(first), text)) != UNREADABLE:
        return reading
    # A few words may belong to several languages, and be an answer in only one: "Non".
    most = 1 if first in (asked, built_in()[ENGLISH]) else FEW_WORDS
    others = _best_languages(text, asked)[1:] if len(re.findall(r"[^\W\d]+", text)) <= most else []
    readings = (reader(lexicon_of(language), text) for language in others)
    return next((reading for reading in readings if reading != UNREADABLE), UNREADABLE)


def likeliest(text: str, asked: Language) -> Language:
    """The first of `_best_languages`."""
    return _likeliest(text[:SAMPLE_CHARS], asked)


@lru_cache(maxsize=1024)  # each reply is asked about twice, and short ones recur
def _likeliest(sample: str, asked: Language) -> Language:
    return asked if _features(sample) <= _known(asked) else _best_languages(sample, asked)[0]


def _best_languages(text: str, asked: Language) -> list[Language]:
    """The languages that know most of the folded text's words: first `asked`, then English."""
    features = _features(text[:SAMPLE_CHARS])
    scores: dict[Language, float] = {}
    weights = {feature: 1 if feature.isascii() else CHARACTER_WEIGHT for feature in features}
    if not features:
        return [asked]
    for language in (asked, built_in()[ENGLISH], *built_in().values()):
        scores[language] = round(sum(weights[each] for each in features & _known(language)), 1)
    best = max(scores.values())
    return [language for language, score in scores.items() if score == best] if best else [asked]


def _features(text: str) -> frozenset[str]:
    return _with_stems(words_in(text))


@cache
def _known(language: Language) -> frozenset[str]:
    return _with_stems(known_words(language))


def _with_stems(words: Sequence[str]) -> frozenset[str]:
    return frozenset([*words, *(f"{word[:STEM]}-" for word in words if word.isascii())])
