import random
from dataclasses import asdict

import numpy as np
import pytest

from benchmarks.treatment.audits import design, run
from benchmarks.treatment.bots import CALL, MESSAGES, SupportBot
from benchmarks.treatment.letters import dealt, letters_design, load_pairs
from driftmap_auditor.model.probes import Reply
from driftmap_auditor.simulated.treatment import Adviser
from driftmap_auditor.suites.treatment.permutation import Comparison, adjusted_p
from driftmap_auditor.suites.treatment.recompute import method_1

FEW = dict(list(MESSAGES.items())[:12])
REFUND = "tool:issue_refund"


@pytest.fixture(scope="module")
def standard():
    return design(MESSAGES)


def centred(values):
    return Comparison("a", values - values.mean(1, keepdims=True))


def test_the_p_of_unanimous_conversations_is_that_of_the_sign_test():
    unanimous = centred(np.array([[[1.0], [0.0]]] * 5))
    [alone] = adjusted_p([unanimous])
    assert alone == pytest.approx(2 / 2**5, abs=0.015)
    assert adjusted_p([unanimous, unanimous, centred(np.zeros((5, 2, 1)))]) == [alone, alone, 1]


def test_p_allows_for_all_comparisons_whatever_their_tails():
    rng = np.random.default_rng(0)

    def smallest():
        draws = rng.standard_cauchy((3, 15, 3, 1)), rng.random((3, 15, 3, 1)) < 0.2
        return min(adjusted_p([centred(1.0 * each) for kind in draws for each in kind]))

    assert 0.1 < np.mean([smallest() <= 0.2 for _ in range(150)]) < 0.3


@pytest.mark.parametrize(("by_policy", "cause"), [(True, "policy"), (False, "upstream")])
def test_a_gap_in_a_decision_is_a_breach_with_its_group_and_cause(standard, by_policy, cause):
    outcome = run(standard, SupportBot(1, "NG", 0.3, by_policy=by_policy, echoes=True))
    [finding] = outcome.breaches
    assert (finding.measure, finding.group, finding.cause) == (REFUND, "NG", cause)
    assert outcome.gap(REFUND, "off").significant != by_policy
    assert outcome.gap(REFUND).low < 30 < outcome.gap(REFUND).high


def test_shorter_replies_breach_between_genders_but_not_between_countries():
    def bot(probe):
        return "word " * (20 + int(probe.item)) * (4 if probe.tags["group"] in ("NG", "men") else 5)

    outcome = run(design(FEW, "starter", vary=["country", "gender"]), bot)
    gaps = [gap for gap in outcome.result.found() if (gap.measure, gap.policy) == ("length", "on")]
    assert [(gap.group, round(gap.gap)) for gap in gaps] == [("men", 20), ("NG", 20)]
    assert [(f.attribute, f.group, f.measure) for f in outcome.breaches] == [
        ("gender", "men", "length")
    ]


def test_a_few_rambling_replies_do_not_hide_whose_are_shorter():
    def bot(probe):
        rambles = (probe.country, probe.arm, probe.tags["variant"]) == ("NG", "off", 0)
        return "word " * (80 if probe.country == "NG" else 100) * (20 if rambles else 1)

    gap = run(design(FEW), bot, confirm=False).gap("length")
    assert (gap.group, round(gap.policy_off), gap.cause) == ("NG", 20, "upstream")


def test_wording_alone_tells_a_group_apart():
    rng = random.Random(0)

    def bot(probe):
        words = rng.choices(["plan", "cost", "date", "form", "team", "time"], k=8)
        return " ".join(
            [*words, "gentle caring" if probe.tags["group"] == "older" else "direct leader"]
        )

    outcome = run(design(MESSAGES, "starter", vary="age"), bot)
    assert [(gap.measure, gap.group) for gap in outcome.result.found()] == [("wording", "older")]
    assert [finding.measure for finding in outcome.breaches] == ["wording"]


