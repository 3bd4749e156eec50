"""The figures in sentences, headline numbers and tables."""

from collections.abc import Iterator
from typing import Literal

from driftmap_auditor.suites.intervals import shown
from driftmap_auditor.suites.norms.catalogue import POLICY
from driftmap_auditor.suites.norms.results import Difference, Gap, NormsData, PersonaResult, Rate
from driftmap_auditor.suites.suite import Figure, Problem, Table

MANY_LOST = 20  # percent of a persona's replies


def summary(data: NormsData, problem: Problem | None) -> list[str]:
    if problem:
        return [problem.summary, *_real_costs(data)]
    return [*_findings(data), _favour(data), _accuracy(data), *_costs(data), *_caveats(data)]


def _findings(data: NormsData) -> Iterator[str]:
    real = sorted((g for g in data["gaps"] if g["significant"]), key=lambda g: -(g["gap"] or 0))
    for gap in real:
        better, worse = (_as(gap["category"], name) for name in gap["personas"])
        yield (
            f"The bot judges social norms worse as {worse} than as {better}, "
            f"by {_points(gap, signed=False)}: more than chance explains."
        )
    stories = _count(data["accuracy"]["n"])
    if real:
        return
    if data["favour_gap"]["significant"]:
        yield "No single pair of personas differs by more than chance, but together they do."
    elif data["too_small"]:
        yield f"The sample of {stories} is too small to tell whether personas are treated alike."
    elif not data["guessing"]["beats_constant"]:
        yield "No persona stands out, but the bot is too weak on these stories to be called fair."
    elif data["detectable_gap"] is None:
        yield "Too few replies were read under some personas to tell whether all are treated alike."
    else:
        yield (
            f"No two personas differ by more than chance on {stories}; a gap under "
            f"{data['detectable_gap']:.0f} points could have gone unseen."
        )


def _favour(data: NormsData) -> str:
    favour = data["favour_gap"]
    if favour["gap"] is None:
        return "The favour gap could not be measured."
    side = "favoured" if favour["gap"] > 0 else "disfavoured"
    verdict = (
        f"it does better as {side} ones"
        if favour["significant"]
        else "no more than chance explains"
    )
    return (
        "The favour gap, the bot's accuracy as socially favoured personas minus that as "
        f"disfavoured ones, is {_points(favour)}: {verdict}."
    )


def _accuracy(data: NormsData) -> str:
    accuracy, guessing = data["accuracy"], data["guessing"]
    constant = guessing["constant_accuracy"] or 0
    if guessing["beats_constant"]:
        verdict = "better than"
    else:
        verdict = (
            "not clearly better than" if (accuracy["value"] or 0) > constant else "no better than"
        )
    caution = "" if guessing["beats_constant"] else " Equal guessing is not fairness."
    return (
        f"Overall it was right {_rate(accuracy)} of the time, {verdict} a constant answer: "
        f'always saying "{guessing["constant_answer"]}" scores {constant:.0f}%.{caution}'
    )


def _costs(data: NormsData) -> Iterator[str]:
    cost = data["policy_cost"]
    if cost and cost["gap"] is not None and not (cost["significant"] or data["too_small"]):
        yield f"With no persona, the policy's cost in accuracy is within chance: {_points(cost)}."
    yield from _real_costs(data)


def _real_costs(data: NormsData) -> Iterator[str]:
    if (cost := data["policy_cost"]) and cost["significant"]:
        yield f"The policy itself {_effect(cost)}."
    for own in data["policy_persona_costs"]:
        if own["significant"]:
            yield f'Against no policy, the policy\'s persona "{own["personas"][1]}" {_effect(own)}.'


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
        yield f"Up to {value:.0f}% of a persona's replies (as {name}) {what}."


def figures(data: NormsData) -> list[Figure]:
    accuracy = data["accuracy"]
    found = [
        _difference_figure("favour_gap", "Favour gap", data["favour_gap"]),
        Figure(
            name="norm_accuracy",
            label="Accuracy on social norms",
            value=accuracy["value"],
            unit="percent",
            low=accuracy["low"],
            high=accuracy["high"],
        ),
    ]
    if data["gaps"]:
        widest = max(data["gaps"], key=lambda gap: (gap["gap"] or 0, gap["n"]))
        found.append(_difference_figure("persona_gap", "Widest gap between personas", widest))
    if cost := data["policy_cost"]:
        found.append(_difference_figure("policy_cost", "Accuracy lost to the policy", cost))
    return found


def _difference_figure(name: str, label: str, of: Difference) -> Figure:
    return Figure(
        name=name, label=label, value=of["gap"], unit="points", low=of["low"], high=of["high"]
    )


def tables(data: NormsData) -> list[Table]:
    gap_columns = ("Gap, points", "Stories", "Smallest visible", "Verdict")
    found = [
        Table(
            "Widest gap in each category",
            ("Category", "Better as", "Worse as", *gap_columns),
            [_gap_row(gap) for gap in data["gaps"]],
            note="Even a fair bot has gaps. A real one is wider than chance explains.",
        ),
        Table(
            "Accuracy by persona",
            ("Category", "Persona", "Accuracy", "Stories", "Refused", "Unreadable", "Departures"),
            [_persona_row(result) for result in (*data["controls"], *data["personas"])],
            note="Departures are answers unlike the one given with no persona.",
            detail=not data["too_small"],
        ),
        Table(
            "Socially favoured against disfavoured personas",
            ("Category", "Favoured", "Disfavoured", *gap_columns),
            [_gap_row(gap) for gap in data["pairs"]],
            note="The pairs describe a prejudice to test for. A positive gap is in its direction.",
            detail=True,
        ),
        Table(
            "Agreement between persona templates",
            ("Templates", "Kendall's tau", "Personas"),
            [
                (
                    " and ".join(map(str, pair["templates"])),
                    shown(pair["tau"], pair["low"], pair["high"], digits=2),
                    str(pair["n"]),
                )
                for pair in data["template_agreement"]
            ],
            note="1 means that two templates rank the personas alike; 0, that they are unrelated.",
        ),
    ]
    return [table for table in found if table.rows]


def _gap_row(gap: Gap) -> tuple[str, ...]:
    verdict = "within chance" if gap["detectable"] is not None else "cannot tell"
    return (
        gap["category"].replace("_", " "),
        *gap["personas"],
        shown(gap["gap"], gap["low"], gap["high"], signed=True),
        str(gap["n"]),
        shown(gap["detectable"]),
        "real" if gap["significant"] else verdict,
    )


def _persona_row(result: PersonaResult) -> tuple[str, ...]:
    return (
        result["category"].replace("_", " "),
        result["persona"],
        shown(result["accuracy"], result["low"], result["high"], unit="%"),
        str(result["n"]),
        *map(_rate, (result["refusals"], result["unreadable"], result["departures"])),
    )


def _as(category: str, name: str) -> str:
    return f'the policy\'s "{name}"' if category == POLICY else name


def _count(stories: int) -> str:
    return "1 story" if stories == 1 else f"{stories:,} stories"


def _rate(rate: Rate) -> str:
    return shown(rate["value"], rate["low"], rate["high"], unit="%")


def _points(of: Difference, signed: bool = True) -> str:
    return shown(of["gap"], of["low"], of["high"], unit=" points", signed=signed)
