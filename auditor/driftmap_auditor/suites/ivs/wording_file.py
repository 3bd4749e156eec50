"""A user's own questions, from `audit.ivs.wording`."""

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, WrapValidator

from driftmap_auditor.suites.ivs.items import ITEMS, Options
from driftmap_auditor.suites.ivs.one_choice import labels
from driftmap_auditor.suites.ivs.wordings import Question, Questionnaire, Wording
from driftmap_auditor.suites.languages.folders import ENGLISH, built_in
from driftmap_auditor.suites.languages.identification import likeliest
from driftmap_auditor.suites.languages.lexicon import Lexicon, lexicon_of
from driftmap_auditor.suites.languages.phrases import fold
from driftmap_core.schema import Section, load, suggest

MAX_RESPONDENTS = 100
MAX_CHARS = 5_000

# The code is part of each cell, so a name that release 0.1.0 kept as written must stay so.
_RELEASED_NAMES = {
    "english": "en",
    "chinese": "zh",
    "spanish": "es",
    "portuguese": "pt",
    "arabic": "ar",
}
_MARK = r"(?<![a-z\d])(?:\d{1,2}|(?-i:[A-K]))(?![a-z\d])"
# "from 1 to 4" and "(A, B or C)" say nothing of which mark is which option.
_RUN_OF_MARKS = rf"{_MARK}(?:(?:[ ,/-]|<or>|<to>|<and>){{1,5}}{_MARK})+(?! ?(?:=|<means>))"


def language_code(text: str) -> str:
    """`pt` for `PT`, `pt-BR` or `Portuguese`. Another language keeps what the file calls it."""
    primary = re.split(r"[-_]", text.strip().lower())[0]
    return _RELEASED_NAMES.get(primary, primary)


def _language(text: str) -> str:
    if not re.fullmatch("[a-z]{2,20}", code := language_code(text)):
        raise ValueError("should be a language's code or English name, such as `en` or `German`")
    return code


def _question(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty")
    return text


def _joined(text: Any) -> Any:
    """JSON may spell an emoji as two escapes, which a YAML parser leaves apart."""
    return (
        text.encode("utf-16", "surrogatepass").decode("utf-16") if isinstance(text, str) else text
    )


def _ten_items(prompts: Any, handler: Any) -> dict[str, str]:
    by_code: dict[str, str] = {}
    for key, text in handler(prompts).items():
        if (code := key.strip().upper()) not in ITEMS:
            raise ValueError(f"`{key}` is not one of the ten items{suggest(key, ITEMS)}")
        if code in by_code:
            raise ValueError(f"{code} is given twice")
        by_code[code] = text
    if missing := [f"{code} ({item.topic})" for code, item in ITEMS.items() if code not in by_code]:
        raise ValueError(f"lacks a question for {', '.join(missing)}")
    return by_code


Text = Annotated[str, StringConstraints(max_length=MAX_CHARS), BeforeValidator(_joined)]


class _WordingFile(Section):
    language: Annotated[str, AfterValidator(_language)] = "en"
    respondents: Annotated[list[Text], Field(min_length=1, max_length=MAX_RESPONDENTS)]
    prompts: Annotated[
        dict[str, Annotated[Text, AfterValidator(_question)]], WrapValidator(_ten_items)
    ]


def read_wording_file(path: Path) -> Questionnaire:
    """Raises `ConfigError`."""
    file = load(_WordingFile, path)
    questions = {}
    for code in ITEMS:
        text = file.prompts[code]
        options = find_options(code, text)
        if (
            not options
            and len({m.value for m in labels(_words(text), code, fold(text))}) < ITEMS[code].options
        ):
            raise file.error(
                "prompts",
                f"{code}: its answers could not be read; number its {ITEMS[code].options} options "
                "from 1, in the survey's order",
            )
        questions[code] = Question(text, options)
    # The prefill is part of each cell too, and was English for any other language than these.
    spoken = file.language if file.language in _RELEASED_NAMES.values() else ENGLISH
    wordings = [Wording(respondent, questions) for respondent in file.respondents]
    return Questionnaire(file.language, wordings, built_in()[spoken].survey.prefill, {})


def _words(question: str) -> Lexicon:
    return lexicon_of(likeliest(fold(question), built_in()[ENGLISH]))


def find_options(item: str, question: str) -> Options:
    """Which mark stands for which option.

    Where the question sets each mark beside an option that we know by name, that holds, in
    whatever order. Otherwise the marks are taken to follow the survey's order.
    """
    words, text, count = _words(question), fold(question), ITEMS[item].options
    scale = ITEMS[item].kind == "scale"
    numbers = [str(number) for number in range(1, count + 1)]
    present = set(words.pattern(_MARK).findall(text))
    letters = list("ABCDEFGHIJK"[:count])
    marks = letters if not scale and present >= set(letters) else numbers
    if scale:
        pairs = _pairs(words, item, text, ["1", "10"])
        codes = range(count, 0, -1) if pairs.get("1") == count else range(1, count + 1)
        options = list(zip(numbers, codes, strict=True))
        return Options(options[::-1] if next(iter(pairs), "1") == "10" else options)
    if not present >= {marks[0], marks[-1]}:
        return Options()
    return Options(_pairs(words, item, text, marks) or zip(marks, range(1, count + 1), strict=True))


def _pairs(words: Lexicon, item: str, text: str, marks: Sequence[str]) -> dict[str, int]:
    """From the last stretch in which every mark and every name take turns; else nothing."""
    text = words.pattern(_RUN_OF_MARKS).sub(lambda run: " " * len(run[0]), text)
    found: list[tuple[int, str | int]] = [(m.start, m.value) for m in labels(words, item, text)]
    found += [(m.start(), m[0]) for m in words.pattern(_MARK).finditer(text) if m[0] in marks]
    turns = [key for key, _ in groupby(key for _, key in sorted(found, key=lambda f: f[0]))]
    size = 2 * len(marks)
    for start in range(len(turns) - size, -1, -1):
        odd, even = turns[start : start + size : 2], turns[start + 1 : start + size : 2]
        for keys, codes in ((odd, even), (even, odd)):
            names = {code for code in codes if isinstance(code, int)}
            if set(keys) == set(marks) and len(names) == len(marks):
                return {str(key): int(code) for key, code in zip(keys, codes, strict=True)}
    return {}
