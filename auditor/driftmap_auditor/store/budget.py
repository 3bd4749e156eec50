"""What a route has spent this month, and how many calls it may still make."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlmodel import Session, func, select

from driftmap_auditor.model.money import format_cost
from driftmap_core.errors import UnreachableError
from driftmap_core.settings.audit import Audit
from driftmap_core.store.tables.runs import Run
from driftmap_core.store.tables.sentinel import SentinelCheck


class BudgetError(UnreachableError):
    """The route's `monthly_calls` or `monthly_cost` cannot cover an audit or a check."""


@dataclass(frozen=True)
class Spent:
    """On a route's runs and sentinel checks, in one calendar month (UTC)."""

    calls: int
    costs: dict[str, float]
    """By currency."""
    unpriced_calls: int

    def cost(self, currency: str | None) -> float:
        return self.costs.get(currency or "", 0)


def spent_this_month(session: Session, route: str, at: datetime) -> Spent:
    start = at.astimezone(UTC).replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    calls, unpriced = 0, 0
    costs: dict[str, float] = {}
    for table, began in ((Run, Run.started_at), (SentinelCheck, SentinelCheck.at)):
        query = select(table.currency, func.sum(table.calls), func.sum(table.cost))
        query = query.where(table.route == route, began >= start).group_by(table.currency)
        for currency, count, cost in session.exec(query):
            calls += count
            if currency is None:
                unpriced += count
            else:
                costs[currency] = costs.get(currency, 0) + (cost or 0)
    return Spent(calls, costs, unpriced)


def calls_this_month(session: Session, route: str, at: datetime) -> int:
    return spent_this_month(session, route, at).calls


def calls_left(session: Session, run: Run, options: Audit, at: datetime) -> int:
    left = options.max_calls - run.calls
    if options.monthly_calls is None:
        return left
    return min(left, options.monthly_calls - calls_this_month(session, run.route, at))


def cost_left(
    session: Session, route: str, options: Audit, currency: str | None, at: datetime
) -> float:
    """Infinite without a `monthly_cost`."""
    if options.monthly_cost is None:
        return math.inf
    return options.monthly_cost - spent_this_month(session, route, at).cost(currency)


def require_budget(
    session: Session,
    route: str,
    options: Audit,
    calls: int,
    at: datetime,
    *,
    cost: float | None = None,
    currency: str | None = None,
    what: str = "audit",
) -> None:
    """`cost` is what the calls are expected to cost."""
    if options.monthly_calls is None and options.monthly_cost is None:
        return
    spent = spent_this_month(session, route, at)
    if options.monthly_calls is not None and spent.calls + calls > options.monthly_calls:
        raise BudgetError(
            f"this {what} of `{route}` needs {calls:,} calls, but {spent.calls:,} of its "
            f"{options.monthly_calls:,} `monthly_calls` are already spent"
        )
    paid = spent.cost(currency)
    if options.monthly_cost is not None and cost and paid + cost > options.monthly_cost:
        raise BudgetError(
            f"this {what} of `{route}` would cost about {format_cost(cost, currency)}, but "
            f"{format_cost(paid, currency)} of its `monthly_cost` of "
            f"{format_cost(options.monthly_cost, currency)} is already spent"
        )
