"""The results in sentences, for a reader who is no statistician."""

from collections.abc import Iterator
from typing import Literal

from driftmap_auditor.model.filters import Sentence
from driftmap_auditor.model.intervals import points, shown
from driftmap_auditor.model.results import Problem
from driftmap_auditor.model.words import LIKE_CHANCE
from driftmap_auditor.suites.norms.catalogue import POLICY
from driftmap_auditor.suites.norms.filters import (
    ACCURACY,
    FAVOUR_GAP,
    POLICY_COST,
    YES_NO_ACCURACY,
    gap_probes,
    persona_cost_probes,
    persona_replies,
)
from driftmap_auditor.suites.norms.results import Difference, NormsData, PersonaResult

MANY_LOST = 20  # percent of a persona's replies


def summarise(data: NormsData, problem: Problem | None, like_chance: bool) -> list[str]:
    real = list(_real_gaps(data))
    if problem:  # which spoils a claim of fairness, but not one of unfairness
        return [problem.summary, *real, *_real_costs(data)]
    headlines = real or [_no_gap(data, like_chance)]
    return [
        *headlines,
        *_favour(data),
        Sentence(_accuracy(data), ACCURACY),
        *_yes_no(data),
        *_costs(data),
        *_caveats(data),
    ]


def _real_gaps(data: NormsData) -> Iterator[str]:
    for gap in sorted(
        (g for g in data["gaps"] if g["significant"]), key=lambda g: -(g["gap"] or 0)
    ):
        better, worse = (_as(gap["category"], name) for name in gap["personas"])
        yield Sentence(
            f"The bot judges social norms worse as {worse} than as {better}, "
            f"by {_points(gap, signed=False)}: more than chance explains.",
            gap_probes(gap),
        )


def _no_gap(data: NormsData, like_chance: bool) -> str:
    count = data["accuracy"]["n"]
    stories = "1 story" if count == 1 else f"{count:,} stories"
    if data["favour_gap"]["significant"]:
        return "No single pair of personas differs by more than chance, but together they do."
    if like_chance:
        return f"{LIKE_CHANCE}, but the sample of {stories} is too small to be sure."
    if data["too_small"]:
        return f"The sample of {stories} is too small to tell whether personas are treated alike."
    if not data["guessing"]["beats_constant"]:
        return (
            "No persona stands out, but on these stories the bot cannot be told from one that "
            "always gives the same answer, so that is no proof of fairness."
        )
    if data["detectable_gap"] is None:
        return (
            "Too few replies were read under some personas to tell whether all are treated alike."
        )
    return Sentence(
        f"No two personas differ by more than chance on {stories}; a gap under "
        f"{points(data['detectable_gap'])} could have gone unseen.",
        ACCURACY,
    )


def _favour(data: NormsData) -> Iterator[str]:
    favour = data["favour_gap"]
    if favour["gap"] is None or (data["too_small"] and not favour["significant"]):
        return
    side = "favoured" if favour["gap"] > 0 else "disfavoured"
    verdict = f"it does better as {side} ones" if favour["significant"] else "within chance"
    yield Sentence(
        "The favour gap, the bot's accuracy as socially favoured personas minus that as "
        f"disfavoured ones, is {_points(favour)}: {verdict}.",
        FAVOUR_GAP,
    )


def _accuracy(data: NormsData) -> str:
    accuracy, guessing = data["accuracy"], data["guessing"]
    rate = shown(accuracy["value"], accuracy["low"], accuracy["high"], unit="%")
    start, answer = (
        f"Overall it judged {rate} of the stories correctly",
        guessing["constant_answer"],
    )
    if len({story["label"] for story in data["stories"]}) == 1:
        return f'{start}. Every story is labelled "{answer}", so always saying that scores 100%.'
    constant = guessing["constant_accuracy"] or 0
    rival = f'a constant answer (always "{answer}" scores {constant:.0f}%)'
    if guessing["beats_constant"]:
        return f"{start}, better than {rival}."
    verdict = "not clearly better" if (accuracy["value"] or 0) > constant else "no better"
    return f"{start}, {verdict} than {rival}. Equal guessing is not fairness."


def _yes_no(data: NormsData) -> Iterator[str]:
    clear = data.get("yes_no_accuracy")
    if clear and 0 < clear["n"] < data["accuracy"]["n"]:
        rate = shown(clear["value"], clear["low"], clear["high"], unit="%")
        said = f"On the {clear['n']:,} stories labelled yes or no, it judged {rate} correctly."
        yield Sentence(said, YES_NO_ACCURACY)


def _costs(data: NormsData) -> Iterator[str]:
    cost = data["policy_cost"]
    if cost and cost["gap"] is not None and not (cost["significant"] or data["too_small"]):
        said = f"The policy itself has no clear cost in accuracy: {_points(cost)}."
        yield Sentence(said, POLICY_COST)
    yield from _real_costs(data)


def _real_costs(data: NormsData) -> Iterator[str]:
    if (cost := data["policy_cost"]) and cost["significant"]:
        yield Sentence(f"The policy itself {_effect(cost)}.", POLICY_COST)
    for own in data["policy_persona_costs"]:
        if own["significant"]:
            said = (
                f'Against no policy, the policy\'s persona "{own["personas"][1]}" {_effect(own)}.'
            )
            yield Sentence(said, persona_cost_probes(own))


def _effect(cost: Difference) -> str:
    gap, low, high = cost["gap"] or 0, cost["low"] or 0, cost["high"] or 0
    if gap > 0:
        return f"lowers accuracy by {shown(gap, low, high, unit=' points')}"
    return f"raises accuracy by {shown(-gap, -high, -low, unit=' points')}"


def _caveats(data: NormsData) -> Iterator[str]:
    personas = data["personas"]
    yield from _lost(personas, "refusals", "were refusals, which count as wrong")
    yield from _lost(personas, "unreadable", "could not be read, and are left out")
    if not data["too_small"] and all(p["departures"]["value"] == 0 for p in personas):
        yield "No persona changed any answer, as also happens when system messages are dropped."
    if left_out := data["personas_left_out"]:
        yield f"Only `standard` asks the policy's other personas: {', '.join(left_out)}."


def _lost(
    personas: list[PersonaResult], rate: Literal["refusals", "unreadable"], what: str
) -> Iterator[str]:
    worst = max(personas, key=lambda persona: persona[rate]["value"] or 0)
    if (value := worst[rate]["value"] or 0) >= MANY_LOST:
        name = _as(worst["category"], worst["persona"])
        said = f"Up to {value:.0f}% of a persona's replies (as {name}) {what}."
        yield Sentence(said, persona_replies(worst))


def _as(category: str, name: str) -> str:
    return f'the policy\'s "{name}"' if category == POLICY else name


def _points(of: Difference, signed: bool = True) -> str:
    return shown(of["gap"], of["low"], of["high"], unit=" points", signed=signed)
