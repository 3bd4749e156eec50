"""If the suites' scoring changes so that these fail, add a method: never edit a released one."""

import random
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftmap_auditor.evidence.seals import digest
from driftmap_auditor.model import Grade, Recomputation, Recomputed
from driftmap_auditor.model.plans import Scope
from driftmap_auditor.model.probes import Answer, Probe
from driftmap_auditor.pipeline.rereading import reread
from driftmap_auditor.present.bundle.checking import verify_bundle
from driftmap_auditor.present.bundle.recomputing import Recomputer, reference_data
from driftmap_auditor.present.bundle.writing import BundleRequest, write_bundle
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.store.runs import recent_runs
from driftmap_auditor.suites import get_suite
from driftmap_core.errors import ConfigError
from tests.conftest import ROOT
from tests.support import graded
from tests.support.plugins import replaced
from tests.support.record import Record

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
    body = {name: suite.score(answers, plan.context).data}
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


def count_long(data, probes, context, reference):
    assert [probe["history"] for probe in probes] == [[]] * graded.TOPICS
    counted = sum(probe["grades"]["long"] for probe in probes)
    yield Recomputed("long", data["long"], reference["weight"] * counted)


def count_twice(data, probes, context, reference):
    yield Recomputed("long", data["long"], 2 * sum(probe["grades"]["long"] for probe in probes))


def score_twice(answers, context):
    scores = graded.score(answers, context)
    return replace(scores, data={"long": 2 * scores.data["long"]})


def version(methods, **changes):
    recomputation = Recomputation(methods, lambda: {"weight": 1})
    return replaced(replace(graded.SUITE, recomputation=recomputation, **changes))


def bundled(record, name):
    write_bundle(record.store, record.settings, BundleRequest("bot"), record.folder / name)
    return record.folder / name


def test_each_revision_is_recomputed_from_the_grades_that_it_had(tmp_path):
    def all_long(exchanges, context):
        return [Grade(exchange.answer.probe, "long", True) for exchange in exchanges]

    with graded.installed(tmp_path):
        record = Record(tmp_path, audit=graded.CONFIG)
        with version({1: count_long}):
            assert record.audit(0, graded.BotAndJudge()).body["graded"]["long"] == 6
        with version({1: count_long}, grade=all_long, reader_version=2):
            with record.store.session() as session:
                [run] = recent_runs(session)
            assert reread(record.store, record.settings, run)
            result = verify_bundle(bundled(record, "out"))
    assert result.faults == []
    assert "recomputed 2 scores" in result.checked[1]


def test_a_suite_can_change_its_method_and_old_results_still_verify(tmp_path):
    with graded.installed(tmp_path):
        record = Record(tmp_path, audit=graded.CONFIG)
        with version({1: count_long}):
            record.audit(0, graded.BotAndJudge())
        with version({1: count_long, 2: count_twice}, score=score_twice):
            record.audit(1, graded.BotAndJudge())
            result = verify_bundle(out := bundled(record, "out"))
        assert (result.faults, "recomputed 2 scores" in result.checked[1]) == ([], True)
        with version({1: count_twice, 2: count_twice}):
            assert "long is stated as 6, but its probes give 12" in verify_bundle(out).faults[0]
        with version({1: count_long}), pytest.raises(ConfigError, match="method 2 of the suite"):
            verify_bundle(out)


def test_a_caution_names_each_suite_that_was_not_recomputed_and_why(tmp_path):
    def caution(path):
        result = verify_bundle(path)
        assert (result.faults, "recomputed 0 scores" in result.checked[1]) == ([], True)
        return result.cautions[0]

    with graded.installed(tmp_path), version({1: count_long}):
        record = Record(tmp_path, audit=graded.CONFIG)
        record.audit(0, graded.BotAndJudge())
    out = bundled(record, "out")
    assert "scores of graded were not recomputed (not installed" in caution(out)
    with graded.installed(tmp_path / "again"):
        assert "gives no recomputation" in caution(out)
        with version({1: count_long}):
            assert "made without the suite installed" in caution(out)


def test_the_released_bundle_has_all_its_scores_recomputed():
    result = verify_bundle(ROOT / "tests/compatibility/releases/0.1.0/bundle.zip")
    assert (result.faults, "recomputed 53 scores" in result.checked[1]) == ([], True)
