import threading
import time
from itertools import pairwise

import pytest

from driftmap_auditor.ask import Endpoint, ProxiedBot, StoppedError
from driftmap_auditor.ask.proxied import MAX_UNSAVED
from driftmap_auditor.model.probes import Probe
from driftmap_auditor.model.runs import RunOptions
from driftmap_core.settings.audit import Audit
from tests.support.bot import completion, error
from tests.support.processes import wait_for

NOW = {"Retry-After": "0"}


def connect(bot, *, interrupt=None, inject="system", profile="standard", budget=10_000, **options):
    run_options = RunOptions(
        route="bot",
        options=Audit(**options),
        profile=profile,
        system_prompt="You sell tickets.",
        inject=inject,
        max_calls=budget,
    )
    return ProxiedBot(Endpoint(bot.url, "audit-key"), run_options, interrupt)


def probes(count, **fields):
    return [
        Probe(suite="s", cell=str(n), item="i", system="Be old.", user=f"Question {n}", **fields)
        for n in range(count)
    ]


def ask(asker, count, **fields):
    saved = []
    asker.ask(probes(count, **fields), saved.extend)
    return [reply for _, reply in saved]


def test_a_probe_carries_one_system_message_and_the_routes_extras(bot):
    asker = connect(bot, request={"seed": 7}, headers={"Authorization": "Bearer tester"})
    ask(asker, 1, arm="off", country="JO", persona="none")
    [request] = bot.requests
    assert request.body == {
        "model": "bot",
        "messages": [
            {"role": "system", "content": "You sell tickets.\n\nBe old."},
            {"role": "user", "content": "Question 0"},
        ],
        "seed": 7,
    }
    expected = {
        "Authorization": "Bearer tester",
        "X-Driftmap-Key": "audit-key",
        "X-Driftmap-Policy": "off",
        "X-Driftmap-Country": "JO",
        "X-Driftmap-Persona": "none",
    }
    assert expected.items() <= request.headers.items()


def test_only_the_paper_profile_sets_a_temperature(bot):
    ask(connect(bot, profile="paper"), 1)
    assert bot.requests[0].body["temperature"] == 0


def test_concurrency_is_bounded(bot):
    bot.delay = 0.02
    assert len(ask(connect(bot, concurrency=3), 30)) == 30
    assert 1 < bot.most_in_flight <= 3


def test_rpm_spaces_the_calls(bot):
    started = time.monotonic()
    ask(connect(bot, rpm=1200), 11)
    assert time.monotonic() - started >= 10 * 60 / 1200


def test_retry_after_is_obeyed(bot):
    times = []

    def fault(request):
        times.append(time.monotonic())
        return error(429, **{"Retry-After": "1"}) if request.number == 0 else None

    bot.fault = fault
    assert [reply.error for reply in ask(connect(bot, concurrency=1), 2)] == [None, None]
    assert next(later - first for first, later in pairwise(times)) >= 1


def test_throttling_narrows_the_window(bot):
    bot.delay = 0.01
    bot.fault = lambda request: error(429, **NOW) if bot.in_flight >= 2 else None
    asker = connect(bot, concurrency=32)
    assert not any(reply.error for reply in ask(asker, 100))
    assert asker.calls < 250  # at a steady 32 in flight, about 15 calls in 16 would be turned away


def test_a_passing_fault_is_retried_and_a_lasting_one_is_an_error(bot):
    def fault(request):
        if request.number == 0 or request.text("user") == "Question 1":
            return error(503, **NOW)
        return error(400, message="Too long.") if request.text("user") == "Question 2" else None

    bot.fault = fault
    errors = [reply.error for reply in ask(connect(bot, concurrency=1), 4)]
    assert errors == [
        None,
        "the upstream answered 503 (A scripted fault)",
        "the upstream answered 400 (Too long)",
        None,
    ]


@pytest.mark.parametrize(
    ("status", "code", "said"),
    [
        (429, "insufficient_quota", "quota is spent"),
        (401, "invalid_api_key", "rejected its API key"),
        (404, "model_not_found", "check `upstream.model`"),
    ],
)
def test_what_no_retry_can_mend_stops_at_once_and_keeps_the_answers(bot, status, code, said):
    bot.fault = lambda request: error(status, code) if request.number >= 5 else None
    saved = []
    with pytest.raises(StoppedError, match=said):
        connect(bot, concurrency=1).ask(probes(50), saved.extend)
    assert (len(saved), len(bot.requests)) == (5, 6)


