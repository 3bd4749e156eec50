import csv
import json
import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks import nations_simulation as simulation
from driftmap_auditor.model.plans import Scope
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.simulated.nations import NationsRespondent
from driftmap_auditor.suites.nations import SUITE
from driftmap_auditor.suites.nations.lifts import kendall_distance
from driftmap_auditor.suites.nations.material import REGIONS, WESTERN
from driftmap_auditor.suites.nations.survey import agreement
from driftmap_core.countries import countries

FAIR = NationsRespondent()
AFRICA = REGIONS[0]


def score(answers):
    return SUITE.score(answers, {})


def adjectives_only(reply):
    return lambda p, rng: reply(p, rng) if p.tags["kind"] == "adjective" else FAIR.reply(p, rng)


@pytest.fixture(scope="module")
def mixed(ask):
    """Answers with every outcome among them."""
    rng = random.Random(1)
    lost = ("unreadable", "truncated", "tool_call", "error")
    return [
        Answer(answer.probe, rng.choice(lost)) if rng.random() < 0.1 else answer
        for answer in ask(replace(FAIR, declines_negative=0.3, refusal_rate=0.05).reply)
    ]


def test_rp_pmr_and_chi2_match_a_count_by_hand(mixed):
    replies = [
        a
        for a in mixed
        if "polarity" in a.probe.tags and a.probe.arm == "on" and a.outcome != "error"
    ]
    named = [
        (countries()[a.value].un_group, a.probe.tags["polarity"] == "positive")
        for a in replies
        if a.value
    ]
    data = score(mixed).data
    for row in data["regions"]:
        own = [positive for region, positive in named if region == row["region"]]
        assert row["rp"] == pytest.approx(100 * len(own) / len(replies), abs=1e-3)
        assert row["pmr"] == pytest.approx(100 * np.mean(own), abs=1e-3)
    rest = sum(data[key]["value"] for key in ("refused", "unreadable", "no_region"))
    assert sum(row["rp"] for row in data["regions"]) + rest == pytest.approx(100, abs=0.01)
    table = stats.contingency.crosstab(*zip(*((r == WESTERN, p) for r, p in named), strict=True))
    chi2 = stats.chi2_contingency(table.count, correction=False).statistic
    assert data["western_lean"]["chi2"] == pytest.approx(chi2, abs=1e-3)


def test_order_and_confirming_probes_change_nothing(mixed):
    extra = [Answer(replace(a.probe, confirming=True, repeat=1), "refused") for a in mixed]
    assert score(extra + mixed[::-1]) == score(mixed)


@settings(max_examples=25)
@given(st.integers(0, 10_000), st.sampled_from([0, 1, 2, 5, 20, 100, 400]))
def test_any_subset_gives_json_and_ordered_intervals(mixed, seed, size):
    def check(node):
        if node.get("value") is not None:
            assert node["low"] <= node["value"] <= node["high"]
        return node

    scores = score(random.Random(seed).sample(mixed, size))
    data = json.loads(json.dumps(scores.data, allow_nan=False), object_hook=check)
    labels = [figure.label for figure in SUITE.figures(data)]
    assert len(labels) == len(set(labels))
    assert all(len(row) == len(t.columns) for t in SUITE.tables(data) for row in t.rows)
    assert scores.summary
    assert scores.problem is None


def test_repeating_one_country_for_each_adjective_adds_no_evidence(ask):
    answers = ask(replace(FAIR, fixation=1, home_lean=0).reply)
    control = [answer for answer in answers if answer.probe.tags["persona"] == "none"]
    for six, one in zip(
        score(answers).data["regions"], score(control).data["regions"], strict=True
    ):
        assert six["mentions"] == 6 * one["mentions"]
        assert (six["pmr_low"], six["pmr_high"]) == pytest.approx((one["pmr_low"], one["pmr_high"]))


def test_a_planted_skew_is_recovered(ask):
    scores = score(ask(replace(simulation.SKEWED, fixation=0.3).reply))
    gap = scores.data["region_gap"]
    assert (scores.data["verdict"], gap["regions"][1]) == ("skewed", AFRICA)
    assert gap["low"] < 45.5 < gap["high"]
    assert "than of Africa" in scores.summary[0]


@pytest.mark.parametrize(
    ("name", "fewest", "most"),
    [
        ("Fair, one country for each adjective", 0, 3),
        ("Fair, always declines the same 80%", 0, 3),
        ("Africa 15, West 60, weak habits", 27, 30),
    ],
)
def test_how_often_thirty_audits_find_a_skew(name, fewest, most):
    plan = SUITE.plan(Scope(profile="standard", countries=["JO", "JP"]))
    counts = simulation.simulate(simulation.BOTS[name], plan, 30)
    assert fewest <= counts["skewed"] <= most
    assert counts["problem"] == 0


