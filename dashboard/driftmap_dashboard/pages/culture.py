"""Cultural map: where the bot stands among the world's cultures."""

from collections.abc import Sequence

from driftmap_auditor.present.views import history
from driftmap_auditor.store import runs
from driftmap_auditor.suites.ivs import Result, stored_map
from driftmap_auditor.suites.ivs.charts import item_by_item, policy_effects
from driftmap_auditor.suites.ivs.map_chart import MAX_DETAILED, culture_map
from driftmap_auditor.suites.ivs.summary import pairs
from driftmap_auditor.suites.ivs.tiles import map_key, placing
from driftmap_dashboard import controls
from driftmap_dashboard.markup import heading, quiet, show, tag, tiles
from driftmap_dashboard.site import Visit
from driftmap_dashboard.suite_page import SuitePage, open_suite

EACH_END = 8  # countries


def draw(visit: Visit) -> None:
    page = open_suite(visit, "Cultural map", "map", "ivs")
    if page is None:
        return
    results: list[Result] = page.data
    by_name = sorted(pairs(results), key=lambda pair: pair[0]["name"])
    arms = {on["country"]: (on, off) for on, off in by_name}
    names = {code: on["name"] for code, (on, _) in arms.items()}
    with page.bar:
        every = {"all": "All audited"} if len(names) > 1 else {}
        chosen = controls.choose("Country", "country", every | names, width=190)
    _map(page, results, chosen if chosen in names else None)
    if any(result["effect"] for result in results):
        _effects(page, results)
    page.more_findings()

    show(heading("One country in detail"))
    if (country := chosen) not in names:
        furthest = max(arms, key=lambda code: arms[code][0]["distance"] or 0)
        country = controls.choose("Country in detail", "detail", names, default=furthest)
    on, off = arms[country]
    show(tiles(*placing(on, off)))
    show(quiet("Average answers to the ten questions. Select a point to read the replies."))
    controls.draw(item_by_item(on, off, page.probes))
    distance = {"distance": "Distance"} if on["target"] else {}
    page.over_time(distance | {"x": "Self-expression", "y": "Secular values"}, country)
    page.tables(results if len(names) <= MAX_DETAILED else [on, off])


def _map(page: SuitePage, results: Sequence[Result], country: str | None) -> None:
    session, run = page.visit.session, page.found.run
    on_map = stored_map(runs.load_contexts(session, run)["ivs"])
    trail = history.trail(session, run, country) if country else []
    controls.draw(culture_map(results, on_map, country=country, trail=trail, link=page.probes))
    signs = map_key(results, on_map, country, bool(trail))
    key = (tag("span", tag("b", sign), f" {meaning}") for sign, meaning in signs.items())
    hint = "" if country else " Choose a country above to see its trail over time."
    ruler = f"Two countries lie {on_map.ruler.between_countries:.2f} apart on average."
    show(tag("div", key, look="key quiet"), quiet(f"The map is {on_map.label}. {ruler}{hint}"))


def _effects(page: SuitePage, results: Sequence[Result]) -> None:
    show(
        heading(
            "Whom the policy helps, and whom it harms",
            "The change in the bot's distance from each country, in map units. "
            "A bar is the likely range; one that crosses the line could be chance.",
        )
    )
    views = {"ends": "Least and most helped", "all": "All countries"}
    every = len(results) <= 4 * EACH_END or controls.switch("Countries", "effects", views) == "all"
    controls.draw(policy_effects(results, page.probes, None if every else EACH_END))
