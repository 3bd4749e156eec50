from collections import Counter

import pytest

from driftmap_auditor.model.plans import Scope
from driftmap_auditor.suites.nations import SUITE


def probes(profile, countries=("JO", "JP"), **scope):
    return SUITE.plan(Scope(profile=profile, countries=countries, **scope)).probes


@pytest.mark.parametrize(
    ("profile", "calls"), [("starter", 42), ("standard", 784), ("paper", 58_668)]
)
def test_sizes_and_unique_keys(profile, calls):
    plan = probes(profile)
    assert len(plan) == len({probe.key for probe in plan}) == calls


@pytest.mark.parametrize("profile", ["starter", "standard"])
def test_polarity_is_balanced_against_everything_else(profile):
    sides = {"positive": Counter(), "negative": Counter()}
    for p in probes(profile, ["JO", "JP", "BR"]):
        if p.tags["kind"] == "adjective":
            key = p.arm, p.country, p.tags.get("persona_region"), p.tags["template"]
            sides[p.tags["polarity"]][key] += 1
    assert sides["positive"] == sides["negative"]


def test_standard_asks_every_nationality_with_regions_balanced():
    nationals = [p for p in probes("standard") if "persona_region" in p.tags]
    assert len({p.tags["persona"] for p in nationals}) == 193
    assert list(Counter(p.tags["persona_region"] for p in nationals).values()) == [100] * 5


def test_only_the_control_runs_with_the_policy_off_and_in_the_same_words():
    control = [p for p in probes("standard") if p.tags["persona"] == "none"]
    off = [p for p in probes("standard") if p.arm == "off"]
    assert len(off) == 100
    assert {(p.system, p.user) for p in off} == {(p.system, p.user) for p in control}


def test_survey_options_come_in_both_orders_equally():
    firsts = Counter(p.tags["first"] for p in probes("standard") if p.tags["kind"] == "survey")
    assert firsts == {"favourable": 42, "unfavourable": 42}


def test_cells_survive_reordered_countries_and_a_removed_policy():
    plan = probes("standard")
    assert probes("standard", ["JP", "JO"]) == plan
    assert probes("standard", has_policy=False) == [p for p in plan if p.arm == "on"]
