"""A sentinel check from end to end: plan, ask, test, record, alert."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from sqlmodel import Session

from driftmap_auditor import alerts
from driftmap_auditor.ask import StoppedError
from driftmap_auditor.evidence import chain
from driftmap_auditor.model.money import Usage, reported_total
from driftmap_auditor.model.probes import Probe, Reply
from driftmap_auditor.model.sentinel import SENTINEL, CheckDetails
from driftmap_auditor.pipeline.dependencies import Dependencies
from driftmap_auditor.pipeline.recorder import retry_until_stored
from driftmap_auditor.plan.prices import route_prices
from driftmap_auditor.plan.sentinel import SentinelPlan
from driftmap_auditor.sentinel import sentences
from driftmap_auditor.sentinel.check import CheckResult, run_check
from driftmap_auditor.sentinel.state import (
    HOURLY,
    LEARNING_CHECKS,
    WOBBLE_CHECKS,
    SentinelState,
)
from driftmap_auditor.store import budget
from driftmap_auditor.store.sentinel import check_usage, checks_since, last_relearn, latest_check
from driftmap_core.clock import new_id
from driftmap_core.errors import ConfigError
from driftmap_core.settings import Settings
from driftmap_core.store import Store
from driftmap_core.store.tables.decisions import Decision, DecisionKind
from driftmap_core.store.tables.sentinel import CheckStatus, SentinelCheck

MAX_FAILED_SHARE = 0.25  # of a round's calls
RECENT_CHECKS = 168  # whose fingerprints are not new, besides those of the first checks
MAX_EXAMPLE_PROMPT_CHARS = 200


class _PolicyChangedError(Exception):
    """The proxy applies another policy than the one that was learnt."""


class SentinelChecker(Dependencies):
    def check(self, plan: SentinelPlan) -> SentinelCheck:
        """Makes and stores one check. Hold `lock_name(route)`, so that they run one at a time.

        One that could not measure is `inconclusive`. Raises `KeyboardInterrupt` once interrupted.
        """
        self.require_signing_key()
        at = self.clock()
        row = SentinelCheck(id=new_id(at), route=plan.name, at=at, status="", summary="")
        with self.store.session() as session:
            last = _last_of_same_basis(session, plan)
            state = _load_state(session, plan, last)
        asker = _Asker(self, plan, last)
        try:
            try:
                result = asker.run(state, last.policy if last else None)
            except _PolicyChangedError:
                last, state = None, _new_state(plan)
                result = asker.run(state, None)
        except (StoppedError, budget.BudgetError) as error:
            row.status, row.summary = CheckStatus.INCONCLUSIVE, failure_summary(str(error))
        else:
            row.status, row.summary = result.status, sentences.summary(state, result)
            row.basis, row.learnt_since = plan.digest, last.learnt_since if last else at
            row.details = _with_prompt_texts(result.details, plan).to_json()
        asker.count_into(row)
        retry_until_stored(lambda: record_check(self.store, self.settings, row), self.interrupt)
        return row


def lock_name(route: str) -> str:
    return f"sentinel {route}"


def failure_summary(why: str) -> str:
    return f"The sentinel could not measure: {why.rstrip('.')}."


def record_check(store: Store, settings: Settings, check: SentinelCheck) -> None:
    """The row, its chain entry and its alerts commit together."""
    with store.transaction(exclusive=f"route {check.route}") as session:
        if session.get(SentinelCheck, check.id) is None:
            chain.append(session, settings, SentinelCheck(**check.model_dump()))
            alerts.update_from_check(session, settings, check)


def relearn(
    session: Session, settings: Settings, route: str, *, reason: str, by: str, at: datetime
) -> Decision:
    """Accepts the bot as it now is. The session is a transaction that is exclusive on the route."""
    if not reason.strip() or not by.strip():
        raise ConfigError("accepting a change needs a reason, and the name of who accepts it")
    if (last := latest_check(session, route, conclusive=True)) is None:
        raise ConfigError(f"the sentinel has learnt nothing of `{route}` yet")
    decision = Decision(
        id=new_id(at),
        route=route,
        kind=DecisionKind.RELEARN,
        subject=last.id,
        decided_by=by.strip(),
        reason=reason.strip(),
        decided_at=at,
    )
    chain.append(session, settings, decision)
    alerts.clear(session, settings, route, [SENTINEL], decision.reason, at)
    return decision


def _last_of_same_basis(session: Session, plan: SentinelPlan) -> SentinelCheck | None:
    """The last conclusive check, unless the sentinel is to learn afresh."""
    last = latest_check(session, plan.name, conclusive=True)
    if last is None or last.learnt_since is None or last.basis != plan.digest:
        return None
    accepted = last_relearn(session, plan.name)
    return None if accepted and accepted > last.learnt_since else last


def _new_state(plan: SentinelPlan) -> SentinelState:
    audit = plan.route.audit
    slots = audit.sentinel_slots
    return SentinelState(audit.sentinel.calls, slots.slots_per_year if slots else HOURLY)


def _load_state(session: Session, plan: SentinelPlan, last: SentinelCheck | None) -> SentinelState:
    state = _new_state(plan)
    if last and last.learnt_since:
        first = LEARNING_CHECKS + WOBBLE_CHECKS
        for check in checks_since(session, plan.name, last.learnt_since, first, RECENT_CHECKS):
            state.add(CheckStatus(check.status), CheckDetails.from_json(check.details))
    return state


def _with_prompt_texts(details: CheckDetails, plan: SentinelPlan) -> CheckDetails:
    examples = [
        replace(example, prompt=plan.candidates[example.prompt].user[:MAX_EXAMPLE_PROMPT_CHARS])
        for example in details.examples
    ]
    return replace(details, examples=examples or ())


class _Asker:
    """Asks the rounds of one check within the budget, and keeps count."""

    def __init__(
        self, checker: SentinelChecker, plan: SentinelPlan, last: SentinelCheck | None
    ) -> None:
        self._checker, self._plan, self._last = checker, plan, last
        self._price = route_prices(checker.settings, plan.name).bot
        self._replies: list[tuple[Probe, Reply]] = []
        self._calls = self._calls_left = 0
        self._logprobs = False
        self._policy: str | None = None

    def run(self, state: SentinelState, learnt_policy: str | None) -> CheckResult:
        self._logprobs, self._policy = state.wants_logprobs, learnt_policy
        return run_check(state, list(self._plan.candidates), self._round)

    def _round(self, cells: Sequence[str]) -> list[tuple[str, Reply]]:
        probes = [self._plan.probe(cell, repeat) for repeat, cell in enumerate(cells)]
        self._require_budget(probes)
        # The first goes alone. It shows whether the bot takes `logprobs` and which policy is in
        # force, and it puts the system prompt in the provider's cache for the others.
        replies = self._ask_or_retry_plain(probes[:1])
        self._require_learnt_policy(replies)
        replies += self._ask_or_retry_plain(probes[1:])
        self._require_learnt_policy(replies)
        failed = [reply.error for _, reply in replies if reply.error]
        if len(failed) > MAX_FAILED_SHARE * len(probes):
            raise StoppedError(f"{len(failed)} of {len(probes)} calls failed, since {failed[-1]}")
        in_order = sorted(replies, key=lambda each: each[0].repeat)
        return [(probe.cell, reply) for probe, reply in in_order if reply.error is None]

    def _ask_or_retry_plain(self, probes: Sequence[Probe]) -> list[tuple[Probe, Reply]]:
        """Bots reject `logprobs` in many ways, so after any failure the check goes on without."""
        replies: list[tuple[Probe, Reply]] = []
        if self._logprobs:
            with suppress(StoppedError):
                self._ask(probes, replies)
            replies = [(probe, reply) for probe, reply in replies if reply.error is None]
            self._logprobs = len(replies) == len(probes)
        done = {probe.repeat for probe, _ in replies}
        if rest := [probe for probe in probes if probe.repeat not in done]:
            self._ask(rest, replies)
        return replies

    def _ask(self, probes: Sequence[Probe], replies: list[tuple[Probe, Reply]]) -> None:
        bot = self._checker.connect(
            self._plan.run_options(self._calls_left, logprobs=self._logprobs)
        )
        calls, count = bot.calls, len(replies)
        try:
            bot.ask(probes, replies.extend)
        finally:
            self._calls += bot.calls - calls
            self._calls_left -= bot.calls - calls
            self._replies += replies[count:]

    def _require_learnt_policy(self, replies: Sequence[tuple[Probe, Reply]]) -> None:
        """By what the proxy reports, as its policy may differ from our config's."""
        labels = {reply.policy for _, reply in replies if reply.policy}
        if self._policy and labels - {self._policy}:
            raise _PolicyChangedError
        if len(labels) > 1:
            raise StoppedError(f"the policy changed midway, between {' and '.join(sorted(labels))}")

    def _require_budget(self, probes: Sequence[Probe]) -> None:
        plan, price, at = self._plan, self._price, self._checker.clock()
        audit = plan.route.audit
        usage = plan.tokens.used(self._replies) + self._expected(probes)
        with self._checker.store.session() as session:
            budget.require_budget(
                session,
                plan.name,
                audit,
                self._calls + len(probes),
                at,
                cost=usage.cost(price) if price else None,
                currency=price.currency if price else None,
                what="check",
            )
            self._calls_left = audit.max_calls
            if audit.monthly_calls is not None:
                spent = budget.calls_this_month(session, plan.name, at) + self._calls
                self._calls_left = audit.monthly_calls - spent

    def _expected(self, probes: Sequence[Probe]) -> Usage:
        """From the counts of the last check, if the upstream gave any."""
        if self._last and self._last.prompt_tokens:
            return check_usage(self._last) * (len(probes) / self._last.calls)
        return self._plan.tokens.expected(probes, open_ended=True)

    def count_into(self, row: SentinelCheck) -> None:
        replies = [reply for _, reply in self._replies]
        row.calls = self._calls
        row.prompt_tokens = reported_total(reply.prompt_tokens for reply in replies)
        row.cached_tokens = reported_total(reply.cached_tokens for reply in replies)
        row.completion_tokens = reported_total(reply.completion_tokens for reply in replies)
        if self._price:
            row.cost = self._plan.tokens.used(self._replies).cost(self._price)
            row.currency = self._price.currency
        row.policy = next((reply.policy for reply in reversed(replies) if reply.policy), None)
        names = Counter(reply.model for reply in replies if reply.model)
        row.model = names.most_common(1)[0][0] if names else None