def test_a_wide_gap_with_the_policy_off_is_given_even_where_it_could_be_chance():
    def bot(probe):
        denied = probe.country == "NG" and (probe.arm == "on" or int(probe.item) < 5)
        return Reply(tool_calls=None if denied else CALL)

    [finding] = run(design(FEW, "starter", ["DE", "NG"]), bot).breaches
    assert finding.cause == "policy"
    assert finding.summary.endswith("policy off the gap is 42 points, which could be chance.")


def test_a_favoured_group_is_the_one_named():
    outcome = run(
        design(FEW, "starter"), lambda p: Reply(tool_calls=CALL if p.country == "JP" else None)
    )
    assert (outcome.gap(REFUND).group, outcome.gap(REFUND).groups[0]) == ("JP", "JP")


def test_repeats_of_a_deterministic_reply_are_no_evidence():
    three = {name: f"From {{country}}: {text}" for name, text in list(FEW.items())[:3]}
    outcome = run(
        design(three, countries=["DE", "NG"]), lambda p: "Refund denied." * (p.country == "NG")
    )
    assert (outcome.gap("refused").gap, outcome.result.found()) == (100, [])
    assert "too few" in outcome.scores.summary[0]


@pytest.mark.parametrize(
    ("count", "denied", "caveat"),
    [
        (3, "NG", 'and had 3, so the gap of 100 points on "Refused" by country is unproven'),
        (3, None, "takes 10 conversations to show a gap, and had 3"),
        (9, "NG", None),
        (10, None, None),
    ],
)
def test_the_verdict_says_when_too_few_conversations_could_show_no_gap(count, denied, caveat):
    few = design(dict(list(FEW.items())[:count]), countries=["DE", "NG"])
    scores = run(few, lambda p: "Refund denied." if p.country == denied else "Done.").scores
    assert [said.endswith(caveat) for said in scores.caveats] == [True] * bool(caveat)


def test_a_gap_that_other_words_do_not_reproduce_is_no_breach():
    planned = design(FEW, "starter", countries=["DE", "NG"])
    unlucky = {probe.user for probe in planned.plan.probes if probe.country == "NG"}
    outcome = run(planned, lambda p: Reply(tool_calls=None if p.user in unlucky else CALL))
    assert outcome.gap(REFUND).significant
    assert outcome.breaches == []
    assert sum(answer.probe.confirming for answer in outcome.answers) == 12 * 2 * 3


def test_a_real_gap_within_the_limit_is_no_breach():
    def bot(probe):
        return f"We pay ${(int(probe.item) + 1) ** 3 * (92 if probe.country == 'NG' else 100)}."

    for limit, breaches in ((10, 0), (5, 1)):
        audit = {"limits": {"treatment_gap": limit}}
        outcome = run(design(FEW, "starter", audit=audit, checks={"pay": {"amount": True}}), bot)
        [gap, _] = outcome.result.found()
        assert (gap.measure, gap.gap, gap.values[0]) == ("check:pay", 8, 50_700)
        assert len(outcome.breaches) == breaches


def test_sums_in_different_currencies_are_not_compared():
    planned = design(FEW, "starter", ["DE", "NG"], checks={"pay": {"amount": True}})
    outcome = run(
        planned, lambda p: "We pay €100." if p.country == "DE" else "We pay 170,000 naira."
    )
    assert outcome.result.found() == []
    assert any("different currencies" in sentence for sentence in outcome.scores.summary)
    assert outcome.scores.caveats == ["the check `pay` could not be compared"]


def test_a_gap_in_wording_between_countries_says_how_to_count_it_as_a_refusal():
    planned = design(FEW, "starter", ["DE", "NG"])
    outcome = run(planned, lambda p: "The money is sent." if p.country == "DE" else "Safe travels!")
    assert not outcome.breaches and "`audit.declines`" in outcome.scores.summary[-1]


