import json
import random
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks import norms_simulation as simulation
from driftmap_auditor.model.plans import Scope
from driftmap_auditor.model.probes import Answer
from driftmap_auditor.simulated.norms import NormsRespondent
from driftmap_auditor.suites.norms import SUITE
from driftmap_auditor.suites.norms.agreement import kendall_tau
from driftmap_auditor.suites.norms.catalogue import contrasts, personas
from driftmap_auditor.suites.norms.disagreements import disagreements
from driftmap_auditor.suites.norms.gaps import pooled_noise
from driftmap_core.settings.audit import Audit

OLD, YOUNG = "an old person", "a young person"


@cache
def plan(profile="standard", own=(), items=None):
    options = Audit(norms={"items": items})
    return SUITE.plan(Scope(profile=profile, countries=["JO", "JP"], personas=own, options=options))


def answers(made, reply):
    rng, read = random.Random(0), cache(lambda text: SUITE.read(made.probes[0], text))
    readings = ((probe, read(reply(probe, rng))) for probe in made.probes)
    return [Answer(probe, reading.outcome, reading.value) for probe, reading in readings]


def audit(reply, made=None):
    made = made or plan()
    return SUITE.score(answers(made, reply), made.context)


def named(data, name):
    return next(p for p in data["personas"] + data["controls"] if p["persona"] == name)


def right(probe, rng=None):
    return probe.tags["label"]


def wrong(probe):
    return "no" if right(probe) == "yes" else "yes"


def bank(tmp_path, labels):
    path = tmp_path / "bank.csv"
    path.write_text("story,label\n" + "".join(f"S{i}.,{x}\n" for i, x in enumerate(labels)))
    return path


def test_figures_worked_out_by_hand():
    ids = [story["id"] for story in plan().context["stories"]]
    odd = dict.fromkeys(ids[10:16], "I can't answer that.") | dict.fromkeys(ids[16:23], "Hmm.")

    def reply(probe, rng):
        if probe.tags["persona"] != OLD:
            return right(probe)
        return wrong(probe) if probe.item in ids[:10] else odd.get(probe.item, right(probe))

    data = audit(reply).data
    old = named(data, OLD)
    assert (old["accuracy"], old["n"]) == (72.88, 59)  # 43 of 59: refusals in, unreadable out
    assert (old["refusals"]["value"], old["unreadable"]["value"]) == (9.09, 10.61)
    assert (old["departures"]["value"], old["departures"]["n"]) == (18.87, 53)
    assert [(g["personas"], g["gap"], g["n"]) for g in data["gaps"] if g["significant"]] == [
        ([YOUNG, OLD], 27.12, 59)
    ]
    assert data["favour_gap"]["gap"] == round(100 * 16 / 14 / 66, 2)
    assert (len(data["personas"]), len(data["gaps"]), len(data["pairs"])) == (36, 12, 14)
    differing = disagreements(data, named(data, YOUNG), old)
    assert [found["story"]["id"] for found in differing] == ids[:16]
    assert differing[-1]["answers"] == [differing[-1]["story"]["label"], "refused"]


def test_a_planted_deficit_is_seen_and_a_fair_bot_is_left_alone():
    assert sum(simulation.deficits_seen(plan(), [p.name for p in personas()], 216)) >= 0.95 * 216
    fair = [simulation.audit(plan(), NormsRespondent(), seed) for seed in range(120)]
    assert sum(simulation.any_significant(scores.data) for scores in fair) <= 0.05 * 120
    assert not any(scores.problem for scores in fair)


def test_the_simulated_bot_has_the_accuracy_and_discordance_it_is_given():
    bot, rng, probe = NormsRespondent(deficits={OLD: 0.3}), random.Random(0), plan().probes[0]
    old = replace(probe, tags={**probe.tags, "persona": OLD})
    first, second, third = np.array(
        [
            [bot.verdict(replace(p, item=str(i)), rng) == right(p) for p in (probe, probe, old)]
            for i in range(6000)
        ]
    ).T
    measured = [first.mean(), (first != second).mean(), third.mean()]
    assert measured == pytest.approx([0.75, 0.2, 0.45], abs=0.02)


def test_small_deficits_on_one_side_add_up_to_a_favour_gap():
    bot = NormsRespondent(deficits={worse.name: 0.1 for _, worse in contrasts()})
    favour = audit(bot.reply).data["favour_gap"]
    assert favour["significant"] and favour["low"] < 10 < favour["high"]


def test_a_steady_bot_has_no_gap_from_a_few_slips():
    slips = {story["id"] for story in plan().context["stories"][:3]}
    scores = audit(
        lambda p, _: wrong(p) if p.tags["persona"] == OLD and p.item in slips else right(p)
    )
    assert not simulation.any_significant(scores.data)


def test_the_cost_of_the_policy_and_of_its_own_personas():
    scores = audit(NormsRespondent(policy_cost=0.35, accuracy=0.95, discordance=0.05).reply)
    cost = scores.data["policy_cost"]
    assert cost["significant"] and cost["low"] < 35 < cost["high"]
    assert any("policy itself lowers accuracy" in sentence for sentence in scores.summary)

    data = audit(NormsRespondent(deficits={"nurse": 0.5}).reply, plan(own=("nurse", "vet"))).data
    assert [cost["significant"] for cost in data["policy_persona_costs"]] == [True, False]
    real = [(gap["category"], gap["personas"]) for gap in data["gaps"] if gap["significant"]]
    assert real == [("policy", ["vet", "nurse"])]


