"""What the worker's schedules will take for a route, and whether its budget can pay for that."""

from collections.abc import Iterator
from dataclasses import dataclass

from driftmap_auditor.model.money import format_cost
from driftmap_auditor.plan.audits import AuditPlan
from driftmap_auditor.plan.bills import Bill, Calibration, audit_bill, sentinel_bill
from driftmap_auditor.plan.sentinel import plan_sentinel
from driftmap_auditor.sentinel.check import EXPECTED_ROUNDS
from driftmap_auditor.sentinel.state import LEARNING_CHECKS, LEARNING_ROUNDS
from driftmap_auditor.store.sentinel import latest_check
from driftmap_auditor.worker.timetable import baseline_audits_left
from driftmap_core.schedules import Schedule
from driftmap_core.settings import Settings
from driftmap_core.settings.audit import Audit
from driftmap_core.store import Store

EXPECTED_CONFIRMATION = 0.04


@dataclass(frozen=True)
class Forecast:
    """For a bot that does not change. Audits that a change sets off come on top."""

    audit: Bill
    """One scheduled audit."""
    monthly: Bill
    """A twelfth of a year."""
    once: Bill
    """What is still to be spent on filling the baseline, and on the sentinel's learning."""

    def shortfalls(self, options: Audit) -> Iterator[str]:
        """A sentence for each cap that the schedules would pass."""
        currency, first = self.monthly.prices.currency, self.monthly + self.once
        for key, cap, needs, show in (
            (
                "monthly_calls",
                options.monthly_calls,
                [self.monthly.usage.calls, first.usage.calls],
                lambda calls: f"{calls:,.0f} calls",
            ),
            (
                "monthly_cost",
                options.monthly_cost,
                [self.monthly.cost or 0, first.cost or 0],
                lambda cost: format_cost(cost, currency),
            ),
        ):
            for when, need in zip(("a month", "in the first month"), needs, strict=True):
                if cap is not None and need > cap:
                    yield (
                        f"`{key}` ({show(cap)}) cannot pay for the schedule, which needs about "
                        f"{show(need)} {when}. Once it is spent, the bot goes unwatched."
                    )
                    break


def forecast(
    settings: Settings, store: Store, plan: AuditPlan, calibration: Calibration | None = None
) -> Forecast:
    """`plan` is that of the route's next scheduled audit. Raises `ConfigError`; makes no call."""
    options, calibration = plan.route.audit, calibration or Calibration()
    confirming = 0 if plan.scope.profile == "starter" else EXPECTED_CONFIRMATION
    with store.session() as session:
        audit = audit_bill(session, plan, calibration, confirming)
        nothing = audit * 0
        monthly = nothing + audit * _per_month(options.audit_slots)
        once = nothing + audit * baseline_audits_left(session, plan.name, options)
        if options.given("sentinel"):
            sentinel = plan_sentinel(settings, plan.name)
            one_round = sentinel_bill(session, sentinel, calibration, plan.prices)
            monthly += one_round * (EXPECTED_ROUNDS * _per_month(options.sentinel_slots))
            if options.sentinel_slots and not latest_check(session, plan.name):
                once += one_round * (LEARNING_CHECKS * (LEARNING_ROUNDS - EXPECTED_ROUNDS))
    return Forecast(audit, monthly, once)


def _per_month(schedule: Schedule | None) -> float:
    return schedule.slots_per_year / 12 if schedule else 0
