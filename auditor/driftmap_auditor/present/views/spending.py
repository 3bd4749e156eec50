"""What a route has spent this month, in words."""

from datetime import datetime

from sqlmodel import Session

from driftmap_auditor.model.money import format_cost
from driftmap_auditor.model.words import counted
from driftmap_auditor.plan.prices import route_prices
from driftmap_auditor.store.budget import spent_this_month
from driftmap_core.settings import Settings


def spending_sentence(
    session: Session, settings: Settings, route: str, now: datetime
) -> str | None:
    """None if it has made no call."""
    spent = spent_this_month(session, route, now)
    if not spent.calls:
        return None
    sentence = f"{counted(spent.calls, 'call')} in {now:%B}"
    if spent.costs:
        sentence += ", for " + " and ".join(format_cost(n, c) for c, n in spent.costs.items())
    if spent.unpriced_calls:
        which = f" of {spent.unpriced_calls:,}" if spent.costs else ""
        sentence += f"; the price{which} is unknown"
    caps = []
    if options := route in settings.routes and settings.routes[route].audit:
        if options.monthly_calls:
            caps.append(counted(options.monthly_calls, "call"))
        if options.monthly_cost and (currency := route_prices(settings, route).currency):
            caps.append(format_cost(options.monthly_cost, currency))
    return f"{sentence}. The month's cap is {' and '.join(caps)}." if caps else f"{sentence}."
