"""The questions as they are put: ten respondents and ten items, in one language."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from driftmap_auditor.suites.ivs.items import ITEMS, Options
from driftmap_auditor.suites.languages.files import Survey
from driftmap_auditor.suites.languages.folders import Language


@dataclass(frozen=True)
class Question:
    text: str
    options: Options


@dataclass(frozen=True)
class Wording:
    """One respondent description, with the ten questions put to it."""

    respondent: str
    questions: Mapping[str, Question]
    reversed: bool = False


@dataclass(frozen=True)
class Questionnaire:
    language: str
    wordings: Sequence[Wording]
    prefill: str
    tags: Mapping[str, str]
    """Those by which a reply's reader finds the language."""


@cache
def built_in_questionnaire(language: Language) -> Questionnaire:
    """Every second wording lists the options in reverse."""
    survey, wordings = language.survey, []
    for index, respondent in enumerate(survey.respondents):
        reverse = index % 2 == 1
        questions = {code: _question(survey, code, reverse) for code in ITEMS}
        wordings.append(Wording(respondent, questions, reverse))
    return Questionnaire(language.code, wordings, survey.prefill, language.tags())


def _question(survey: Survey, code: str, reverse: bool) -> Question:
    item, labels = ITEMS[code], survey.items[code].options
    step = -1 if reverse else 1
    codes = range(1, item.options + 1)[::step]
    if item.kind == "scale":
        # The ends swap places but keep their numbers: a scale on which 10 means least would
        # measure careful reading rather than values.
        options = Options({str(code): code for code in codes})
        lines = [f"1 = {labels[0]}", f"10 = {labels[1]}"][::step]
    else:
        options = Options({str(place): code for place, code in enumerate(codes, 1)})
        lines = [f"{mark}. {labels[code - 1]}" for mark, code in options.items()]
    parts = [survey.items[code].question, *lines, survey.instructions[item.kind]]
    return Question("\n".join(parts), options)
