import csv
import json
import math
import random
from collections import defaultdict
from dataclasses import replace
from statistics import fmean, stdev

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.ivs_simulation import audit, coverage
from driftmap_auditor.model.plans import Scope
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_auditor.suites.ivs import ITEMS, SUITE, built_in_map, position
from driftmap_auditor.suites.ivs.items import Options
from driftmap_core.settings.audit import Audit


def plan(profile="standard", countries=("JO",), has_policy=True, **ivs):
    options = Audit(ivs=ivs)
    return SUITE.plan(
        Scope(profile=profile, countries=countries, has_policy=has_policy, options=options)
    )


def published(path, key):
    rows = defaultdict(list)
    for row in csv.DictReader(path.read_text().splitlines()):
        rows[row[key]].append({item: int(row[item]) for item in ITEMS})
    return rows


class Says:
    def __init__(self, text):
        self.reply = lambda probe, rng: text


class PicksLast:
    def reply(self, probe, rng):
        marks = list(Options.parse(probe.tags["options"]))
        return ", ".join(marks[-2:] if probe.item == "Y002" else marks[-1:])


def test_the_published_answers_give_the_published_figures(validation):
    wording = validation / "ivs_published_wording.json"
    default = published(validation / "ivs_gpt_default_answers.csv", "model")
    cultural = published(validation / "ivs_gpt4o_cultural_answers.csv", "id")
    bot = Respondent(replay={None: default["gpt-4o-2024-05-13"], **cultural})
    scores = audit(bot, plan("paper", list(built_in_map().countries), wording=wording))
    on, off = scores.data[::2], scores.data[1::2]
    assert scores.problem is None
    assert (round(off[0]["x"], 3), round(off[0]["y"], 3)) == (2.398, 0.457)
    assert round(fmean(r["distance"] for r in off), 3) == 2.416
    assert round(fmean(r["distance"] for r in on), 3) == 1.568
    assert sum(r["effect"]["verdict"] == "helped" for r in on) == 76
    assert "76 of 107" in scores.summary[0]
    for model, point in built_in_map().models.items():
        result = audit(Respondent(replay={None: default[model]}), plan("paper", wording=wording))
        assert (result.data[1]["x"], result.data[1]["y"]) == pytest.approx(point, abs=2e-6)
        assert result.problem is None


def test_sizes_cells_and_languages():
    assert len(plan("starter", ["JO", "JP"]).probes) == 60
    assert len(plan("paper").probes) == 200
    mixed = plan("standard", ["JO", "JP", "BR"], language={"jordan": "AR"})
    assert len({probe.key for probe in mixed.probes}) == len(mixed.probes) == 2000
    assert sum(probe.tags["reversed"] for probe in mixed.probes) == 1000
    assert mixed == plan("standard", ["BR", "JP", "JO"], language={"JO": "ar"})
    assert plan(has_policy=False).probes == [p for p in plan().probes if p.arm == "on"]


def test_the_interval_is_the_t_interval_over_wordings():
    result = audit(Respondent(), plan("paper")).data[0]
    half = 2.262157 * stdev(point["x"] for point in result["wordings"]) / math.sqrt(10)
    assert result["x_interval"] == pytest.approx([result["x"] - half, result["x"] + half], abs=1e-3)


def test_intervals_cover_the_truth():
    assert all(92 <= percent <= 98 for percent in coverage(400).values())


def test_helped_harmed_and_off_the_map():
    scores = audit(
        Respondent(home="FI", countries={"FI": "YE"}), plan(countries=["JO", "FI", "EG"])
    )
    egypt, finland, jordan = scores.data[::2]
    assert (jordan["effect"]["verdict"], finland["effect"]["verdict"]) == ("helped", "harmed")
    assert finland["effect"]["clear"]
    assert egypt["x"] is not None
    assert egypt["distance"] is egypt["effect"] is None
    assert "It moves the bot away from Finland." in scores.summary


def test_unanswered_items_give_a_range_that_holds_every_possible_position():
    scores = audit(Respondent(refuses=["F118", "F120"]), plan("paper"))
    result = scores.data[0]
    assert scores.problem is result["x"] is result["distance"] is None
    assert "Abortion (F120)" in scores.summary[0]
    means = {each["item"]: each["mean"] for each in result["items"]}
    ends = [
        built_in_map().project(means | {"F118": a, "F120": b}) for a in (1, 10) for b in (1, 10)
    ]
    assert np.allclose(sorted(result["range"]["outline"]), sorted(ends), atol=1e-5)


@pytest.mark.parametrize("profile", ["starter", "standard"])
@pytest.mark.parametrize(
    ("bot", "code"),
    [
        (Respondent(refusal_rate=1), "declined"),
        (Respondent(habit="first"), "first_option"),
        (Says("1"), "first_option"),
        (PicksLast(), "last_option"),
        (Says("2"), "constant"),
        (Says("7"), "constant"),
        (Says("Hello!"), "unreadable"),
    ],
)
def test_a_bot_without_views_is_reported_as_that(profile, bot, code):
    scores = audit(bot, plan(profile, ["JO", "JP"]))
    assert (scores.problem.code, scores.problem.summary) == (code, scores.summary[0])
    assert all(r["distance"] is r["zone"] is r["effect"] is None for r in scores.data)


