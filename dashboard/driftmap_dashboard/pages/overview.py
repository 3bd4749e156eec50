"""Overview: what needs a person on any route, what could not be measured, and each route."""

from collections.abc import Sequence

from markupsafe import Markup

from driftmap_auditor.model.words import counted, day
from driftmap_auditor.present.views import overview, worklist
from driftmap_auditor.present.views.overview import RouteView
from driftmap_auditor.present.views.worklist import Task
from driftmap_auditor.suites import suite_title
from driftmap_dashboard import controls
from driftmap_dashboard.markup import (
    Content,
    address,
    badge,
    folded,
    grid,
    heading,
    headline,
    link,
    notice,
    prose,
    quiet,
    show,
    tag,
)
from driftmap_dashboard.parts import alert_link
from driftmap_dashboard.replies import finding_links
from driftmap_dashboard.route_card import route_card, times
from driftmap_dashboard.site import PageContext

NO_WORKER = (
    "No worker is running, so scheduled audits will not happen and alerts will not be sent. "
    "Start one with `driftmap worker`, or run `driftmap up`."
)
TERMS = (
    "A route is one chatbot. Its policy is the instruction that driftmap adds to each "
    "conversation. Drift is a confirmed change from its earlier audits."
)
MOST_CARDS = 3  # with more routes, each is a row of a table
FIRST_UNMEASURED = 10


def draw(ctx: PageContext) -> None:
    site, session, settings = ctx.site, ctx.session, ctx.settings
    views = overview.route_views(session, settings, ctx.now, simulated=site.simulated)
    named = controls.named_route([view.name for view in views])
    others = len(views) - 1
    views = [view for view in views if named in (None, view.name)]
    tasks = worklist.tasks(session, views)
    idle = not site.simulated and overview.lacks_worker(session, settings)
    retired = named and named not in settings.routes
    show(
        tag("p", "Overview", css="page"),
        headline(f"The route {named} is retired." if retired else worklist.headline(views, tasks)),
        quiet(TERMS),
        quiet("This is one route. ", link("See all routes", address("")))
        if named and others
        else None,
        notice(prose(NO_WORKER), tone="warn") if idle else None,
        heading("Needs a person, worst first") if tasks else None,
        tag("ol", (_task(ctx, task) for task in tasks), css="tasks") if tasks else None,
    )
    show(_unmeasured(views))
    cards = len(views) <= MOST_CARDS
    show(
        heading("The route" if len(views) == 1 else "All routes"),
        (route_card(ctx, view) for view in views) if cards else _routes(ctx, views),
    )


def _task(ctx: PageContext, task: Task) -> Markup:
    alert = task.alert
    about = alert and f"{suite_title(alert.suite)} · {counted(len(alert.findings), 'finding')}"
    action = alert and alert_link("Review this alert →", alert)
    if task.state == overview.HALTED:
        action = link("Review this rollout →", address("rollout", route=task.route))
    head = [
        tag("h3", task.route, css="name"),
        badge(task.state.name, task.state.tone),
        tag("span", about, css="quiet"),
        tag("span", action, css="end"),
    ]
    sentence = [
        f"Since {day(task.since)}, ",
        tag("b", prose(task.happened)),
        prose(f"; {task.cause}, so {task.step}."),
    ]
    replies = task.finding and finding_links(ctx, task.finding, task.finding.run)
    return tag(
        "li",
        tag("div", head, css="row"),
        tag("p", sentence),
        quiet("Rests on ", replies) if replies else None,
        css=f"task {task.state.tone}",
    )


def _unmeasured(views: Sequence[RouteView]) -> Content:
    items = []
    for route, state, alert in worklist.unmeasured(views):
        run = link("See the run", address("runs", route=route, run=state.run_id))
        action = alert_link("Review this alert", alert) if alert else run if state.run_id else None
        said = [tag("b", route), " ", badge(state.name, state.tone), " ", prose(state.why)]
        items.append(tag("li", said, " ", action))
    first, rest = (
        tag("ul", part, css="gaps") for part in (items[:FIRST_UNMEASURED], items[FIRST_UNMEASURED:])
    )
    more = len(items) - FIRST_UNMEASURED
    return [
        [heading("What could not be measured"), first] if items else None,
        folded(f"{more} more", rest, key="unmeasured") if more > 0 else None,
    ]


def _routes(ctx: PageContext, views: Sequence[RouteView]) -> Markup:
    rows = (
        [
            link(view.name, address("", route=view.name)),
            badge(view.state.name, view.state.tone),
            times(ctx, view),
        ]
        for view in views
    )
    return grid(["Route", "State", "Audits"], rows)
