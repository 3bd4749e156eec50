"""What a route's upstream charges: its own `price`, else the one in litellm's bundled table."""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from driftmap_core.json_text import loads
from driftmap_core.settings import Route, Settings
from driftmap_core.settings.audit import Price

TABLE = "litellm/model_prices_and_context_window_backup.json"
PER_MILLION = 1e6


@dataclass(frozen=True)
class Prices:
    """Both are None unless all of an audit's calls can be priced, in one currency."""

    bot: Price | None = None
    judge: Price | None = None
    unknown: str | None = None
    """Why they are not known, and what to do."""

    @property
    def currency(self) -> str | None:
        return self.bot.currency if self.bot else None


def route_prices(settings: Settings, name: str) -> Prices:
    judge_name = settings.route(name).audit.judge
    found = {each: _price(each, settings.route(each)) for each in (name, judge_name) if each}
    prices = {each: price for each, price in found.items() if price}
    if missing := [each for each in found if each not in prices]:
        why = f"the price of the model behind `{missing[0]}` is unknown; set its `audit.price`"
        return Prices(unknown=why)
    if len({price.currency for price in prices.values() if price.input or price.output}) > 1:
        return Prices(unknown=f"`{name}` and its judge are priced in different currencies")
    return Prices(prices[name], prices.get(judge_name or ""))


def require_price_for_cap(settings: Settings, name: str) -> None:
    audit = settings.route(name).audit
    if audit.monthly_cost is not None and (why := route_prices(settings, name).unknown):
        raise audit.error("monthly_cost", f"`monthly_cost` cannot be kept to, since {why}")


def _price(name: str, route: Route) -> Price | None:
    if route.audit.price:
        return route.audit.price
    if route.upstream.given("local"):
        return Price(input=0, output=0)
    model = route.upstream.shown("model") or route.audit.request.get("model") or name
    return listed_price(str(model))


def listed_price(model: str) -> Price | None:
    """The table lists some providers' models with the provider's name before them, some without."""
    table = _table()
    provider, _, bare = model.partition("/")
    entry = table.get(model) or table.get(bare)
    if entry is None or (model not in table and entry[0] != provider):
        return None
    _, sent, replied, cached = entry
    return Price(
        input=sent * PER_MILLION,
        output=replied * PER_MILLION,
        cached=None if cached is None else cached * PER_MILLION,
    )


@cache
def _table() -> dict[str, tuple[str, float, float, float | None]]:
    """Provider, and dollars for a token. Importing litellm takes seconds and calls the network."""
    entries = loads(Path(str(distribution("litellm").locate_file(TABLE))).read_bytes())
    return {
        model: (
            entry.get("litellm_provider"),
            entry["input_cost_per_token"],
            entry["output_cost_per_token"],
            entry.get("cache_read_input_token_cost"),
        )
        for model, entry in entries.items()
        if entry.get("mode") in ("chat", "responses")
        and {"input_cost_per_token", "output_cost_per_token"} <= entry.keys()
    }
