"""Adds what each call costs to its run, and stops the run at `monthly_cost`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from driftmap_auditor.ask import Bot, Save, StoppedError
from driftmap_auditor.model.probes import Probe, Reply
from driftmap_auditor.plan.audits import AuditPlan
from driftmap_auditor.plan.tokens import TokenCounter
from driftmap_core.settings.audit import Price
from driftmap_core.store.tables.runs import Run


class Meter:
    def __init__(self, run: Run, plan: AuditPlan, cost_left: float) -> None:
        self._run, self._plan = run, plan
        self._left = cost_left

    def of_bot(self, bot: Bot) -> Bot:
        price = self._plan.prices.bot
        return _MeteredBot(bot, self, price, self._plan.tokens) if price else bot

    def of_judge(self, judge: Bot) -> Bot:
        price = self._plan.prices.judge
        return _MeteredBot(judge, self, price, TokenCounter()) if price else judge

    def add(self, cost: float) -> None:
        self._run.cost, self._run.currency = (
            (self._run.cost or 0) + cost,
            self._plan.prices.currency,
        )
        self._left -= cost

    def require_budget(self) -> None:
        if self._left < 0:
            raise StoppedError("the month's budget (`monthly_cost`) ran out")

    @property
    def calls_left(self) -> float:
        """At the run's mean cost for a call."""
        run = self._run
        return max(self._left, 0) * run.calls / run.cost if run.cost else math.inf


@dataclass(frozen=True)
class _MeteredBot:
    bot: Bot
    meter: Meter
    price: Price
    tokens: TokenCounter

    @property
    def calls(self) -> int:
        return self.bot.calls

    def check_delivery(self) -> None:
        """Its replies are not kept, so its tokens are estimated."""
        before = self.calls
        self.bot.check_delivery()
        self.meter.add((self.tokens.delivery_call * (self.calls - before)).cost(self.price))

    def ask(self, probes: Sequence[Probe], save: Save) -> None:
        unanswered = len(probes)

        def count_and_save(replies: Sequence[tuple[Probe, Reply]]) -> None:
            nonlocal unanswered
            unanswered -= len(replies)
            self.meter.add(self.tokens.used(replies).cost(self.price))
            save(replies)
            if unanswered:
                self.meter.require_budget()

        self.meter.require_budget()
        self.bot.ask(probes, count_and_save)