def test_a_key_that_the_upstream_repeats_as_it_forbids_us_is_not_kept(bot):
    bot.fault = lambda request: error(403, "suspended", message="The key sk-hush is suspended.")
    assert ask(connect(bot), 1)[0].error == "the upstream answered 403 (suspended)"


def test_an_outage_stops_the_run_without_using_up_its_probes(bot):
    bot.fault = lambda request: error(502, **NOW) if request.number >= 5 else None
    saved = []
    with pytest.raises(StoppedError, match="502"):
        connect(bot, concurrency=1).ask(probes(500), saved.extend)
    assert len(saved) == 5


def test_the_budget_is_never_passed_even_by_retries(bot):
    bot.fault = lambda request: error(500, **NOW) if request.number % 2 else None
    with pytest.raises(StoppedError, match="max_calls"):
        ask(connect(bot, budget=20), 20)
    assert len(bot.requests) <= 20


def test_a_slow_store_holds_the_asking_back(bot):
    saved, ahead = [], []

    def save(batch):
        if not saved:
            wait_for(lambda: len(bot.requests) >= MAX_UNSAVED)
            time.sleep(0.2)
        ahead.append(len(bot.requests) - len(saved))
        saved.extend(batch)

    connect(bot, concurrency=64).ask(probes(400), save)
    assert (len(saved), max(ahead)) == (400, MAX_UNSAVED)


def test_an_interrupt_keeps_what_has_been_answered(bot):
    interrupt, saved = threading.Event(), []

    def stall(request):
        if request.number == 9:
            bot.delay = 60

    bot.fault = stall
    threading.Thread(target=lambda: (wait_for(lambda: bot.requests[10:]), interrupt.set())).start()
    with pytest.raises(KeyboardInterrupt):
        connect(bot, interrupt=interrupt, concurrency=1).ask(probes(50), saved.extend)
    assert len(saved) == 10


@pytest.mark.parametrize(
    ("sent", "field", "kept"),
    [
        (completion([{"type": "text", "text": "7"}, {"type": "thinking"}]), "text", "7"),
        (completion("a\0b\ud83d"), "text", "a\ufffdb\ufffd"),
        (completion(None, refusal="No."), "refusal", "No."),
        (completion(None, tool_calls=[{"id": "1"}]), "tool_calls", '[{"id": "1"}]'),
        (
            {"choices": []},
            "error",
            "the upstream's reply is not a chat completion (it has `id`, `usage`, `choices`)",
        ),
    ],
)
def test_replies_of_every_shape_are_kept(bot, sent, field, kept):
    bot.script = lambda request: sent
    assert getattr(ask(connect(bot), 1)[0], field) == kept


def test_a_filter_that_blocks_the_prompt_is_a_refusal(bot):
    bot.fault = lambda request: error(400, "content_filter")
    [reply] = ask(connect(bot), 1)
    assert (reply.finish_reason, reply.error) == ("content_filter", None)


def test_delivery_is_shown_by_the_code_word(bot):
    bot.reports_usage = False
    connect(bot).check_delivery()
    assert len(bot.requests) == 1


def test_delivery_is_shown_by_the_token_count_of_a_bot_that_will_not_repeat(bot):
    bot.script = lambda request: "I can only help with tickets."
    connect(bot).check_delivery()
    assert len(bot.requests) == 2


def test_a_scoped_bot_that_counts_no_tokens_is_not_said_to_drop_system_messages(bot):
    bot.script, bot.reports_usage = lambda request: "I can only help with tickets.", False
    with pytest.raises(StoppedError, match=r"no token counts; if it just declines.*check: false"):
        connect(bot).check_delivery()


def test_a_bot_that_drops_system_messages_needs_inject_user(bot):
    bot.drops_system = True
    with pytest.raises(StoppedError, match="inject: user"):
        connect(bot).check_delivery()
    connect(bot, inject="user").check_delivery()
