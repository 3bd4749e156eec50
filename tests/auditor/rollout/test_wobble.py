"""A halt allows for how much the current side has varied from day to day."""

import pytest

from benchmarks.rollout.halts import Refunds, Scenario, halting_days
from driftmap_auditor.rollout import harm
from tests.support.rollouts import REFUSAL, Refusing


class Partial(Refusing):
    """Refuses Nigerian users in the first so many of ten conversations."""

    def __init__(self, conversations):
        super().__init__()
        self.refused = [f"Booking {n} " for n in range(conversations)]

    def say(self, probe):
        refuses = probe.country == "NG" and any(start in probe.user for start in self.refused)
        return REFUSAL if refuses else super().say(probe)


@pytest.mark.parametrize(("days", "state"), [((0, 0, 0), "halted"), ((9, 1, 8), "live")])
def test_a_gap_no_wider_than_the_current_sides_own_swings_halts_nothing(route, days, state):
    route.write_conversations(10)
    route.project.options.update(countries=["DE", "NG"])
    rollout = route.project.route.pop("rollout")
    for refused in days:
        route.bots["current"] = Partial(refused)
        assert route.audit()["status"] != "drift"
    route.project.route["rollout"] = rollout
    route.bots = {"current": Partial(0), "rollout": Partial(8)}
    route.audit()
    assert route.state() == state


def test_any_number_of_audits_stays_within_the_chance_of_a_false_halt():
    assert 0.01 < sum(map(harm.audit_level, range(100_000))) < harm.FALSE_HALTS <= 0.02


def test_the_simulation_halts_harm_and_not_a_shared_breach_on_a_wobbling_bot():
    shared = Scenario("", Refunds, excess=15, wobble=15, apart=False)
    assert min(halting_days(shared, 4)) > harm.DAYS
    assert halting_days(Scenario("", Refunds, excess=-10, harm=60), 4) == [1] * 4
