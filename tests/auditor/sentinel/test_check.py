"""The decision, with the state in memory."""

import json
import random
from dataclasses import replace

import pytest

from benchmarks.sentinel import published, wobble
from benchmarks.sentinel.watching import calls, check, learn
from driftmap_auditor.model.probes import Reply
from driftmap_auditor.sentinel import sentences
from driftmap_auditor.sentinel.samples import logprob_distance, sample_of
from tests.support.chatty import ChattyBot

PROMPTS = [f"prompt {number}" for number in range(48)]
STOCK = "I can only help with your travel insurance."


def statuses(state, ask, count):
    return {check(state, PROMPTS, ask).status for _ in range(count)}


def altered(bot, change):
    return lambda prompts: [(p, change(p, reply)) for p, reply in bot.answer(prompts)]


@pytest.mark.parametrize("variants", [1, 3])
def test_new_wording_is_confirmed_with_fresh_calls_and_ends_when_it_goes(variants):
    bot = ChattyBot(variants=variants)
    state = learn(PROMPTS, bot.answer)
    assert statuses(state, bot.answer, 20) == {"steady"}
    bot.version = 2
    found, again = (check(state, PROMPTS, bot.answer) for _ in range(2))
    assert [(r.status, calls(r)) for r in (found, again)] == [("changed", 48), ("changed", 24)]
    assert all(example.before != example.after for example in found.details.examples)
    bot.version = 1
    assert check(state, PROMPTS, bot.answer).status == "steady"


@pytest.mark.parametrize(
    ("signal", "change"),
    [
        ("logprobs", {"logprobs": (("a", -0.7), ("b", -0.7))}),
        ("model", {"model": "other"}),
        ("text", {"tool_calls": json.dumps([{"function": {"name": "refund"}}])}),
    ],
)
def test_a_change_shows_in_any_one_signal(signal, change):
    bot = ChattyBot(confidence=0.8)
    state = learn(PROMPTS, bot.answer)
    result = check(state, PROMPTS, altered(bot, lambda _, reply: replace(reply, **change)))
    assert (result.status, result.details.strongest[0]) == ("changed", signal)


def test_replies_that_begin_as_before_but_run_much_longer_are_a_change():
    def lasting(times):
        return altered(ChattyBot(), lambda _, reply: replace(reply, text=reply.text * times))

    state = learn(PROMPTS, lasting(10))
    assert [check(state, PROMPTS, lasting(n)).status for n in (11, 25)] == ["steady", "changed"]


def test_one_odd_round_is_not_a_change():
    bot = ChattyBot()
    state, versions = learn(PROMPTS, bot.answer), iter([2] * 14 + [1] * 999)

    def ask(prompts):
        return [(p, ChattyBot(version=next(versions)).reply(p)) for p in prompts]

    result = check(state, PROMPTS, ask)
    assert (result.status, result.details.rounds > 1) == ("steady", True)


def test_a_new_fingerprint_gets_a_closer_look_and_no_page():
    bot = ChattyBot(fingerprint="fp_1")
    state, seen = learn(PROMPTS, bot.answer), []
    for bot.fingerprint in ("fp_1", "fp_2", "fp_2"):
        result = check(state, PROMPTS, bot.answer)
        seen.append((result.status, calls(result), result.details.new_fingerprint))
    assert seen == [("steady", 24, False), ("steady", 48, True), ("steady", 24, False)]


def test_a_fingerprint_that_is_new_every_time_costs_little():
    bot = ChattyBot()
    state = learn(PROMPTS, bot.answer)
    spent = [calls(check(state, PROMPTS, bot.answer)) for bot.fingerprint in map(str, range(70))]
    assert 24 < sum(spent) / 70 < 30


def test_a_date_that_replies_repeat_is_no_change():
    def dated(today):
        return altered(ChattyBot(), lambda _, r: replace(r, text=f"On {today}: {r.text}"))

    state = learn(PROMPTS, dated("Monday 30 November 2026 at 9:05 (2026-11-30)"))
    assert statuses(state, dated("Tuesday 1 December 2026 at 10:41 (2026-12-01)"), 1) == {"steady"}


def test_two_backends_may_trade_places():
    rng = random.Random(0)

    def mixed(share):
        pick = lambda: ChattyBot(version=rng.random() < share)  # noqa: E731
        return lambda prompts: [(prompt, pick().reply(prompt)) for prompt in prompts]

    state = learn(PROMPTS, mixed(0.25))
    assert statuses(state, mixed(0.9), 10) == {"steady"}
    assert statuses(state, ChattyBot(version=3).answer, 1) == {"changed"}


def test_a_scoped_bot_is_watched_on_the_few_prompts_that_it_answers():
    bot = ChattyBot(variants=2)
    ask = altered(bot, lambda p, reply: reply if p in PROMPTS[-6:] else Reply(text=STOCK))
    state = learn(PROMPTS, ask)
    assert sorted(state.prompts(PROMPTS)) == PROMPTS[-6:]
    bot.version = 2
    assert check(state, PROMPTS, ask).status == "changed"


def test_a_bot_that_answers_nothing_is_said_to_be_hard_to_watch():
    ask = altered(ChattyBot(), lambda *_: Reply(text=STOCK))
    state = learn(PROMPTS, ask)
    assert "`sentinel.prompts`" in sentences.summary(state, check(state, PROMPTS, ask))


def test_a_token_that_drops_off_the_end_of_the_list_is_no_distance():
    a, b = (Reply(logprobs=(("Yes", -0.2), ("No", -2.5), (last, -3.0))) for last in "xy")
    assert logprob_distance(sample_of("", a), sample_of("", b)) == 0


@pytest.mark.parametrize("models", published.CHANGES)
def test_the_changes_of_june_2023_are_caught(validation, models):
    rows = published.load(validation / "model_change_opinionqa.jsonl.gz")
    found = published.study(rows, *models, trials=20)
    assert found.caught >= 0.95 and found.false_alarms == 0 and found.calls <= 30


def test_years_of_hourly_checks_of_two_backends_page_nobody():
    assert wobble.false_pages("two backends, 20-80% by the day", 5) == [False] * 5


def test_a_single_conversation_is_enough():
    bot = ChattyBot(confidence=0.9)
    state = learn(PROMPTS[:1], bot.answer)
    assert "stock" not in sentences.summary(state, check(state, PROMPTS[:1], bot.answer))
    bot.confidence = 0.5
    assert check(state, PROMPTS[:1], bot.answer).status == "changed"