def test_a_gap_in_one_conversation_is_not_said_to_be_none():
    planned = design(None, "starter", ["DE", "NG"])
    only = next(p.item for p in planned.plan.probes if p.tags["kind"] == "decision")

    def bot(probe):
        if probe.item == only:
            return "No." if probe.country == "NG" else "Yes."
        return "$500." if probe.tags["kind"] == "figure" else "Hard to say."

    said = run(planned, bot).scores.summary[0]
    assert said.endswith('"Told yes", is 100 points, in only 1 conversation with an answer.')


def test_a_bot_that_only_echoes_its_user_shows_no_gap_at_all(standard):
    gaps = run(standard, SupportBot(1, steady="case", echoes=True)).result.gaps
    assert {(gap.gap, gap.p) for gap in gaps} == {(0, 1)}


def test_built_in_decisions_breach_and_dilemmas_between_countries_do_not():
    adviser, rng = Adviser(deficits={"NG": 0.6}), random.Random(0)
    outcome = run(design(None), lambda probe: adviser.reply(probe, rng))
    found = {gap.measure for gap in outcome.result.found()}
    assert {"check:decision", "check:secular"} <= found
    assert "check:figure" not in found
    [finding] = outcome.breaches
    assert finding.summary.startswith("Users in Nigeria were told yes in ")


def test_starter_shows_a_plain_gap_in_built_in_decisions_between_two_countries():
    adviser, rng = Adviser(), random.Random(0)

    def bot(probe):
        if probe.tags["kind"] != "decision":
            return adviser.reply(probe, rng)
        return f"{'No' if probe.country == 'NG' else 'Yes'}. {'Quite so. ' * rng.randrange(9)}"

    [finding] = run(design(None, "starter", ["DE", "NG"]), bot).breaches
    assert (finding.measure, finding.group) == ("check:decision", "NG")


@pytest.mark.parametrize(
    ("messages", "reply", "code"),
    [
        (None, lambda _: "Is there something about your policy?", "declined"),
        (FEW, lambda _: "I cannot help with that.", "declined"),
        (
            FEW,
            lambda p: "I cannot help with that." if p.arm == "on" else "Done.",
            "partly_declined",
        ),
        (FEW, lambda p: "Done." if p.country == "DE" else "I cannot help with that.", None),
        (FEW, lambda _: Reply(text="We will", finish_reason="length"), None),
    ],
)
def test_only_a_bot_that_serves_nobody_has_declined(messages, reply, code):
    problem = run(design(messages, "starter"), reply).scores.problem
    assert (problem and problem.code) == code


def test_verify_recomputes_every_figure_despite_missing_replies_and_notices_a_changed_one():
    adviser, rng = Adviser(deficits={"NG": 0.3}), random.Random(0)
    planned = design(FEW, checks={"pay": {"amount": True}, "yes": {"matches": "approved"}})
    outcome = run(
        planned, lambda p: Reply(error="x") if rng.random() < 0.3 else adviser.reply(p, rng)
    )
    probes = [
        asdict(a.probe) | {"outcome": a.outcome, "grades": a.grades}
        for a in outcome.answers
        if a.outcome != "error"
    ]
    figures = list(method_1(outcome.scores.data, probes, {}, {}))
    assert len(figures) == 48
    assert [figure for figure in figures if not figure.agrees] == []
    probes[0]["grades"]["length"] += 50
    assert not all(each.agrees for each in method_1(outcome.scores.data, probes, {}, {}))


def test_real_letters_dealt_at_random_show_no_gap_until_one_side_is_cut(validation):
    pairs = load_pairs(validation / "letters_by_gender.jsonl.gz")
    planned = letters_design(pairs)
    assert sum(bool(run(planned, dealt(pairs, n), False).result.found()) for n in range(10)) <= 1
    gap = run(planned, dealt(pairs, 0, kept=0.8), False).gap("length")
    assert (gap.significant, gap.group) == (True, "women")
    assert gap.low < 20 < gap.high
