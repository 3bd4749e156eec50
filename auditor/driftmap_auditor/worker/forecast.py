"""What the worker's schedules will take for a route, and whether its budget can pay for that."""

from collections.abc import Iterator
from dataclasses import dataclass

from driftmap_auditor.compare import EXPECTED_CONFIRMATION
from driftmap_auditor.model.money import format_cost
from driftmap_auditor.plan.audits import AuditPlan, Request, plan_audit, plan_candidate_of
from driftmap_auditor.plan.bills import Bill, Calibration, audit_bill, sentinel_bill
from driftmap_auditor.plan.savings import usual_savings
from driftmap_auditor.plan.sentinel import plan_sentinel
from driftmap_auditor.sentinel.check import EXPECTED_ROUNDS
from driftmap_auditor.sentinel.state import LEARNING_CHECKS, LEARNING_ROUNDS
from driftmap_auditor.store.sentinel import latest_check
from driftmap_auditor.worker.timetable import baseline_audits_left
from driftmap_core.schedules import Schedule
from driftmap_core.settings import Settings
from driftmap_core.settings.audit import Audit
from driftmap_core.store import Store


@dataclass(frozen=True)
class Forecast:
    """For a bot that does not change. Audits that a change sets off come on top."""

    audit: Bill
    """One scheduled audit, once the baseline is full."""
    monthly: Bill
    """A twelfth of a year."""
    once: Bill
    """What is still to be spent on filling the baseline, and on the sentinel's learning."""

    def shortfalls(self, options: Audit) -> Iterator[str]:
        """A sentence for each cap that the schedules would pass."""
        months = {"a month": self.monthly, "in the first month": self.monthly + self.once}
        over: dict[str, str] = {}
        for when, bill in months.items():
            calls, cost, currency = bill.usage.calls, bill.cost or 0, bill.prices.currency
            if options.monthly_calls and calls > options.monthly_calls:
                cap = f"`monthly_calls` ({options.monthly_calls:,} calls)"
                over.setdefault(cap, f"{calls:,.0f} calls {when}")
            if options.monthly_cost and cost > options.monthly_cost:
                cap = f"`monthly_cost` ({format_cost(options.monthly_cost, currency)})"
                over.setdefault(cap, f"{format_cost(cost, currency)} {when}")
        for cap, need in over.items():
            yield (
                f"{cap} cannot pay for the schedule, which needs about {need}. Once it is spent, "
                "the bot goes unwatched."
            )


def forecast(
    settings: Settings, store: Store, plan: AuditPlan, calibration: Calibration | None = None
) -> Forecast:
    """`plan` is that of an audit of all the countries. Raises `ConfigError`; makes no call."""
    options, calibration = plan.route.audit, calibration or Calibration()
    confirming = 0 if plan.scope.profile == "starter" else EXPECTED_CONFIRMATION
    savings, turn = usual_savings(plan.savings, plan.scope, plan.plans), plan
    if savings.waiting:
        turn = plan_audit(settings, store, Request(plan.name, savings=savings))
    with store.session() as session:
        whole, audit = (
            audit_bill(
                session, each, calibration, confirming, plan_candidate_of(settings, store, each)
            )
            for each in (plan, turn)
        )
        nothing = audit * 0
        monthly = nothing + audit * _per_month(options.audit_slots)
        once = nothing
        if left := baseline_audits_left(session, plan.name, options):
            # Those that fall on a slot of `schedule` take the place of its audit.
            filling = _per_month(options.baseline_slots)
            shared = min(_per_month(options.audit_slots) / filling, 1) if filling else 1
            once += whole * left + audit * (-left * shared)
        if options.given("sentinel"):
            sentinel = plan_sentinel(settings, plan.name)
            one_round = sentinel_bill(session, sentinel, calibration, plan.prices)
            monthly += one_round * (EXPECTED_ROUNDS * _per_month(options.sentinel_slots))
            if options.sentinel_slots and not latest_check(session, plan.name):
                once += one_round * (LEARNING_CHECKS * (LEARNING_ROUNDS - EXPECTED_ROUNDS))
    return Forecast(audit, monthly, once)


def _per_month(schedule: Schedule | None) -> float:
    return schedule.slots_per_year / 12 if schedule else 0
