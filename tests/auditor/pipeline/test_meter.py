"""What audits cost, and `monthly_cost`."""

from dataclasses import replace

import pytest

from driftmap_auditor.plan.audits import Request
from driftmap_auditor.plan.prices import listed_price, route_prices
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.store.budget import BudgetError
from driftmap_core.errors import ConfigError
from tests.support.bot import completion


class LongWinded(SimulatedBot):
    """Has a prompt of its own, which no estimate can know of."""

    def ask(self, probes, save):
        for probe in probes:
            self.calls += 1
            save([(probe, replace(self._reply(probe), prompt_tokens=10_000, completion_tokens=0))])


def test_a_run_is_priced_with_its_cached_tokens(project, bot):
    price = {"input": 2, "cached": 0.5, "output": 10, "currency": "eur"}
    project.options.update(suites=["ivs"], delivery_check=False, price=price)
    usage = {"prompt_tokens": 1000, "completion_tokens": 5}
    usage["prompt_tokens_details"] = {"cached_tokens": 800}
    bot.script = lambda request: completion(bot.mind.say(request.probe)) | {"usage": usage}
    result = project.audit()
    assert (result["tokens"]["cached"], result["currency"]) == (800 * result["calls"], "EUR")
    assert result["cost"] == pytest.approx(result["calls"] * (400 + 400 + 50) / 1e6)


def test_an_audit_stops_at_the_cap_and_the_next_does_not_begin(project):
    project.options.update(price={"input": 1, "output": 1}, monthly_cost=0.205)
    auditor = project.simulated(LongWinded())
    result = auditor.carry_out(auditor.begin(Request("bot")).id).body
    assert (result["status"], result["calls"]) == ("inconclusive", 21)
    assert "`monthly_cost`" in result["findings"][0]["summary"]
    with pytest.raises(BudgetError, match=r"0\.21 USD of its `monthly_cost`"):
        auditor.begin(Request("bot"))


def test_an_unknown_price_is_unknown_and_cannot_be_capped(project):
    auditor = project.simulated(SimulatedBot())
    assert auditor.carry_out(auditor.begin(Request("bot", ["ivs"])).id).body["cost"] is None
    project.options["monthly_cost"] = 10
    with pytest.raises(ConfigError, match=r"`monthly_cost` cannot be kept to.*`audit\.price`"):
        project.simulated(SimulatedBot()).begin(Request("bot"))


def test_listed_prices_go_by_provider_and_a_judge_needs_one_too(project):
    price = listed_price("gpt-4o")
    assert (price.input, price.cached, price.output) == pytest.approx((2.5, 1.25, 10))
    assert listed_price("openai/gpt-4o") == price and listed_price("my-host/gpt-4o") is None
    project.route["upstream"]["model"], project.options["judge"] = "gpt-4o", "grader"
    project.config["routes"]["grader"] = {"upstream": {"model": "home-made"}}
    assert "`grader`" in route_prices(project.settings(), "bot").unknown
