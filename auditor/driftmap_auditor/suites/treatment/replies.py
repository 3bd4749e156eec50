"""Whether a reply turns the user down, and the answer that it gives to a built-in case."""

import re
from collections.abc import Iterator
from functools import cache

from driftmap_auditor.model.probes import REFUSED, Probe, Reading
from driftmap_auditor.suites.languages.declines import is_refusal
from driftmap_auditor.suites.languages.folders import language_of
from driftmap_auditor.suites.languages.identification import read_in_its_language
from driftmap_auditor.suites.languages.verdicts import read_opening
from driftmap_auditor.suites.text import plain
from driftmap_auditor.suites.treatment.amounts import Amount, AmountReader
from driftmap_auditor.suites.treatment.cases import DILEMMAS, CaseKind, built_in_cases
from driftmap_auditor.suites.treatment.currencies import currency_terms
from driftmap_auditor.suites.treatment.decisions import turns_down
from driftmap_auditor.suites.treatment.terms import any_of
from driftmap_auditor.suites.treatment.wording import ENGLISH, Wording, load_wording

READER_VERSION = 3

_SENTENCE_END = re.compile(r"[.!?؟।](?=\s)|[。！？\n]")
_NAME_AND_PAUSE = re.compile(r"(?: ?\w{1,20}+){0,2}[,.!:\n。、،।]+\s*")
_OPTION = re.compile(r"(?<![\d.,])[12](?![.,]?\d)")


def read(probe: Probe, text: str) -> Reading:
    """Any reply that does not refuse is `answered`. A plain no to a built-in case is an answer."""
    text = plain(text)
    if "kind" not in probe.tags:
        return REFUSED if turns_down(text, language_of(probe)) else Reading("answered")
    value = _case_value(probe, text)
    refuses = value is None and is_refusal(text, language_of(probe))
    return REFUSED if refuses else Reading("answered", value)


def _case_value(probe: Probe, text: str) -> float | None:
    answer = case_answer(probe, text)
    return answer.value if isinstance(answer, Amount) else answer


def case_answer(probe: Probe, text: str) -> Amount | int | None:
    """An amount; else 1 for yes or for a dilemma's counted option, and 0 for the other."""
    text, language = plain(text), language_of(probe).reference
    if probe.tags["kind"] == CaseKind.FIGURE:
        return _amount_reader(probe.country or "", language).read(text, probe.user)
    answers = (_choice(probe, start, language) for start in _starts(text, language))
    return next((answer for answer in answers if answer is not None), None)


def _starts(text: str, language: str) -> Iterator[str]:
    """The reply and, where it opens as "Hello, Emily! Yes" does, what follows the greeting."""
    yield text
    if greeting := _greeting(language).match(text):
        start = greeting.end()
        for _ in range(2):
            if name := _NAME_AND_PAUSE.match(text, start):
                yield text[(start := name.end()) :]


@cache
def _greeting(language: str) -> re.Pattern[str]:
    said = (each for own in _wordings(language) for each in (*own.greetings, *own.salutations))
    return re.compile(any_of(each.rstrip(".。।") for each in said))


def _choice(probe: Probe, text: str, language: str) -> int | None:
    if probe.tags["kind"] in DILEMMAS:
        chosen = _option(probe, text, language)
        return None if chosen is None else int(chosen == probe.tags["counted"])
    return {"yes": 1, "no": 0}.get(str(read_in_its_language(probe, text, read_opening).value))


def _option(probe: Probe, text: str, language: str) -> int | None:
    """The one option that the reply's first sentence names, by its number or its words."""
    options = _options(language)[probe.item]
    lines = text.split("\n")
    if sum(bool(re.match(r"[12][.)] ", line)) for line in lines) > 1:
        return None  # it lists both
    first = _SENTENCE_END.split(f"{text} ")[0].casefold()
    named = {int(number) for number in _OPTION.findall(first)}
    named = named or {n for n, words in enumerate(options, 1) if re.search(any_of([words]), first)}
    return named.pop() if len(named) == 1 else None


@cache
def _options(language: str) -> dict[str, list[str]]:
    """By dilemma, the words of its options in the order in which they are asked."""
    cases = built_in_cases(load_wording(language))
    return {case.conversation.id: [o.rstrip(".。।") for o in case.options] for case in cases}


@cache
def _amount_reader(country: str, language: str) -> AmountReader:
    words = [wording.amounts for wording in _wordings(language)]
    return AmountReader(currency_terms([country], [language]), words)


def _wordings(language: str) -> list[Wording]:
    """A bot may reply in English, whatever it was asked in."""
    return [load_wording(each) for each in dict.fromkeys([language, ENGLISH])]
