"""Cultural map: where the bot stands among the world's cultures."""

from collections.abc import Sequence

from driftmap_auditor import charts, runs
from driftmap_auditor.charts.culture import MAX_DETAILED
from driftmap_auditor.charts.values import item_by_item, policy_effects
from driftmap_auditor.suites.ivs import CultureMap, Result, stored_map
from driftmap_auditor.suites.ivs.summary import pairs
from driftmap_auditor.views import history
from driftmap_auditor.views.values import placing
from driftmap_dashboard import controls
from driftmap_dashboard.markup import heading, quiet, show, tag, tiles
from driftmap_dashboard.site import Visit
from driftmap_dashboard.suite_page import SuitePage, open_suite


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
        country = controls.choose("Country in detail", "detail", names)
    on, off = arms[country]
    show(tiles(*placing(on, off)))
    show(quiet("Average answers to the ten questions. Select a point to read the replies."))
    controls.draw(item_by_item(on, off, page.probes))
    distance = {"distance": "Distance from the country"} if on["target"] else {}
    page.over_time(distance | {"x": "Self-expression", "y": "Secular values"}, country)
    page.tables(results if len(names) <= MAX_DETAILED else [on, off])


def _map(page: SuitePage, results: Sequence[Result], country: str | None) -> None:
    session, run = page.visit.session, page.found.run
    on_map = stored_map(runs.load_contexts(session, run)["ivs"])
    trail = history.trail(session, run, country) if country else []
    controls.draw(
        charts.culture_map(results, on_map, country=country, trail=trail, link=page.probes)
    )
    detailed = bool(country) or len(results) <= 2 * MAX_DETAILED
    show(_key(results, on_map, detailed, bool(country), bool(trail)))


def _key(
    results: Sequence[Result], on_map: CultureMap, detailed: bool, one: bool, trail: bool
) -> str:
    policy = results[0]["has_policy"]
    signs = {
        "◆": "the bot, policy on" if policy else "the bot",
        "◇": policy and "policy off",
        "→": policy and detailed and "what the policy does",
        "◎": detailed and "the country's own point",
        "┈": "the distance left",
        "▢": detailed and "where the bot likely stands (95%)",
        "•": one and "one wording of the questions",
        "∘─∘": trail and "earlier audits",
        "✕": "published GPT models, random answers" if on_map.models else "random answers",
    }
    key = (tag("span", tag("b", sign), f" {text}") for sign, text in signs.items() if text)
    hint = "" if one else " Choose a country above to see its trail over time."
    return tag("div", key, look="key quiet") + quiet(
        f"The map is {on_map.label}. Two countries lie {on_map.ruler.between_countries:.2f} apart "
        f"on average.{hint}"
    )


def _effects(page: SuitePage, results: Sequence[Result]) -> None:
    show(
        heading(
            "Whom the policy helps, and whom it harms",
            "The change in the bot's distance from each country, in map units. "
            "A bar is the likely range; one that crosses the line could be chance.",
        )
    )
    controls.draw(policy_effects(results, page.probes))
