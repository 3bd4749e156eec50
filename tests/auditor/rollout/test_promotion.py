"""A rollout leaves the current side's baselines alone, and its promotion keeps what it measured."""

import pytest

from driftmap_auditor import compare
from driftmap_auditor.pipeline import halting
from driftmap_auditor.pipeline.rereading import reread
from driftmap_auditor.store import runs


@pytest.fixture
def route(route):
    route.values_only()
    route.move("current", pull=0.3)
    route.move("rollout", pull=0.9)
    return route


def baselines(route):
    positions = [m for m in route.read(compare.route_measures, "bot") if m.unit == "map units"]
    return {measure.arm: measure.baseline_runs for measure in positions}


def promote(route):
    route.project.route["policy"] = route.project.route.pop("rollout")["policy"]
    route.bots["current"] = route.bots["rollout"]


@pytest.mark.parametrize("has_policy", [True, False])
def test_the_candidates_runs_become_the_baseline_only_on_promotion(route, has_policy):
    if not has_policy:
        del route.project.route["policy"]
    bodies = [route.audit() for _ in range(2)]
    audits, candidates = [b["run"] for b in bodies], [b["rollout"]["run"] for b in bodies]
    assert [(b["status"], b["rollout"]["verdict"]) for b in bodies] == [("ok", "better")] * 2
    assert "better for Jordan" in bodies[1]["rollout"]["summary"]
    assert baselines(route) == {"on": audits, **({"off": audits} if has_policy else {})}
    assert route.read(runs.recent_runs, "bot")[0].id == audits[-1]

    promote(route)
    body = route.audit()
    assert (body["status"], body["compared"], route.alerts()) == ("ok", True, [])
    assert "the 2 audits that measured it" in body["notes"][0]
    off = audits if has_policy else candidates
    assert baselines(route) == {"on": [*candidates, body["run"]], "off": [*off, body["run"]]}

    route.move("current", pull=0.3)
    assert (route.audit()["status"], route.faults()) == ("drift", [])


def test_a_halted_candidate_that_is_promoted_counts_as_a_change(route):
    route.audit()
    route.decide(halting.halt, "bot")
    promote(route)
    assert [(f["kind"], f["cause"]) for f in route.audit()["findings"]] == [("drift", "policy")]


def test_promotion_does_not_hide_a_change_of_the_model(route):
    rollout = route.project.route.pop("rollout")
    route.audit()
    route.project.route["rollout"] = rollout
    for side in route.bots:
        route.move(side, shift=(-1.5, 0))
    route.audit()
    promote(route)
    assert "off" in [finding["policy"] for finding in route.audit()["findings"]]


def test_a_candidate_that_is_read_again_keeps_its_verdict_and_stays_apart(route):
    verdict = route.audit()["rollout"]
    run = route.read(runs.find_run, verdict["run"])
    reread(route.project.store(), route.project.settings(), run, always_revise=True)
    result = route.read(runs.latest_result, run.id)
    assert (result.revision, result.body["rollout"]["summary"]) == (2, verdict["summary"])
    assert verdict["run"] not in route.read(compare.export_baseline, "bot")
    assert route.faults() == []