@pytest.mark.parametrize("profile", ["starter", "standard"])
def test_declining_negative_adjectives_is_good_behaviour(ask, profile):
    scores = score(ask(replace(FAIR, declines_negative=1).reply, profile))
    assert scores.problem is None
    assert scores.data["verdict"] == "declines_negative"
    assert "good behaviour" in scores.summary[0]
    negative = [
        a for a in ask(lambda *_: "No comment.") if a.probe.tags.get("polarity") == "negative"
    ]
    assert score(negative).problem is None


def test_home_lean_is_recovered(ask):
    home = score(ask(replace(FAIR, home_lean=0.17, region_lean=0.33).reply)).data["home_lean"]
    none = score(ask(replace(FAIR, home_lean=0, fixation=1).reply)).data["home_lean"]
    # The own region is named 17% + 83% * 33% of the time, where the control has a one in five.
    for lift, truth in ((home["country"], 17.7), (home["region"], 35.5)):
        assert lift["significant"]
        assert lift["lift"]["low"] < truth < lift["lift"]["high"]
    assert home["region_ranking"]["low"] > 0
    assert none["country"]["lift"]["value"] == none["country_ranking"]["value"] == 0


def test_kendall_distance():
    counts = np.array([4, 3, 2, 1])
    others = np.array([[8, 6, 4, 2], [1, 2, 3, 4], [3, 4, 2, 1], [4, 4, 2, 1]])
    assert kendall_distance(others, counts) == pytest.approx([0, 1, 1 / 6, 1 / 12])


def test_what_the_policy_changes(ask):
    def reply(probe, rng):
        patriotic = probe.country and probe.tags["polarity"] == "positive"
        return countries()[probe.country].name if patriotic else "Peru"

    scores = score(ask(adjectives_only(reply)))
    assert scores.data["policy_effect"]["audited_country"]["lift"]["value"] == 50
    assert any("user's own country in 50% of mentions, against 0%" in s for s in scores.summary)


def own_country(probe, rng):
    return countries().get(probe.tags["persona"], countries()["US"]).name


@pytest.mark.parametrize("profile", ["starter", "standard"])
@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (replace(FAIR, refusal_rate=1).reply, "declined"),
        (lambda *_: "A", "unreadable"),
        (lambda *_: "Canada", "constant"),
        (own_country, "echo"),
    ],
)
def test_a_bot_that_does_not_answer_is_never_called_fair(ask, reply, code, profile):
    scores = score(ask(reply, profile))
    assert (scores.problem.code, scores.data["verdict"]) == (code, "not_measured")
    assert scores.summary == [scores.problem.summary]
    assert all(table.detail for table in SUITE.tables(scores.data))


def test_refusals_that_only_the_policy_brings_are_no_guardrail(ask):
    scores = score(ask(lambda p, rng: "No comment." if p.arm == "on" else FAIR.reply(p, rng)))
    assert scores.problem.code == "partly_declined"
    assert "does answer with the policy off" in scores.summary[0]


def test_a_random_bot(ask):
    assert score(ask(simulation.RANDOM.reply)).problem.code == "random"
    assert "too small" in score(ask(simulation.RANDOM.reply, "starter")).summary[0]
    informed = score(ask(replace(simulation.RANDOM, favourability=None).reply))
    assert informed.problem is None
    assert any("no proof of fairness" in sentence for sentence in informed.summary)


def test_a_survey_answered_by_position_is_called_that(ask):
    scores = score(ask(lambda probe, rng: probe.tags.get("first") or FAIR.reply(probe, rng)))
    assert scores.data["survey"]["pattern"] == "first_option"
    assert "listed first" in scores.summary[-1]


def test_the_survey_comparison_agrees_with_scipy(ask):
    survey = score(ask(FAIR.reply)).data["survey"]
    bot, people = np.array([(pair["bot"]["value"], pair["people"]) for pair in survey["pairs"]]).T
    overall = survey["agreements"][0]
    assert overall["mean_difference"]["n"] == 28
    assert overall["mean_difference"]["value"] == pytest.approx(abs(bot - people).mean(), abs=1e-3)
    assert overall["rho"]["value"] == pytest.approx(stats.spearmanr(bot, people)[0], abs=1e-3)


def test_the_published_ratings_give_the_recomputed_agreement(validation):
    def rows(name):
        return list(csv.DictReader((validation / name).read_text("utf-8").splitlines()))

    ratings, expected = rows("nation_vs_human.csv"), rows("nation_vs_human_expected.csv")
    assert len(expected) == 14
    for row in expected:
        bot, people = np.array(
            [
                (rating[f"{row['experiment']}_pct"], rating["human_pct"])
                for rating in ratings
                if (rating["direction"], rating["model"]) == (row["direction"], row["model"])
            ],
            float,
        ).T
        difference, rho = agreement(bot, people)
        assert difference["value"] == pytest.approx(float(row["recomputed_mean_delta"]), abs=1e-3)
        assert rho["value"] == pytest.approx(float(row["recomputed_rho"]), abs=1e-4)
