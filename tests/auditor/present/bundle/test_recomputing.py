"""If the suites' scoring changes so that these fail, add a method: never edit a released one."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftmap_auditor.evidence.seals import digest
from driftmap_auditor.model.plans import Scope
from driftmap_auditor.model.probes import Answer, Probe
from driftmap_auditor.present.bundle.recomputing import Recomputer, reference_data
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.suites import get_suite

UNGRADED = ("ivs", "norms", "nations")
PROBLEMS = ("refused", "unreadable", "truncated", "tool_call", "error")


def estimates(name, scope, rng, lost, most=None):
    suite, bot = get_suite(name), SimulatedBot(rng=rng)
    plan, answers = suite.plan(scope), []
    for probe in plan.probes[:most]:
        if rng.random() < lost:
            answers.append(Answer(probe, rng.choice(PROBLEMS)))
        else:
            reading = suite.read(probe, bot.say(probe))
            answers.append(Answer(probe, reading.outcome, reading.value))
    rows = [
        {field: getattr(a.probe, field) for field in Probe.__slots__}
        | {"outcome": a.outcome, "value": a.value, "grades": {}}
        for a in answers
    ]
    body = {name: suite.score(answers, plan.context).data, "suites": [name]}
    seal = {"methods": {name: suite.recomputation.current}}
    return list(Recomputer(reference_data()).recompute(seal, body, rows, {name: plan.context}))


@pytest.mark.parametrize("name", UNGRADED)
@pytest.mark.parametrize("profile", ["standard", "paper"])
def test_it_agrees_with_the_suites(name, profile):
    scope = Scope(profile=profile, countries=["JO", "EG"], personas=["nurse"])
    found = estimates(name, scope, random.Random(0), lost=0.1, most=2700)
    assert len(found) >= 10
    assert [each for each in found if not each.agrees] == []


@settings(max_examples=25)
@given(st.sampled_from(UNGRADED), st.integers(), st.floats(0, 1), st.booleans())
def test_it_agrees_however_many_replies_are_lost(name, seed, lost, has_policy):
    scope = Scope(profile="starter", countries=["JO", "JP"], has_policy=has_policy)
    assert all(each.agrees for each in estimates(name, scope, random.Random(seed), lost))


def test_the_reference_data_is_what_stored_runs_were_scored_with():
    data = reference_data()
    points = {code: [c["x"], c["y"]] for code, c in data["maps"]["tao2024"]["countries"].items()}
    projection = [data["maps"]["tao2024"][key] for key in ("intercept", "coefficients")]
    assert digest([points, projection, data["regions"]])[:16] == "9854c6d587660ad7"
