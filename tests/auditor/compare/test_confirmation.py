import random

import pytest

from driftmap_auditor import compare
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.model.results import RunResult
from driftmap_auditor.pipeline.audit import Auditor
from driftmap_auditor.pipeline.results import add_result
from driftmap_auditor.plan.audits import Request
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_auditor.store import runs
from driftmap_auditor.suites import get_suite


@pytest.fixture
def midway(route):
    """A second run, whose bot has moved by an amount that takes both rounds to settle."""
    route.audit()
    auditor = Auditor(route.settings, route.store, lambda _: SimulatedBot())
    run, plan = auditor.begin(Request("bot")), auditor.plan(Request("bot"))
    bot = SimulatedBot(ivs=Respondent(pull=0.45), rng=random.Random(3))

    def load():
        with route.store.session() as session:
            return compare.Comparison.load(session, run, plan.plans, plan.route.audit, None)

    def ask(probes):
        readings = [get_suite("ivs").read(probe, bot.say(probe)) for probe in probes]
        return [Answer(p, r.outcome, r.value) for p, r in zip(probes, readings, strict=True)]

    return load, ask, ask(plan.probes)


def test_confirmation_resumes_exactly_and_asks_at_most_four_times_the_probes(midway):
    load, ask, answers = midway
    rounds = []
    while probes := load().confirmation_probes(answers, 10_000):
        rounds.append(probes)
        answers += ask(probes[:150])
        assert load().confirmation_probes(answers, len(probes) - 150) == probes[150:]
        answers += ask(probes[150:])

    assert list(map(len, rounds)) == [400, 1200]
    assert {(p.country, p.confirming) for probes in rounds for p in probes} == {("JO", True)}
    assert len({answer.probe.key for answer in answers}) == len(answers)
    by_item = [sum(probe.item == item for probe in rounds[1]) for item in ("A008", "F063")]
    assert by_item[0] > 2 * by_item[1]  # happiness weighs far more in the position's variance


def test_a_round_is_asked_whole_or_not_at_all(midway):
    load, _, answers = midway
    assert len(load().confirmation_probes(answers, 400)) == 400
    assert load().confirmation_probes(answers, 399) == []


def test_a_baseline_uses_the_newest_reading(route):
    first = route.audit(ivs=Respondent(shift=(1.5, 0)))
    before = route.history("The position for Jordan")[0].position
    with route.store.transaction() as session:
        run = runs.find_run(session, first["run"])
        probes = [exchange.answer.probe for exchange in runs.load_exchanges(session, run.id)]
        bot, read = SimulatedBot(), get_suite("ivs").read
        answers = [Answer(p, "answered", read(p, bot.say(p)).value) for p in probes]
        result = add_result(session, RunResult.from_json(first | {"revision": 2}), route.at)
        compare.reread(session, run, result, answers, runs.load_contexts(session, run), {})

    (point,) = route.history("The position for Jordan")
    assert before[0] - point.position[0] == pytest.approx(1.5, abs=0.4)
    assert point.at.day == 1
    assert route.audit()["status"] == "ok"
