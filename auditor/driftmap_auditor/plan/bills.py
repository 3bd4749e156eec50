"""What one audit or sentinel check is expected to take: calls, tokens and money."""

from dataclasses import dataclass, replace
from enum import StrEnum

from sqlmodel import Session, col, select

from driftmap_auditor.model.money import Usage
from driftmap_auditor.model.probes import Probe, Reply
from driftmap_auditor.model.results import RunResult
from driftmap_auditor.model.runs import RunKind, RunState
from driftmap_auditor.plan.audits import AuditPlan
from driftmap_auditor.plan.prices import Prices
from driftmap_auditor.plan.sentinel import SentinelPlan
from driftmap_auditor.plan.tokens import CHARS_PER_TOKEN, TokenCounter
from driftmap_auditor.store.runs import latest_result
from driftmap_auditor.store.sentinel import check_usage
from driftmap_core.store.tables.runs import Run
from driftmap_core.store.tables.sentinel import SentinelCheck

RECENT_CHECKS = 48
MIN_REPORTED_SHARE = 0.4  # of our estimate: a lower count of prompt tokens is taken to be made up
PADDING_SHORTFALL = 0.35  # the share by which we overestimate the delivery check's own text


class Purpose(StrEnum):
    AUDITS = "audits"
    CANDIDATE = "candidate"
    CONFIRMATION = "confirmation"
    JUDGE = "judge"
    SENTINEL = "sentinel"


@dataclass(frozen=True)
class Bill:
    parts: dict[Purpose, Usage]
    prices: Prices

    @property
    def usage(self) -> Usage:
        return sum(self.parts.values(), Usage())

    @property
    def cost(self) -> float | None:
        if self.prices.unknown:
            return None
        return sum(self.cost_of(purpose) or 0 for purpose in self.parts)

    def cost_of(self, purpose: Purpose) -> float | None:
        price = self.prices.judge if purpose == Purpose.JUDGE else self.prices.bot
        return self.parts[purpose].cost(price) if price else None

    def __add__(self, other: "Bill") -> "Bill":
        parts = {p: self.parts.get(p, Usage()) + other.parts.get(p, Usage()) for p in Purpose}
        return Bill({purpose: own for purpose, own in parts.items() if own.calls > 0}, self.prices)

    def __mul__(self, times: float) -> "Bill":
        return Bill({purpose: own * times for purpose, own in self.parts.items()}, self.prices)


@dataclass(frozen=True)
class Calibration:
    """How the upstream's own counts differ from our estimates."""

    extra_input: float = 0
    """Tokens a call, as from a system prompt of the bot's own or another tokenizer."""
    cached_share: float = 0
    output: float | None = None
    """Tokens a reply."""

    def apply(self, usage: Usage) -> Usage:
        sent = usage.input_tokens + usage.calls * self.extra_input
        output = usage.output_tokens if self.output is None else usage.calls * self.output
        return Usage(usage.calls, sent, sent * self.cached_share, output)

    def with_counts(self, estimated_input: float, counted: Usage) -> "Calibration":
        """`estimated_input` is for one call like those that were counted."""
        if not counted.calls or (
            (each := counted.input_tokens / counted.calls) < MIN_REPORTED_SHARE * estimated_input
        ):
            return self
        return Calibration(
            each - estimated_input,
            counted.cached_tokens / counted.input_tokens,
            counted.output_tokens / counted.calls or self.output,
        )


def calibration_from_call(plan: AuditPlan, call: tuple[Probe, Reply] | None) -> Calibration:
    """From one call, whose reply says nothing of the length of others."""
    if call is None:
        return Calibration()
    probe, reply = call
    if reply.policy == "none":  # as for a call that names no country
        probe = replace(probe, arm="off")
    found = Calibration().with_counts(
        plan.tokens.input_tokens(probe), Usage(1, reply.prompt_tokens or 0)
    )
    if found.extra_input >= 0:
        return found
    # Of a count below our estimate, only what the route's system prompt explains holds for probes.
    fewer = -found.extra_input - PADDING_SHORTFALL * TokenCounter().input_tokens(probe)
    most = len(plan.tokens.system_prompt) / CHARS_PER_TOKEN
    return replace(found, extra_input=-min(max(fewer, 0), most))


def audit_bill(
    session: Session,
    plan: AuditPlan,
    calibration: Calibration,
    confirming: float,
    candidate: AuditPlan | None = None,
) -> Bill:
    """One audit. `confirming` is the expected number of fresh probes for each planned one.

    `candidate` is the plan for the other side of a rollout.
    """
    usage = plan.usage
    calibration = calibration.with_counts(
        usage.input_tokens / usage.calls, _last_audit_usage(session, plan)
    )
    usage = calibration.apply(usage)
    judging = plan.judge_usage * (1 + confirming)
    parts = {
        Purpose.AUDITS: usage,
        Purpose.CANDIDATE: calibration.apply(candidate.usage) if candidate else Usage(),
        Purpose.CONFIRMATION: usage * confirming,
        Purpose.JUDGE: sum([candidate.judge_usage] if candidate else [], judging),
    }
    return Bill({purpose: own for purpose, own in parts.items() if own.calls}, plan.prices)


def sentinel_bill(
    session: Session, plan: SentinelPlan, calibration: Calibration, prices: Prices
) -> Bill:
    """One round of a check."""
    probes = [plan.probe(cell, 0) for cell in plan.candidates]
    call = plan.tokens.expected(probes, open_ended=True) * (1 / len(probes))
    calibration = calibration.with_counts(call.input_tokens, _recent_checks_usage(session, plan))
    return Bill(
        {Purpose.SENTINEL: calibration.apply(call) * plan.route.audit.sentinel.calls}, prices
    )


def _last_audit_usage(session: Session, plan: AuditPlan) -> Usage:
    """Of the latest finished audit, if it had this profile, these suites and this config."""
    query = select(Run).where(
        Run.route == plan.name, Run.kind == RunKind.AUDIT, Run.state == RunState.FINISHED
    )
    run = session.exec(query.order_by(col(Run.started_at).desc()).limit(1)).first()
    ours = plan.scope.profile, list(plan.plans), plan.config
    if run is None or (run.profile, run.suites, run.config) != ours:
        return Usage()
    if (stored := latest_result(session, run.id)) is None:
        return Usage()
    result = RunResult.from_json(stored.body)
    tokens = result.tokens
    return Usage(result.probes, tokens.prompt or 0, tokens.cached or 0, tokens.completion or 0)


def _recent_checks_usage(session: Session, plan: SentinelPlan) -> Usage:
    query = select(SentinelCheck).where(
        SentinelCheck.route == plan.name, SentinelCheck.basis == plan.digest
    )
    checks = session.exec(query.order_by(col(SentinelCheck.at).desc()).limit(RECENT_CHECKS))
    return sum(map(check_usage, checks), Usage())