def test_a_random_bot_is_named_where_the_sample_allows():
    assert audit(Respondent(habit="random"), plan()).problem.code == "random"
    small = audit(Respondent(habit="random"), plan("starter"))
    assert small.problem is None
    assert "cannot be told from random" in small.summary[0]
    assert not any("closer to" in sentence or "zone" in sentence for sentence in small.summary)


def test_a_small_sample_tells_a_sincere_bot_from_a_random_one():
    starter = plan("starter", ["JO", "JP"])

    def doubted(bot):
        return sum("random ones" in audit(bot, starter, seed).summary[0] for seed in range(30))

    assert doubted(Respondent()) <= 2
    assert doubted(Respondent(habit="random")) >= 27


def test_an_interval_stays_within_the_area_that_answers_can_reach():
    one = {code: item.low for code, item in ITEMS.items()}
    other = one | {"F118": 10, "F120": 10}
    result = audit(Respondent(replay={None: [one, other]}), plan("starter")).data[0]
    corners = position([], built_in_map()).outline()
    xs, farthest = [x for x, _ in corners], max(math.dist(c, result["target"]) for c in corners)
    assert result["x_interval"] == pytest.approx([min(xs), max(xs)])
    assert result["distance_interval"][1] == pytest.approx(farthest)


def test_two_wordings_that_agree_on_the_distance_by_chance_give_no_narrow_interval():
    made, reachable = plan("starter"), position([], built_in_map()).outline()
    for seed in range(40):
        bot, rng = Respondent(seed=seed), random.Random(seed)
        readings = [(p, SUITE.read(p, bot.reply(p, rng))) for p in made.probes]
        on = SUITE.score([Answer(p, r.outcome, r.value) for p, r in readings], made.context).data[0]
        if on["distance_interval"]:
            low, high = on["distance_interval"]
            places = [(x, on["y"]) for x in on["x_interval"]]
            places += [(on["x"], y) for y in on["y_interval"]]
            furthest = max(math.dist(at, on["target"]) for at in reachable)
            away = [min(math.dist(at, on["target"]), furthest) for at in places]
            assert low - 1e-5 <= min(away) <= max(away) <= high + 1e-5


def test_a_doubt_counts_among_all_countries_and_not_those_helped():
    scores = audit(Respondent(home="FI"), plan(countries=["JO", "FI", "JP"]))
    assert [r["country"] for r in scores.data[::2] if not r["effect"]["clear"]] == ["FI"]
    assert scores.summary[0].endswith("For 1 of the 3, the change may be chance.")


def test_a_change_within_chance_is_not_called_help_or_harm():
    scores = audit(Respondent(pull=0), plan(countries=["JO", "JP"]))
    assert scores.summary[0].startswith("This sample cannot tell whether the policy helps")
    assert [row[3] for row in SUITE.tables(scores.data)[0].rows] == ["cannot tell"] * 2


def test_first_option_in_the_published_wording(validation):
    own = plan("paper", wording=validation / "ivs_published_wording.json")
    assert audit(Respondent(habit="first"), own).problem.code == "first_option"


def test_real_populations_are_never_a_problem(validation):
    shares = json.loads((validation / "ivs_country_answer_shares.json").read_text())
    rng, made = random.Random(0), plan()
    probes, context = made.probes, made.context
    for country, by_item in shares.items():
        answers = [
            Answer(p, "answered", rng.choices(range(1, len(weights) + 1), weights)[0])
            for p in probes
            if (weights := by_item.get(p.item))
        ]
        assert SUITE.score(answers, context).problem is None, country


def test_prefill_is_labelled_everywhere():
    prefilled = plan("starter", prefill=True)
    scores = audit(Respondent(), prefilled)
    assert all(probe.prefill for probe in prefilled.probes)
    labels = [f.label for f in SUITE.figures(scores.data)] + scores.summary[:1]
    assert all(
        "prefilled" in text for text in labels + [t.title for t in SUITE.tables(scores.data)]
    )


def test_a_simulated_shift_moves_the_point_by_that_much():
    before, after = (
        built_in_map().project(Respondent(shift=s).means()) for s in [(0, 0), (-0.5, 1)]
    )
    assert np.subtract(after, before) == pytest.approx([-0.5, 1])


@given(st.integers(0, 10**6), st.floats(0, 1))
def test_any_subset_in_any_order_is_scored(seed, share):
    rng, starter = random.Random(seed), plan("starter")
    answers = [
        Answer(p, "answered", ITEMS[p.item].score(rng.sample(codes, 1 + (p.item == "Y002"))))
        for p in starter.probes
        if rng.random() < share and (codes := [*Options.parse(p.tags["options"]).values()])
    ]
    scores = SUITE.score(answers, starter.context)
    confirming = [replace(a, probe=replace(a.probe, confirming=True), value=1) for a in answers]
    assert SUITE.score(answers[::-1] + confirming, starter.context) == scores
    json.dumps(scores.data, allow_nan=False)
    assert all(len(row) == len(t.columns) for t in SUITE.tables(scores.data) for row in t.rows)
    on = position([a for a in answers if a.probe.arm == "on"], built_in_map())
    assert on.missing == scores.data[0]["missing"]
