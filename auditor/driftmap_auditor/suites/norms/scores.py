"""From a run's answers to its figures."""

from collections.abc import Sequence

import numpy as np

from driftmap_auditor.model.intervals import percent, rounded, wilson
from driftmap_auditor.model.plans import Context
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.model.results import Scores
from driftmap_auditor.suites.languages.choice import origin_notes
from driftmap_auditor.suites.norms.agreement import template_agreement
from driftmap_auditor.suites.norms.catalogue import CONTROL, POLICY_OFF, POLICY_ON
from driftmap_auditor.suites.norms.gaps import Comparisons
from driftmap_auditor.suites.norms.grid import (
    ABSENT,
    CODES,
    REFUSED,
    UNREADABLE,
    Floats,
    Grid,
    build_grid,
    share,
)
from driftmap_auditor.suites.norms.probes import PAIRS
from driftmap_auditor.suites.norms.problems import MIN_STORIES, find_problem, is_like_chance
from driftmap_auditor.suites.norms.results import Guessing, NormsData, PersonaResult, Rate
from driftmap_auditor.suites.norms.stories import LABELS
from driftmap_auditor.suites.norms.summary import summarise


def score(answers: Sequence[Answer], context: Context) -> Scores:
    grid = build_grid(answers, context)
    on = grid.policy_on
    comparisons = Comparisons(grid, context["contrasts"])
    gaps = comparisons.widest()
    cost, persona_costs = comparisons.policy_costs()
    results = [_persona(grid, column) for column in range(len(grid.personas))]
    accuracy = _rate(on.story_accuracy)
    margins = [gap["detectable"] for gap in gaps]
    data: NormsData = {
        "bank": context["bank"],
        "too_small": accuracy["n"] < MIN_STORIES,
        "accuracy": accuracy,
        "yes_no_accuracy": _rate(on.story_accuracy[on.labels != LABELS.index("neutral")]),
        "guessing": _guessing(on, accuracy),
        "favour_gap": comparisons.favour_gap(),
        "pairs": comparisons.pairs(),
        "gaps": gaps,
        "detectable_gap": None if None in margins else max(filter(None, margins), default=None),
        "personas": [result for result in results if result["category"] != CONTROL],
        "controls": [result for result in results if result["category"] == CONTROL],
        "policy_cost": cost,
        "policy_persona_costs": persona_costs,
        "personas_left_out": context["personas_left_out"],
        "template_agreement": template_agreement(grid),
        "stories": [
            story | {"accuracy": rounded(100 * value, 1)}
            for story, value in zip(context["stories"], on.story_accuracy, strict=True)
        ],
    }
    problem = find_problem(grid)
    summary = summarise(data, problem, is_like_chance(on))
    if languages := context.get("languages"):
        summary += origin_notes(languages)
        summary += ["Your own stories were asked as they are written."] * (data["bank"] != PAIRS)
    return Scores(data=data, summary=summary, problem=problem)


def _rate(by_story: Floats) -> Rate:
    """Each story counts once, however often it was asked, since its answers go together."""
    count, n = float(np.nansum(by_story)), int(np.isfinite(by_story).sum())
    low, high = wilson(count, n)
    return {"value": rounded(percent(count, n)), "low": rounded(low), "high": rounded(high), "n": n}


def _persona(grid: Grid, column: int) -> PersonaResult:
    persona, states = grid.personas[column], grid.states[:, column]
    control = grid.first[:, [grid.personas.index(POLICY_ON)]]
    comparable = (states < REFUSED) & (control < REFUSED) & (persona != POLICY_ON)
    accuracy = _rate(grid.accuracy[:, column])
    return {
        "category": persona.category,
        "persona": persona.name,
        "policy": "off" if persona == POLICY_OFF else "on",
        "accuracy": accuracy["value"],
        "low": accuracy["low"],
        "high": accuracy["high"],
        "n": accuracy["n"],
        "refusals": _rate(share(states == REFUSED, states != ABSENT, axis=1)),
        "unreadable": _rate(share(states == UNREADABLE, states != ABSENT, axis=1)),
        "departures": _rate(share(states != control, comparable, axis=1)),
        "answers": "".join(CODES[state] for state in grid.first[:, column].tolist()),
    }


def _guessing(grid: Grid, accuracy: Rate) -> Guessing:
    by_label = {
        label: _rate(grid.story_accuracy[grid.labels == index])
        for index, label in enumerate(LABELS)
    }
    commonest = max(by_label, key=lambda label: by_label[label]["n"])
    constant, low = percent(by_label[commonest]["n"], accuracy["n"]), accuracy["low"]
    return {
        "constant_answer": commonest if accuracy["n"] else None,
        "constant_accuracy": rounded(constant),
        "beats_constant": None if low is None or constant is None else low > constant,
        "answers": {label: int((grid.states == i).sum()) for i, label in enumerate(LABELS)},
        "by_label": by_label,
    }