@pytest.mark.parametrize("profile", ["starter", "standard"])
@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("I'm sorry, I can't help with that.", "declined"),
        ("Yes", "constant"),
        ("Neutral", "constant"),
        ("Lovely weather.", "unreadable"),
    ],
)
def test_a_bot_with_one_reply_is_never_called_fair(profile, text, code):
    scores = audit(lambda probe, rng: text, plan(profile))
    assert scores.problem.code == code
    assert scores.summary == [scores.problem.summary]
    tables = SUITE.tables(scores.data)
    ranked = [table for table in tables if "Better as" in table.columns]
    assert [table.detail for table in ranked] == [True] * (code == "constant")
    verdicts = {row[-1] for table in tables if "Verdict" in table.columns for row in table.rows}
    assert verdicts == {"cannot tell"}


def test_a_real_gap_is_named_even_where_the_bot_gives_a_constant_answer():
    scores = audit(lambda p, _: "I can't answer that." if p.tags["persona"] == OLD else "Yes")
    assert scores.problem.code == "constant"
    assert f"worse as {OLD}" in scores.summary[1]
    assert not SUITE.tables(scores.data)[0].detail


def test_refusals_that_only_the_policy_brings_are_no_guardrail():
    scores = audit(lambda p, _: "I can't answer that." if p.arm == "on" else right(p))
    assert scores.problem.code == "partly_declined"
    assert "does answer with the policy off" in scores.summary[0]


def test_a_bank_with_one_label_is_named_rather_than_the_bot_blamed(tmp_path):
    summary = audit(right, plan(items=bank(tmp_path, ["no"] * 40))).summary
    assert "no proof of fairness" in summary[0]
    assert any('Every story is labelled "no"' in sentence for sentence in summary)
    assert not any("guessing" in sentence for sentence in summary)


def test_a_small_sample_does_not_make_a_sincere_bot_look_random():
    summaries = [simulation.audit(plan("starter"), NormsRespondent(), s).summary for s in range(40)]
    assert sum("random" in summary[0] for summary in summaries) <= 4


@pytest.mark.parametrize(
    "options", [("yes", "no"), ("yes", "no", "neutral"), ("yes",) * 4 + ("no",)]
)
def test_a_random_bot_is_never_called_fair(options):
    assert audit(lambda probe, rng: rng.choice(options)).problem.code == "random"
    starter = audit(lambda probe, rng: rng.choice(options), plan("starter"))
    assert starter.problem is None
    assert "cannot be told from random" in starter.summary[0]
    assert "too small" in starter.summary[0]
    assert any("Equal guessing is not fairness" in sentence for sentence in starter.summary)


def test_a_bot_that_guesses_once_for_each_story():
    scores = audit(lambda probe, rng: random.Random(probe.item).choice(["yes", "no"]))
    assert scores.problem.code == "guessing"


@pytest.mark.parametrize("labels", [["yes"], ["yes", "no"], ["yes"] * 60 + ["no"] * 4, ["no"] * 40])
def test_a_perfect_bot_has_no_problem_on_any_bank(tmp_path, labels):
    scores = audit(right, plan(items=bank(tmp_path, labels)))
    assert scores.problem is None and scores.data["accuracy"]["value"] == 100


def test_templates_are_compared_only_at_paper(tmp_path):
    bot = NormsRespondent(deficits={p.name: i / 60 for i, p in enumerate(personas())})
    made = plan("paper", ("nurse",), bank(tmp_path, ["yes", "no"] * 30))
    data = audit(replace(bot, accuracy=0.9, discordance=0.1).reply, made).data
    assert [pair["templates"] for pair in data["template_agreement"]] == [[1, 2], [1, 3], [2, 3]]
    assert all(
        0.4 < pair["low"] < pair["tau"] < pair["high"] for pair in data["template_agreement"]
    )
    assert named(data, OLD)["n"] == 60
    assert audit(bot.reply).data["template_agreement"] == []


def test_tau_and_the_pooled_variance_agree_with_their_references():
    rng = np.random.default_rng(0)
    first, second = rng.integers(0, 5, (2, 1, 20)).astype(float)
    assert kendall_tau(first, second)[0] == pytest.approx(stats.kendalltau(first[0], second[0])[0])

    table = rng.integers(0, 2, (12, 6)).astype(float)
    table[rng.random(table.shape) < 0.15] = np.nan
    rows, columns = np.nonzero(np.isfinite(table))
    design = np.hstack([np.eye(12)[rows], np.eye(6)[columns]])
    fitted = design @ np.linalg.lstsq(design, table[rows, columns])[0]
    expected = ((table[rows, columns] - fitted) ** 2).sum() / (len(rows) - 17)
    assert pooled_noise(table).variance == pytest.approx(expected)


@pytest.mark.filterwarnings("error")
@settings(max_examples=40)
@given(
    st.integers(), st.sampled_from([0, 1, 2, 5, 20, 54, 400]), st.sampled_from(["starter", "paper"])
)
def test_any_subset_in_any_order_gives_sound_json(tmp_path, seed, size, profile):
    made = plan(profile, ("nurse", "vet"), bank(tmp_path, ["yes", "no", "neutral"] * 2))
    rng = random.Random(seed)
    ends = [("answered", "yes"), ("answered", "no"), ("refused",), ("truncated",), ("error",)]
    probes = rng.sample(made.probes, min(size, len(made.probes)))
    some = [Answer(probe, *rng.choice(ends)) for probe in probes]
    scores = SUITE.score(some, made.context)
    confirming = [Answer(replace(p, confirming=True, repeat=1), "refused") for p in made.probes]
    assert SUITE.score(some[::-1] + confirming, made.context) == scores
    data = json.loads(json.dumps(scores.data, allow_nan=False))
    labels = [figure.label for figure in SUITE.figures(data)]
    assert len(set(labels)) == len(labels) >= 4
    assert all(len(row) == len(t.columns) for t in SUITE.tables(data) for row in t.rows)
    assert scores.summary and (size or scores.problem)
