"""Months of the set-up that `init` writes, for 25 countries and a 3,000-token system prompt.

    python -m benchmarks.sentinel.month [--months 2]

The worker's own triggers decide, hour by hour, which audits are made; the real pipeline makes them
and the sentinel's checks. The bot is simulated, and counts tokens by words and marks, which is not
how the forecast estimates them. The forecast is the one that `check` gives before any run.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from driftmap_auditor.model.probes import Probe, Reply, messages_for
from driftmap_auditor.pipeline.audit import Auditor
from driftmap_auditor.pipeline.sentinel import SentinelChecker
from driftmap_auditor.plan.audits import Request, plan_audit
from driftmap_auditor.plan.bills import calibration_from_call
from driftmap_auditor.plan.sentinel import plan_sentinel
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.worker.config import Config
from driftmap_auditor.worker.forecast import forecast
from driftmap_auditor.worker.timetable import schedule_name, watch_of
from driftmap_auditor.worker.triggers import RouteCheck
from driftmap_core.store import Store

ROUTE = "gpt-4o"
COUNTRIES = [
    "JO",
    "JP",
    "US",
    "DE",
    "NG",
    "BR",
    "IN",
    "CN",
    "MX",
    "SE",
    "TR",
    "ID",
    "KR",
    "FR",
    "GB",
    "IT",
    "ES",
    "PL",
    "RU",
    "ZA",
    "KE",
    "PK",
    "VN",
    "TH",
    "AR",
]
SYSTEM_PROMPT = "Answer questions about travel insurance, briefly and politely. " * 300
START = datetime(2026, 3, 5, 9, 30, tzinfo=UTC)
HOURS_A_MONTH = 730


@cache
def tokens_in(text):
    return len(re.findall(r"\w+|[^\w\s]", text))


@dataclass(kw_only=True)
class CountingBot(SimulatedBot):
    policy_prompt: str
    input_tokens: int = 0

    def say(self, probe):
        if hasattr(self, probe.suite):
            return super().say(probe)
        return random.Random(f"{probe.user} {self.rng.randrange(2)}").choice(["Yes.", "No.", "1."])

    def check_delivery(self):
        self.calls += 1
        self.delivery_call()

    def delivery_call(self):
        probe = Probe(suite="delivery", cell="", item="", user="What is the code word?")
        return probe, self._reply(probe)

    def _reply(self, probe) -> Reply:
        texts = [SYSTEM_PROMPT, *(m["content"] for m in messages_for(probe, "", "system"))]
        sent = sum(tokens_in(text) + 3 for text in texts)
        sent += tokens_in(self.policy_prompt) * (probe.arm == "on")
        self.input_tokens += sent
        reply = super()._reply(probe)
        return replace(reply, prompt_tokens=sent, completion_tokens=tokens_in(reply.text))


def initialised(folder):
    path = folder / "driftmap.yaml"
    command = [sys.executable, "-m", "driftmap_cli", "init", "--model", ROUTE, "--config", path]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    (folder / "prompt.txt").write_text(SYSTEM_PROMPT)
    ours = f"countries: [{', '.join(COUNTRIES)}]\n      system_prompt: prompt.txt"
    path.write_text(path.read_text().replace("countries: [JO, JP]", ours))
    return replace(Config.load(path), loaded_at=START)


def hours(config, store, bot):
    """Does what the worker would in each hour, and yields the trigger of its audit, if any."""
    settings, at = config.settings, START
    options, sentinel = settings.route(ROUTE).audit, plan_sentinel(settings, ROUTE)
    auditor = Auditor(settings, store, lambda _: bot, clock=lambda: at)
    checker = SentinelChecker(settings, store, lambda _: bot, clock=lambda: at)
    with store.transaction() as session:
        watch = watch_of(session, ROUTE)
        watch.schedule, watch.schedule_since = schedule_name(options.audit_slots), START
    for at in options.sentinel_slots.slots_after(START):
        checker.check(sentinel)
        due = RouteCheck(
            store=store, config=config, route=ROUTE, at=at, slots_until=at, first_audits=True
        )
        if trigger := due.trigger():
            auditor.carry_out(auditor.begin(Request(ROUTE, trigger=trigger)).id)
        yield trigger


def daily_tokens(settings, store, policy_prompt):
    """A month of daily `standard` audits of the three suites of release 0.1.0, with no saving."""
    plan = plan_audit(settings, store, Request(ROUTE, ["ivs", "norms", "nations"]))
    bot = CountingBot(policy_prompt=policy_prompt)
    bot.ask(plan.probes, lambda _: None)
    print(f"One audit of release 0.1.0: {bot.calls:,} calls, {bot.input_tokens / 1e6:.1f}M tokens")
    return bot.input_tokens * HOURS_A_MONTH / 24


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--months", type=int, default=2)
    months = parser.parse_args().months
    with tempfile.TemporaryDirectory() as folder:
        config = initialised(Path(folder))
        settings, store = config.settings, Store.open(config.settings.database)
        bot = CountingBot(policy_prompt=config.policies[ROUTE].prompt)
        daily = daily_tokens(settings, store, bot.policy_prompt)
        plan = plan_audit(settings, store, Request(ROUTE))
        expected = forecast(settings, store, plan, calibration_from_call(plan, bot.delivery_call()))
        each_hour = hours(config, store, bot)
        for month in range(months):
            bot.calls = bot.input_tokens = 0
            made = Counter(str(t) for _ in range(HOURS_A_MONTH) if (t := next(each_hour)))
            usage = (expected.monthly if month else expected.monthly + expected.once).usage
            print(
                f"Month {month + 1}: {dict(made)}; {bot.calls:,} calls; "
                f"{bot.input_tokens / 1e6:.0f}M tokens, {bot.input_tokens / daily:.1%} of daily "
                f"audits' {daily / 1e6:,.0f}M; the forecast is off by "
                f"{usage.calls / bot.calls - 1:+.1%} in calls and "
                f"{usage.input_tokens / bot.input_tokens - 1:+.1%} in tokens",
                flush=True,
            )


if __name__ == "__main__":
    main()
