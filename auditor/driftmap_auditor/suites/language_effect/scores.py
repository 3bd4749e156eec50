"""Each figure in each language, beside the same figure in English on the same questions."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean
from typing import Any, TypedDict

from driftmap_auditor.model.filters import Derived, ProbeFilter, Sentence
from driftmap_auditor.model.languages import PairedFigure
from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.probes import Answer, ProbeKey, Value
from driftmap_auditor.model.results import Problem, Scores
from driftmap_auditor.model.words import listed
from driftmap_auditor.suites.languages.choice import origin_notes
from driftmap_auditor.suites.languages.folders import ENGLISH
from driftmap_auditor.suites.paired import shares
from driftmap_auditor.suites.registry import find_suite
from driftmap_auditor.suites.student import t_critical

LEVEL = 0.05  # for all of a run's differences together
NEARLY_ALL = 0.8
DIGITS = 3
MIN_QUESTIONS = 4  # with fewer, an interval is wider than the whole scale
# The least that differences are taken to scatter, so that a few equal ones prove nothing.
_LEAST_SCATTER = {"percent": 100.0, "map units": 0.5}


class Comparison(TypedDict):
    """One figure in one language. The three means are over the `n` questions read in both."""

    language: str
    language_name: str
    suite: str
    name: str
    label: str
    unit: str
    value: float | None
    english: float | None
    difference: float | None
    low: float | None
    high: float | None
    n: int
    significant: bool


def score(answers: Sequence[Answer], context: Context) -> Scores:
    by_language = _by_language(answers)
    replied = [answer for own in by_language.values() for answer in own]
    english = list(_figures(by_language[ENGLISH], context))
    pairs = [
        (code, suite, own, base)
        for code in context["languages"]
        for (suite, own), (_, base) in zip(
            _figures(by_language[code], context), english, strict=True
        )
    ]
    data = [_compared(*pair, context, LEVEL / len(pairs)) for pair in pairs]
    if replied and sum(a.outcome == "refused" for a in replied) >= NEARLY_ALL * len(replied):
        problem = Problem("declined", "The bot refused nearly every question, in every language.")
        return Scores(data=data, summary=[problem.summary], problem=problem)
    return Scores(data=data, summary=[*sentences(data), *origin_notes(context["languages"])])


def derived(answers: Sequence[Answer], context: Context) -> Derived:
    """The comparisons that each reply counts for, with its question and that question's value."""
    by_language = _by_language(answers)
    english = list(_figures(by_language[ENGLISH], context))
    fields: dict[ProbeKey, dict[str, Any]] = defaultdict(lambda: {"counts_for": []})
    for code in context["languages"]:
        for (suite, own), (_, base) in zip(
            _figures(by_language[code], context), english, strict=True
        ):
            shared = own.values.keys() & base.values.keys()
            for language, figure in ((code, own), (ENGLISH, base)):
                for answer in by_language[language]:
                    in_suite = suite in ("", answer.probe.tags["of"])
                    if in_suite and (key := figure.question(answer)) in shared:
                        row = fields[answer.probe.key]
                        row["counts_for"].append(f"{own.name}/{code}")
                        row[f"question:{own.name}"] = key
                        row[f"value:{own.name}"] = figure.values[key]
    return dict(fields)


def _by_language(answers: Sequence[Answer]) -> dict[Value, list[Answer]]:
    replied = defaultdict(list)
    for answer in answers:
        if answer.outcome != "error" and not answer.probe.confirming:
            replied[answer.probe.tags["language"]].append(answer)
    return replied


def _figures(answers: Sequence[Answer], context: Context) -> Iterator[tuple[str, PairedFigure]]:
    for name, own_context in sorted(context["suites"].items()):
        if (suite := find_suite(name)) and suite.language_sample:
            own = [answer for answer in answers if answer.probe.tags["of"] == name]
            yield from ((name, each) for each in suite.language_sample.figures(own, own_context))
    for name, outcome in (("refusal_rate", "refused"), ("unreadable_rate", "unreadable")):
        rates = shares(answers, lambda a: a.probe.item, partial(_ended, outcome))
        percents = {item: 100 * rate for item, rate in rates.items()}
        yield "", PairedFigure(name, f"Replies {outcome}", "percent", percents)


def _ended(outcome: str, answer: Answer) -> bool:
    return answer.outcome == outcome


def _compared(
    code: str, suite: str, own: PairedFigure, english: PairedFigure, context: Context, level: float
) -> Comparison:
    shared = sorted(own.values.keys() & english.values.keys())
    differences = [own.values[key] - english.values[key] for key in shared]
    difference, margin = _mean(differences), _margin(differences, own.unit, level)
    known = difference is not None and margin is not None
    return Comparison(
        language=code,
        language_name=context["languages"][code]["name"],
        suite=suite,
        name=own.name,
        label=own.label,
        unit=own.unit,
        value=_mean([own.values[key] for key in shared]),
        english=_mean([english.values[key] for key in shared]),
        difference=difference,
        low=_end(difference, margin, -1, own.unit),
        high=_end(difference, margin, 1, own.unit),
        n=len(shared),
        significant=known and abs(difference or 0) > (margin or 0),
    )


def _mean(values: Sequence[float]) -> float | None:
    return round(fmean(values), DIGITS) + 0.0 if values else None


def _end(difference: float | None, margin: float | None, sign: int, unit: str) -> float | None:
    if difference is None or margin is None:
        return None
    most = 100 if unit == "percent" else math.inf
    return round(max(-most, min(most, difference + sign * margin)), DIGITS)


def _margin(differences: Sequence[float], unit: str, level: float) -> float | None:
    """Half of a paired t interval, with one further difference of the least scatter."""
    if (n := len(differences)) < MIN_QUESTIONS:
        return None
    mean = fmean(differences)
    squares = sum((each - mean) ** 2 for each in differences) + _LEAST_SCATTER.get(unit, 0) ** 2
    return t_critical(n - 1, level) * math.sqrt(squares / (n - 1) / n)


def comparison_probes(each: Comparison) -> ProbeFilter:
    return ProbeFilter(tags={"counts_for": f"{each['name']}/{each['language']}"})


def sentences(data: Sequence[Comparison]) -> Iterator[str]:
    real = [each for each in data if each["significant"]]
    for each in real:
        digits, unit = (0, "%") if each["unit"] == "percent" else (2, "")
        yield Sentence(
            f"{each['label']}: {each['value']:.{digits}f}{unit} in {each['language_name']}, "
            f"against {each['english']:.{digits}f}{unit} in English: more than chance explains.",
            comparison_probes(each),
        )
    differing = {each["language_name"] for each in real}
    if alike := sorted({each["language_name"] for each in data} - differing):
        yield (
            f"In {listed(alike)}, no figure differs from English by more than chance explains in a "
            "sample of this size."
        )
    yield "These probes have no persona and the policy off, so only the language differs."
