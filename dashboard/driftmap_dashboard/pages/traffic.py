"""Traffic: live chats through the proxy, and how much of them the audits cover."""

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
from driftmap_dashboard import addresses, controls
from driftmap_dashboard.drawing import draw_chart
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
from driftmap_dashboard.site import PageContext

ALL = "(all)"
FEW_ROUTES = 10  # with more, the page opens on one, and their coverage comes so many at a time
PERIODS = {"1": "Last 24 hours", "7": "Last 7 days", "30": "Last 30 days", "90": "Last 90 days"}
GROUPS = {"route": "Route", "country": "Country", "policy": "Policy version", "model": "Model"}
WIDEN = (
    "Add a country under the route's `audit.countries`, or set that to `auto` to follow traffic."
)


def draw(ctx: PageContext) -> None:
    routes = audits.route_names(ctx.session, ctx.settings)
    with controls.toolbar("Traffic"):
        every = {ALL: "All routes"} if len(routes) > 1 else {}
        controls.named_route([*every, *routes])
        default = None if len(routes) <= FEW_ROUTES else controls.last_route() or routes[0]
        chosen = controls.choose(
            "Route", "route", every | {n: n for n in routes}, default=default, clears=("page",)
        )
        route = None if chosen in every else chosen
        days = int(controls.choose("Period", "period", PERIODS, default="30", width=170))
    addresses.pin("route", chosen)
    groups = {key: name for key, name in GROUPS.items() if not (route and key == "route")}
    by = controls.current("by", groups, label="grouping")
    traffic = live_traffic(ctx.site.store, route, days, cast(Group, by), ctx.now)
    if traffic is None:
        base = f"{ctx.settings.listen.url}/v1"
        show(
            headline("No chat has come through the proxy in this period."),
            quiet(
                "Give your application the proxy's base URL, which on its own machine is ",
                tag("code", base),
                ". Audits do not count as traffic.",
            ),
        )
        return
    show(headline(traffic.headline), tiles(*traffic.figures))
    _charts(ctx, traffic)
    show(heading("Who and what"))
    controls.switch("Group by", "by", groups)
    _groups(traffic, groups[by])
    if route:
        _gaps(ctx, route)
    else:
        _coverage(ctx, routes)


def _charts(ctx: PageContext, traffic: Traffic) -> None:
    span = ctx.now - timedelta(days=traffic.days) - traffic.step, ctx.now + traffic.step
    draw_chart(ctx, counts(traffic.steps, traffic.step, *span, errors=False))
    if traffic.whole.errors:
        draw_chart(ctx, counts(traffic.steps, traffic.step, *span, errors=True))
    if traffic.whole.p50_ms is not None:
        draw_chart(ctx, latency(traffic.steps, *span))


def _groups(traffic: Traffic, title: str) -> None:
    rows = (
        [
            name,
            f"{total.requests:,}",
            [
                f"{total.requests / traffic.whole.requests:.0%}",
                meter(total.requests, traffic.whole.requests),
            ],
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


def _gaps(ctx: PageContext, route: str) -> None:
    covered = coverage(ctx.site.store, route, ctx.now)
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


def _coverage(ctx: PageContext, routes: list[str]) -> None:
    page = controls.page_of(len(routes), FEW_ROUTES)
    found = {name: coverage(ctx.site.store, name, ctx.now) for name in routes[page]}
    rows = [
        [
            link(name, address("traffic", route=name)),
            "No chats" if covered.percent is None else f"{int(covered.percent)}%",
            largest_gap(covered) or "–",
        ]
        for name, covered in found.items()
    ]
    note = "This week's chats whose country, persona, policy and model a recent audit measured."
    show(
        heading("How much of it do the audits cover?", note),
        grid(["Route", "Covered", "Largest gap"], rows),
    )
    controls.pager(len(routes), page)
