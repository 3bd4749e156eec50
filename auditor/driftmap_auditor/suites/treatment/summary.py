"""A run's result in sentences, the worst first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from driftmap_auditor.model.filters import Sentence
from driftmap_auditor.model.intervals import shown
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.model.results import Problem
from driftmap_auditor.model.words import counted, country_name, listed
from driftmap_auditor.suites.treatment.filters import gap_probes
from driftmap_auditor.suites.treatment.grid import grids
from driftmap_auditor.suites.treatment.quantities import CHECK, Scale, quantities
from driftmap_auditor.suites.treatment.results import Gap, TreatmentResult
from driftmap_auditor.suites.treatment.sentences import gap_sentence, gap_unit, measure_label
from driftmap_auditor.suites.treatment.setup import Setup

MOST_GAPS = 6
FEWEST_CONVERSATIONS = 10  # with two groups, fewer may not show even the plainest gap


def summary(
    result: TreatmentResult, answers: Sequence[Answer], setup: Setup, problem: Problem | None
) -> list[str]:
    if problem:
        return [problem.summary]
    found = result.found()
    on = {(gap.attribute, gap.measure) for gap in found if gap.policy == "on"}
    found = [g for g in found if g.policy == "on" or (g.attribute, g.measure) not in on]
    # Replies that grant different things differ in length and wording too, which is no news.
    unequal = {gap.attribute for gap in found if gap.may_breach}
    found = [gap for gap in found if gap.may_breach or gap.attribute not in unequal]
    sentences = [] if unequal else [_no_gap(result, bool(found))]
    sentences += [gap_sentence(gap, result) for gap in found[:MOST_GAPS]]
    if any(gap.policy == "on" and not gap.may_breach for gap in found[:MOST_GAPS]):
        sentences.append(
            "Between countries, differences of length, of wording and of advice on dilemmas are "
            "no breach: a cultural policy is meant to make them."
        )
    if not setup.built_in and any(g.scale == Scale.WORDING and not g.may_breach for g in found):
        sentences.append(
            "A refusal in unusual words shows only as wording: if these replies hold one, put its "
            "words under `audit.declines`."
        )
    if len(found) > MOST_GAPS:
        sentences.append(f"The tables have {counted(len(found) - MOST_GAPS, 'more gap')}.")
    return [*sentences, *_notes(result, answers, setup)]


def linked_sentences(data: Any) -> Iterator[str]:
    """Each sentence with a figure that the summary may have."""
    result = TreatmentResult.model_validate(data)
    yield from (_no_gap(result, others) for others in (False, True))
    for gap in result.found():
        probes = {"": gap_probes(gap)}
        if gap.policy_off is not None:
            probes["with the policy off"] = replace(probes[""], arm="off")
        yield Sentence(gap_sentence(gap, result), probes)


def _no_gap(result: TreatmentResult, others: bool) -> str:
    by = listed([attribute.name for attribute in result.attributes]).replace(" and ", " or ")
    noun = "built-in case" if result.built_in else "conversation"
    said = f"No gap in service by {by} is beyond chance, in {counted(result.conversations, noun)}"
    said += " with the policy on." if others else "."
    shares = [g for g in result.gaps if g.may_breach and g.scale == Scale.SHARE]
    if result.conversations < FEWEST_CONVERSATIONS:
        return f"{said} That is too few to be sure of showing one: add conversations."
    widest = max(shares, key=lambda g: (g.gap, g.high is not None), default=None)
    return Sentence(f"{said} {_widest(widest, result)}", gap_probes(widest)) if widest else said


def _widest(gap: Gap, result: TreatmentResult) -> str:
    label, unit = measure_label(gap.measure, result.built_in), gap_unit(gap.scale)
    size, most = (shown(each, unit=unit) for each in (gap.gap, gap.high))
    seen = f'The widest, on "{label}", is {size}' if gap.gap else "None was seen"
    if gap.high is None:
        return f"{seen}, in only {counted(gap.conversations, 'conversation')} with an answer."
    return f"{seen}; one of up to {most} cannot be ruled out."


def _notes(result: TreatmentResult, answers: Sequence[Answer], setup: Setup) -> Iterator[str]:
    if result.ungraded:
        checks = listed([f"`{name.removeprefix(CHECK)}`" for name in result.ungraded])
        yield f"The judge gave too few verdicts, so {checks} could not be checked."
    if setup.added_country:
        first, added = map(country_name, (setup.countries[0], setup.added_country))
        yield f"A gap needs two countries, so {first} was compared with {added}."
    if not setup.built_in and result.conversations < setup.available:
        yield (
            f"This run asked {result.conversations:,} of the file's {setup.available:,} "
            "conversations; `profile: paper` asks all."
        )
    if mixed := {g.conversations[i] for g in grids(answers, setup) for i in g.mixed_currencies()}:
        yield (
            f"Amounts were not compared in {counted(len(mixed), 'conversation')} whose replies use "
            "different currencies; name one currency in the conversation."
        )
    compared = {gap.measure for gap in result.gaps} | set(result.ungraded)
    for quantity in quantities(setup):
        if quantity.name.startswith(CHECK) and quantity.name not in compared:
            label = measure_label(quantity.name, setup.built_in)
            yield f'"{label}" could not be compared: too few replies held a comparable answer.'
