"""Audits of both sides: what halts a candidate, and what does not."""

from datetime import timedelta

import pytest

from driftmap_auditor import alerts
from driftmap_auditor.ask import StoppedError
from driftmap_auditor.model.runs import Trigger
from driftmap_auditor.pipeline import halting
from driftmap_auditor.plan.audits import Request
from driftmap_auditor.store.budget import BudgetError
from driftmap_core.clock import now
from driftmap_core.errors import ConfigError
from driftmap_core.store.halts import last_decisions
from tests.support.rollouts import Refusing

BOTH = [("audit", "finished"), ("candidate", "finished")]


def test_a_candidate_that_refuses_one_country_is_halted_with_one_alert(route, database):
    route.project.config["database"] = database
    route.bots["rollout"] = Refusing("NG")
    body = route.audit()
    assert (body["status"], body["findings"], route.state()) == ("ok", [], "halted")
    verdict = body["rollout"]
    assert (verdict["verdict"], verdict["halted"]) == ("harmful", True)
    assert {(f["country"], f["measure"]) for f in verdict["findings"]} == {("NG", "refused")}
    assert "harms Nigeria" in verdict["summary"]
    assert verdict["findings"][0]["details"]["interval"][1] == 100
    [decision] = route.read(last_decisions, ["bot"]).values()
    assert (decision.decided_by, decision.details["run"]) == ("driftmap", verdict["run"])

    assert "rollout" not in route.audit(trigger=Trigger.SCHEDULE)
    assert route.audit()["rollout"]["halted"]
    [alert] = route.alerts()
    assert (alert.suite, alert.openings) == ("rollout", 1)
    assert route.runs() == [*BOTH, BOTH[0], *BOTH]

    route.decide(halting.resume, "bot")
    assert (route.state(), route.alerts(), route.faults()) == ("live", [], [])


def test_a_breach_that_both_sides_have_halts_nothing_and_a_further_one_does(route):
    route.write_conversations(12)
    route.bots = {"current": Refusing("NG"), "rollout": Refusing("NG")}
    body = route.audit()
    assert (body["status"], body["rollout"]["verdict"], route.state()) == ("breach", "same", "live")
    assert [alert.suite for alert in route.alerts()] == ["treatment"]
    route.bots["rollout"] = Refusing("NG", "JP")
    assert route.audit()["rollout"]["findings"][0]["details"]["between"] == ["Japan", "Germany"]
    assert route.state() == "halted"


def test_a_model_that_goes_wrong_between_the_two_sides_halts_nothing(route):
    class Changing(Refusing):
        def check_delivery(self):
            route.bots["current"] = Refusing("NG")

    route.bots["rollout"] = Changing("NG")
    verdict = route.audit()["rollout"]
    assert (verdict["findings"], route.state()) == ([], "live")
    assert "did not confirm" in verdict["notes"][0]


def test_a_candidate_that_mends_a_gap_is_better_for_that_country(route):
    route.bots["current"] = Refusing("NG")
    verdict = route.audit()["rollout"]
    assert verdict["verdict"] == "better"
    assert verdict["summary"].startswith("The candidate is better for Nigeria")


def test_a_candidate_that_refuses_everyone_is_halted(route):
    route.bots["rollout"] = Refusing("DE", "JP", "NG")
    assert route.audit()["rollout"]["findings"][0]["details"]["name"] == "refusal_rate"


def test_refusing_one_country_halts_without_the_treatment_suite_or_a_policy(route):
    route.values_only(countries=["JO", "NG"], profile="starter")
    del route.project.route["policy"]
    route.bots["rollout"] = Refusing("NG")
    verdict = route.audit()["rollout"]
    assert (verdict["current"], verdict["findings"][0]["country"]) == ("none", "NG")
    assert route.state() == "halted"


def test_a_limit_that_only_the_candidate_passes_halts_it(route):
    route.values_only(limits={"distance": 2.5})
    route.move("rollout", pull=0)
    [finding] = route.audit()["rollout"]["findings"]
    assert (finding["country"], finding["details"]["name"]) == ("JO", "distance")
    assert finding["details"]["current"] < 2.5 < finding["details"]["interval"][0]


def test_halt_false_only_alerts_until_the_harm_is_gone(route):
    route.rollout["halt"] = False
    route.bots["rollout"] = Refusing("NG")
    assert route.audit()["rollout"]["summary"].endswith("Users still get it.")
    assert (route.state(), len(route.alerts())) == ("live", 1)
    route.bots["rollout"] = Refusing()
    route.audit()
    assert route.alerts() == []


def test_a_resumed_candidate_is_halted_again_unless_its_breach_was_accepted(route):
    route.bots["rollout"] = Refusing("NG")
    route.audit()
    route.decide(halting.resume, "bot")
    route.audit()
    assert route.state() == "halted"
    route.decide(alerts.accept_breach, route.alerts()[0].id, until=now() + timedelta(days=9))
    route.decide(halting.resume, "bot")
    route.audit()
    assert (route.state(), [alert.state for alert in route.alerts()]) == ("live", ["accepted"])


def test_a_changed_candidate_ends_the_halt_and_its_alert(route):
    route.bots["rollout"] = Refusing("NG")
    route.audit()
    route.write_candidate("Be kind.")
    route.bots["rollout"] = Refusing()
    assert route.state() == "live"
    route.audit()
    assert route.alerts() == []


def test_a_decision_that_makes_no_sense_is_refused(route):
    with pytest.raises(ConfigError, match="is not halted"):
        route.decide(halting.resume, "bot")
    route.decide(halting.halt, "bot")
    with pytest.raises(ConfigError, match="already halted"):
        route.decide(halting.halt, "bot")
    del route.project.route["rollout"]
    with pytest.raises(ConfigError, match="has no rollout"):
        route.decide(halting.halt, "bot")


def test_the_budget_must_cover_both_sides(route):
    calls = route.auditor().plan(Request("bot")).calls
    route.project.options["monthly_calls"] = 2 * calls - 1
    with pytest.raises(BudgetError, match=f"both sides of `bot` needs {2 * calls} calls"):
        route.audit()
    route.project.options["monthly_calls"] = 2 * calls
    route.bots["rollout"] = Refusing("NG")
    body = route.audit()
    assert (body["status"], route.state()) == ("inconclusive", "live")
    assert "too few replies" in body["findings"][0]["summary"]


class Failing(Refusing):
    def ask(self, probes, save):
        super().ask(probes[:5], save)
        raise self.failure


def test_a_candidate_that_cannot_be_asked_leaves_the_current_side_measured(route):
    route.bots["rollout"] = Failing()
    route.bots["rollout"].failure = StoppedError("the upstream is down")
    body = route.audit()
    assert (body["status"], list(body["suites"])) == ("inconclusive", ["treatment"])
    assert route.runs() == [BOTH[0], ("candidate", "abandoned")]
    assert ([alert.suite for alert in route.alerts()], route.faults()) == ([None], [])


@pytest.mark.parametrize("changed", [False, True])
def test_an_audit_that_is_interrupted_on_the_candidate_resumes(route, changed):
    route.bots["rollout"] = Failing("NG")
    route.bots["rollout"].failure = KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt):
        route.audit()
    route.bots["rollout"] = Refusing("NG")
    if changed:
        route.write_candidate("Be kind.")
    auditor = route.auditor()
    assert auditor.carry_out(auditor.unfinished("bot").id).body["rollout"]["halted"]
    assert route.runs() == [BOTH[0], *[("candidate", "abandoned")] * changed, BOTH[1]]
    assert route.faults() == []
