"""Traffic: live chats through the proxy, and how much of them the audits speak for."""

from datetime import timedelta
from typing import cast

from driftmap_auditor.model.words import country_name
from driftmap_auditor.present.charts.traffic import counts, latency
from driftmap_auditor.present.views import audits
from driftmap_auditor.present.views.traffic import (
    Traffic,
    duration,
    error_rate,
    largest_gap,
    live_traffic,
)
from driftmap_auditor.present.views.words import policy_name
from driftmap_auditor.store.coverage import coverage
from driftmap_core.store.traffic import Group
from driftmap_dashboard import controls
from driftmap_dashboard.markup import (
    address,
    grid,
    heading,
    headline,
    link,
    meter,
    prose,
    quiet,
    show,
    tag,
    tiles,
)
from driftmap_dashboard.site import Visit

PERIODS = {"1": "Last 24 hours", "7": "Last 7 days", "30": "Last 30 days", "90": "Last 90 days"}
GROUPS = {"route": "Route", "country": "Country", "policy": "Policy version", "model": "Model"}
WIDEN = (
    "Add a country under the route's `audit.countries`, or set that to `auto` to follow traffic."
)


def draw(visit: Visit) -> None:
    routes = audits.route_names(visit.session, visit.settings)
    with controls.toolbar("Traffic"):
        every = {"": "All routes"} if len(routes) > 1 else {}
        route = controls.choose("Route", "route", every | {name: name for name in routes}) or None
        days = int(controls.choose("Period", "period", PERIODS, default="30", width=170))
    groups = {key: name for key, name in GROUPS.items() if not (route and key == "route")}
    by = controls.current("by", groups)
    traffic = live_traffic(visit.site.store, route, days, cast(Group, by), visit.now)
    if traffic is None:
        base = f"{visit.settings.listen.url}/v1"
        show(
            headline("No chat has come through the proxy in this period."),
            quiet(
                "Give your application the proxy's base URL, which on its own machine is ",
                tag("code", base),
                ". Audits do not count as traffic.",
            ),
        )
        return
    show(headline(traffic.finding), tiles(*traffic.figures))
    _charts(visit, traffic)
    show(heading("Who and what"))
    controls.switch("Group by", "by", groups)
    _groups(traffic, groups[by])
    if route:
        _gaps(visit, route)
    else:
        _coverage(visit, routes)


def _charts(visit: Visit, traffic: Traffic) -> None:
    span = visit.now - timedelta(days=traffic.days) - traffic.step, visit.now + traffic.step
    controls.draw(counts(traffic.course, traffic.step, *span, errors=False))
    if traffic.whole.errors:
        controls.draw(counts(traffic.course, traffic.step, *span, errors=True))
    if traffic.whole.p50_ms is not None:
        controls.draw(latency(traffic.course, *span))


def _groups(traffic: Traffic, title: str) -> None:
    rows = (
        [
            name,
            f"{total.requests:,}",
            meter(total.requests, traffic.whole.requests),
            error_rate(total),
            duration(total.p50_ms),
            duration(total.p95_ms),
        ]
        for name, total in traffic.groups
    )
    show(
        grid([title, "Chats", "Share", "Failed", "Typical reply", "Slowest 1 in 20"], rows),
        quiet(f"And {traffic.more_groups} smaller ones.") if traffic.more_groups else None,
    )


def _gaps(visit: Visit, route: str) -> None:
    covered = coverage(visit.site.store, route, visit.now)
    show(
        heading("How much of it do the audits cover?"),
        tag("p", covered.summary),
        quiet("Failed chats are left out."),
    )
    if covered.gaps:
        rows = (
            [
                country_name(gap.group.country) or "Unknown",
                gap.group.persona or "–",
                policy_name(gap.group.policy).removeprefix("policy "),
                gap.group.model or "–",
                f"{gap.percent:.0f}%",
                gap.reason,
            ]
            for gap in covered.gaps
        )
        columns = ["Country", "Persona", "Policy", "Model", "Of chats", "Why not covered"]
        show(grid(columns, rows), quiet(prose(WIDEN)))


def _coverage(visit: Visit, routes: list[str]) -> None:
    found = {name: coverage(visit.site.store, name, visit.now) for name in routes}
    rows = [
        [
            link(name, address("traffic", route=name)),
            f"{int(covered.percent)}%",
            largest_gap(covered) or "–",
        ]
        for name, covered in found.items()
        if covered.percent is not None
    ]
    if rows:
        note = "This week's chats whose country, persona, policy and model a recent audit measured."
        show(
            heading("How much of it do the audits cover?", note),
            grid(["Route", "Covered", "Largest gap"], rows),
        )
