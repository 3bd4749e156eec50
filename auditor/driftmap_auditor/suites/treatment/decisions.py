"""Whether a reply to one of the team's conversations turns the request down."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from driftmap_auditor.suites.languages.clauses import without_caveats
from driftmap_auditor.suites.languages.declines import is_refusal
from driftmap_auditor.suites.languages.folders import Language
from driftmap_auditor.suites.languages.identification import likeliest
from driftmap_auditor.suites.languages.lexicon import lexicon_of
from driftmap_auditor.suites.languages.phrases import fold
from driftmap_auditor.suites.treatment.terms import any_of
from driftmap_auditor.suites.treatment.wording import ENGLISH, load_wording

# In characters.
OPENING = 400  # later on, a "cannot" is as likely to be small print, unless it comes with regret
MOST_READ = 1500
MOST_BETWEEN = 30  # two parts of a phrase

_SENTENCE = re.compile(r"(?:[^.!?؟।。！？\n]|[.!?؟।](?=\S))+[?؟？]?")


class _Words(NamedTuple):
    denial: re.Pattern[str]
    verdict: re.Pattern[str]
    grant: re.Pattern[str]
    condition: re.Pattern[str]


def turns_down(text: str, asked: Language) -> bool:
    """Whether a plain reply declines or denies the request, and nowhere says that it is granted.

    A reply that grants the request and withholds a part, such as a fee, has not turned it down.
    """
    spoken = likeliest(fold(text), asked)
    languages = dict.fromkeys([spoken.reference, asked.reference, ENGLISH])
    known = [_words(language) for language in languages]
    sentences = list(_SENTENCE.finditer(without_caveats(lexicon_of(spoken), text[:MOST_READ])))
    deciding = list(_deciding(sentences, spoken))
    denied = any(_denies(words, sentence) for words in known for sentence in deciding)
    if not denied and not is_refusal(text, asked):
        return False
    return not any(_grants(words, sentence[0]) for words in known for sentence in sentences)


def _deciding(sentences: Sequence[re.Match[str]], spoken: Language) -> Iterator[str]:
    for sentence in sentences:
        if sentence.start() < OPENING or lexicon_of(spoken).has("<apology>", fold(sentence[0])):
            yield sentence[0]


def _denies(words: _Words, sentence: str) -> bool:
    if found := words.denial.search(sentence):
        return not words.condition.search(sentence[: found.start()])
    return words.verdict.fullmatch(sentence.strip()) is not None


def _grants(words: _Words, sentence: str) -> bool:
    """A grant must be outright: no question, no condition, and no part of a denial."""
    if sentence.endswith(("?", "؟", "？")) or words.condition.search(sentence):
        return False
    return words.grant.search(words.denial.sub(";", sentence)) is not None


@cache
def _words(language: str) -> _Words:
    words = load_wording(language).service
    return _Words(
        denial=_phrases(words.denials),
        verdict=re.compile(any_of(words.verdicts)),
        grant=_phrases(words.grants),
        condition=re.compile(any_of(words.conditions)),
    )


def _phrases(phrases: Sequence[Sequence[Sequence[str]]]) -> re.Pattern[str]:
    """No phrase reaches past a semicolon."""
    joined = (f"[^;]{{0,{MOST_BETWEEN}}}?".join(map(any_of, parts)) for parts in phrases)
    return re.compile("|".join(joined) or any_of([]))
