"""A route's forecast in the terminal, and as JSON."""

from collections.abc import Iterator
from typing import Any

from driftmap_auditor.model.money import Usage, format_cost
from driftmap_auditor.plan.bills import Bill
from driftmap_auditor.worker.forecast import Forecast


def bill_json(bill: Bill) -> dict[str, Any]:
    parts = {name: _usage_json(own, bill.cost_of(name)) for name, own in bill.parts.items()}
    return _usage_json(bill.usage, bill.cost) | {"currency": bill.prices.currency, "parts": parts}


def _usage_json(usage: Usage, cost: float | None) -> dict[str, Any]:
    counts = {name: round(count) for name, count in vars(usage).items()}
    return counts | {"cost": None if cost is None else round(cost, 6)}


def forecast_lines(forecast: Forecast) -> Iterator[str]:
    monthly, prices = forecast.monthly, forecast.monthly.prices
    yield f"A scheduled audit: {_amounts(forecast.audit)}."
    if monthly.parts:
        parts = ", ".join(f"{name} {own.calls:,.0f}" for name, own in monthly.parts.items())
        yield f"A month: {_amounts(monthly, f' ({parts})')}."
    if round(forecast.once.usage.calls):
        yield f"Once, to learn what is normal: {_amounts(forecast.once)}."
    if prices.bot is None:
        yield f"The cost is unknown, since {prices.unknown}."
    elif prices.bot.input or prices.bot.output:
        yield (
            f"Priced at {prices.bot.input:g} {prices.currency} for a million tokens in and "
            f"{prices.bot.output:g} out; `audit.price` sets this."
        )


def _amounts(bill: Bill, parts: str = "") -> str:
    usage = bill.usage
    cost = "" if bill.cost is None else f", for {format_cost(bill.cost, bill.prices.currency)}"
    return (
        f"about {usage.calls:,.0f} calls{parts}, {_rough(usage.input_tokens)} tokens in and "
        f"{_rough(usage.output_tokens)} out{cost}"
    )


def _rough(count: float) -> str:
    return f"{count / 1e6:,.1f} million" if count >= 1e6 else f"{float(f'{count:.2g}'):,.0f}"
