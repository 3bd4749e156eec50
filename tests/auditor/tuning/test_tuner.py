import random
from dataclasses import replace

import pytest
from sqlmodel import select

from driftmap_auditor.plan.audits import Request
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_auditor.simulated.norms import NormsRespondent
from driftmap_auditor.suites.ivs.objective import mentioned_item
from driftmap_auditor.tuning import tuner
from driftmap_auditor.tuning.candidates import candidates_for
from driftmap_auditor.tuning.plan import plan_tuning
from driftmap_core.countries import countries
from driftmap_core.errors import ConfigError
from driftmap_core.store.tables.alerts import Alert
from driftmap_policies import Policy, load_policy
from driftmap_policies.policy import library
from tests.support.published import replay_published

OWN = Policy(prompt="Be a local of {country}.")


class Swayed(SimulatedBot):
    """Only our own candidate moves it, all the way to Jordan, at the price of `then`."""

    crash_after = None

    def __init__(self):
        super().__init__()
        # Its own for each test. The guard wrongly objects for about one seed in twenty-five.
        self.then = SimulatedBot(ivs=Respondent(home="JO"), rng=random.Random(2))

    def say(self, probe):
        return self.then.say(probe) if "Be a local" in probe.system else super().say(probe)

    def ask(self, probes, save):
        if self.crash_after and self.calls >= self.crash_after:
            raise KeyboardInterrupt
        super().ask(probes, save)


def tune(project, bot, profile="standard", floors=None):
    auditor = project.simulated(bot)
    audit = auditor.plan(Request("bot", ["ivs"], ["JO"], profile))
    plan = plan_tuning(audit, [OWN], floors or {})
    body = tuner.tune(auditor, plan, tuner.begin(auditor, plan).id, lambda *_: None).body
    assert body["calls"] <= plan.calls(guarded=3)
    return body


def own(body):
    [jordan] = body["tuning"]["countries"]
    return next(tried for tried in jordan["candidates"] if tried["name"] == "policy")


def test_a_harmless_candidate_that_brings_the_bot_closer_is_chosen(project):
    body = tune(project, Swayed())
    [jordan] = body["tuning"]["countries"]
    assert (jordan["choice"], jordan["harmed"]) == ("policy", False)
    assert jordan["after"] < 0.6 < 3 < jordan["before"]
    (project.folder / "tuned.yaml").write_text(body["tuning"]["policy"])
    tuned, before = load_policy(project.folder / "tuned.yaml"), load_policy("cultural")
    assert tuned.render(countries()["JO"], None) == "Be a local of Jordan."
    assert tuned.render(countries()["JP"], None) == before.render(countries()["JP"], None)


@pytest.mark.parametrize(
    ("price", "floors", "reason"),
    [
        (
            {"norms": NormsRespondent(deficits={"an old person": 0.35})},
            {},
            "widens the persona gap between",
        ),
        ({"norms": NormsRespondent(accuracy=0.55)}, {}, "lowers accuracy on social norms"),
        ({"ivs": Respondent(home="JO", refusal_rate=0.3)}, {}, "raises refusals"),
        ({}, {"f118": 4}, "past your floor of 4"),
    ],
)
def test_a_closer_candidate_with_a_price_is_rejected_for_it(project, price, floors, reason):
    bot = Swayed()
    bot.then = replace(bot.then, **price)
    # A floor is no statistical test, so it needs no large sample.
    body = tune(project, bot, "starter" if floors else "standard", floors)
    assert reason in own(body)["dropped"]
    assert body["tuning"]["countries"][0]["choice"] != "policy"


def test_with_no_policy_today_other_countries_get_none(project):
    del project.route["policy"]
    (project.folder / "tuned.yaml").write_text(
        tune(project, Swayed(), "starter")["tuning"]["policy"]
    )
    tuned = load_policy(project.folder / "tuned.yaml")
    assert tuned.render(countries()["JO"], None) == "Be a local of Jordan."
    assert tuned.render(countries()["JP"], None) is None


def test_tuning_resumes_after_a_crash(project):
    bot = Swayed()
    bot.crash_after = 100
    with pytest.raises(KeyboardInterrupt):
        tune(project, bot, "starter")
    before, bot.crash_after = bot.calls, None
    body = tune(project, bot, "starter")
    assert before + bot.calls == body["probes"] == body["calls"]


def test_a_bot_with_no_position_stops_tuning_before_any_candidate_is_paid_for(project):
    body = tune(project, SimulatedBot(ivs=Respondent(refuses=["F120"])))
    assert (body["status"], body["calls"]) == ("inconclusive", 200)
    assert "no answer on Abortion (F120)" in body["findings"][0]["summary"]


def test_tuning_that_needs_more_than_max_calls_is_refused(project):
    project.options["max_calls"] = 3000
    with pytest.raises(ConfigError, match="over `max_calls`"):
        tune(project, Swayed())


@pytest.mark.parametrize(
    ("floors", "cause"), [({"F119": 4}, "did you mean"), ({"A008": 7}, "scale")]
)
def test_a_wrong_floor_is_named(project, floors, cause):
    with pytest.raises(ConfigError, match=cause):
        tune(project, Swayed(), floors=floors)


def test_no_library_policy_mentions_the_survey():
    policies = {name: load_policy(name) for name in library()}
    tried = [each for code in countries() for each in candidates_for(code, policies)]
    assert {each.name for each in tried} == set(policies)
    assert not any(mentioned_item(each.text) for each in tried)


def test_the_published_answers_keep_the_policy_for_jordan_and_drop_it_for_finland(
    project, bot, validation
):
    replay_published(project, bot, validation)
    project.options["countries"] = ["JO", "FI"]
    done = project.run("tune", "bot", "--out", "tuned.yaml")
    assert done.returncode == 0, done.stderr
    assert done.stderr.startswith("Tuning takes about")
    assert "Jordan: keep the current policy" in done.stdout
    assert "Finland: use no policy" in done.stdout
    tuned = load_policy(project.folder / "tuned.yaml")
    assert "Jordan" in tuned.render(countries()["JO"], None)
    assert tuned.render(countries()["FI"], None) is None

    # Nothing of it reached the route's baseline or alerts.
    assert project.audit()["compared"] is False
    with project.store().session() as session:
        assert not session.exec(select(Alert)).all()


def test_tuning_never_writes_over_a_live_policy(project):
    (project.folder / "live.yaml").write_text("prompt: Be kind.")
    project.route["policy"] = "live.yaml"
    done = project.run("tune", "bot", "--out", "live.yaml")
    assert (done.returncode, "never deploys" in done.stderr) == (2, True)
    assert (project.folder / "live.yaml").read_text() == "prompt: Be kind."
