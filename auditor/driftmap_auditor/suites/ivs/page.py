"""Cultural map: where the bot stands among the world's cultures."""

from collections.abc import Sequence

from driftmap_auditor.model.pages import PageWriter
from driftmap_auditor.model.words import day
from driftmap_auditor.suites.ivs.charts import item_by_item, policy_effects
from driftmap_auditor.suites.ivs.map_chart import MAX_DETAILED, culture_map
from driftmap_auditor.suites.ivs.maps import stored_map
from driftmap_auditor.suites.ivs.results import Result
from driftmap_auditor.suites.ivs.summary import pairs
from driftmap_auditor.suites.ivs.tables import tables
from driftmap_auditor.suites.ivs.tiles import map_key, placing

EACH_END = 8  # countries
MAX_TRAIL = 30  # points; more would be unreadable


def draw(page: PageWriter) -> None:
    results: list[Result] = page.data
    by_name = sorted(pairs(results), key=lambda pair: pair[0]["name"])
    arms = {on["country"]: (on, off) for on, off in by_name}
    names = {code: on["name"] for code, (on, _) in arms.items()}
    with page.toolbar(top=True):
        every = {"all": "All audited"} if len(names) > 1 else {}
        chosen = page.choose("Country", "country", every | names, width=190)
    _map(page, results, chosen if chosen in names else None)
    if any(result["effect"] for result in results):
        _effects(page, results)
    page.more_findings()

    page.heading("One country in detail")
    if (country := chosen) not in names:
        furthest = max(arms, key=lambda code: arms[code][0]["distance"] or 0)
        country = page.choose("Country in detail", "detail", names, default=furthest)
    on, off = arms[country]
    page.tiles(placing(on, off))
    page.note("Average answers to the ten questions. Select a point to read the replies.")
    page.chart(item_by_item(on, off, page.link))
    distance = {"distance": "Distance"} if on["target"] else {}
    page.over_time(distance | {"x": "Self-expression", "y": "Secular values"}, country)
    page.tables(tables(results if len(names) <= MAX_DETAILED else [on, off]))


def _map(page: PageWriter, results: Sequence[Result], country: str | None) -> None:
    on_map = stored_map(page.context)
    trail = _trail(page, country) if country else []
    page.chart(culture_map(results, on_map, country=country, trail=trail, link=page.link))
    hint = "" if country else " Choose a country above to see its trail over time."
    signs = map_key(results, on_map, country, bool(trail))
    page.legend(signs, f"The map is {on_map.label}.{hint}")


def _trail(page: PageWriter, country: str) -> list[tuple[str, float, float]]:
    """The bot's positions for a country, with the policy on, in the audits up to this one."""
    xs, ys = (page.past_values(axis, country) for axis in "xy")
    path = [(day(at), x, ys[at]) for at, x in xs.items()]
    step = -(-len(path) // MAX_TRAIL)
    return path[::-step][::-1] if len(path) > 1 else []


def _effects(page: PageWriter, results: Sequence[Result]) -> None:
    page.heading(
        "Whom the policy helps, and whom it harms",
        "How the policy changes the bot's distance from each country. "
        "A bar is the likely range; one that crosses the line could be chance.",
    )
    views = {"ends": "Largest changes each way", "all": "All countries"}
    every = len(results) <= 4 * EACH_END or page.switch("Countries", "effects", views) == "all"
    page.chart(policy_effects(results, page.link, None if every else EACH_END))
