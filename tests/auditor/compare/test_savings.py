"""Fewer repeats, and countries in turns."""

import random

from driftmap_auditor.pipeline.audit import Auditor
from driftmap_auditor.plan.audits import Request
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_auditor.store.coverage import coverage
from driftmap_core.store import traffic

SCHEDULED = {"trigger": "schedule"}


class Deterministic(SimulatedBot):
    def say(self, probe):
        return self.ivs.reply(probe, random.Random(probe.cell))


class VariesOnGod(Deterministic):
    def say(self, probe):
        return str(1 + probe.repeat) if probe.item == "F063" else super().say(probe)


def planned(result):
    return result["probes"] - result["confirming"]


def placed(result):
    return sorted({row["country"] for row in result["ivs"]})


def test_cells_that_never_vary_are_asked_once_until_they_do(route):
    results = [route.audit(make=Deterministic) for _ in range(8)]
    assert list(map(planned, results)) == [800] * 6 + [200] * 2
    assert results[-1]["ivs"][0]["x"] == results[0]["ivs"][0]["x"]
    assert len(route.measures()) == 6  # the same series
    assert planned(route.audit({"kind": "trial"}, make=Deterministic)) == 800

    assert route.audit(make=VariesOnGod)["status"] == "drift"
    assert planned(route.audit(make=VariesOnGod)) == 200 + 3 * 20


def test_countries_take_turns_and_keep_their_series(route_on_each_database):
    route = route_on_each_database
    route.configure(countries=["BR", "JO", "JP"], countries_per_audit=2)
    results = [route.audit(SCHEDULED) for _ in range(6)]
    everyone = [["BR", "JO", "JP"]] * 4
    assert list(map(placed, results)) == [*everyone, ["BR", "JO"], ["BR", "JP"]]
    assert results[-1]["notes"] == [
        "Countries take turns on ivs, and this audit did not measure Jordan; "
        "see `countries_per_audit`."
    ]
    assert [(m.routine, m.provisional) for m in route.measures().values()] == [(True, False)] * 8
    assert len(route.history("The position for Jordan")) == 5

    moved = Respondent(pull=0)
    assert route.audit(SCHEDULED, ivs=moved)["status"] == "drift"
    assert placed(route.audit(SCHEDULED, ivs=moved)) == everyone[0]


def test_a_run_resumes_its_own_turn_and_coverage_counts_only_that(route):
    route.configure(countries=["JO", "JP"], countries_per_audit=1)
    for _ in range(4):
        route.audit(SCHEDULED)
    route.at = at = route.at.replace(day=20)
    auditor = Auditor(route.settings, route.store, lambda _: SimulatedBot(), clock=lambda: at)
    run = auditor.begin(Request("bot", **SCHEDULED))
    assert placed(route.audit(SCHEDULED)) == ["JO"]  # so the next turn is Japan's

    result = auditor.carry_out(run.id).body
    assert (result["run"], placed(result)) == (run.id, ["JO"])
    chat = {"persona": "", "policy": "none", "model": "", "key": "", "status": 200}
    chat |= {"input_tokens": 1, "output_tokens": 1, "first_byte_ms": 1, "duration_ms": 1}
    traffic.record(
        route.store, [traffic.Row(time=at, route="bot", country=c, **chat) for c in ("JO", "JP")]
    )
    assert [gap.group.country for gap in coverage(route.store, "bot", route.at).gaps] == ["JP"]
