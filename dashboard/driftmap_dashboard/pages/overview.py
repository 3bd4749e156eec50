"""Overview: which routes need attention."""

from datetime import datetime

from markupsafe import Markup

from driftmap_auditor.model.runs import RunState
from driftmap_auditor.model.words import counted, day
from driftmap_auditor.present.views import overview
from driftmap_auditor.present.views.overview import RouteView
from driftmap_auditor.present.views.traffic import largest_gap
from driftmap_auditor.present.views.words import relative
from driftmap_auditor.suites import suite_title
from driftmap_core.store.tables.alerts import Alert
from driftmap_dashboard import sentinel
from driftmap_dashboard.markup import (
    Content,
    address,
    badge,
    dotted,
    headline,
    link,
    notice,
    prose,
    quiet,
    show,
    tag,
)
from driftmap_dashboard.parts import (
    OUTCOMES,
    alert_link,
    definition_list,
    how_to_audit,
    progress,
)
from driftmap_dashboard.site import PageContext
from driftmap_dashboard.suite_paths import suite_address

NO_WORKER = (
    "No worker is running, so scheduled audits will not happen and alerts will not be sent. "
    "Start one with `driftmap worker`, or run `driftmap up`."
)


def draw(ctx: PageContext) -> None:
    site, session, settings = ctx.site, ctx.session, ctx.settings
    views = overview.route_views(site.store, session, settings, ctx.now, simulated=site.simulated)
    idle = not site.simulated and overview.lacks_worker(session, settings)
    show(
        tag("p", "Overview", css="page"),
        headline(overview.headline(views, settings)),
        notice(prose(NO_WORKER), tone="warn") if idle else None,
    )
    show(_card(view, ctx.now, view.name in settings.routes) for view in views)


def _card(view: RouteView, now: datetime, current: bool) -> Markup:
    state, recent = view.state, view.recent
    head = [
        tag("h2", view.name, css="name"),
        badge(state.name, state.tone),
        tag("span", _times(view, now, current), css="end quiet"),
    ]
    running = recent and recent[0].state == RunState.RUNNING
    watch = (
        link("Watch the results arrive", suite_address(recent[0].suites[0], run=recent[0].id))
        if running
        else None
    )
    found = [
        (link(suite_title(suite), suite_address(suite, route=view.name)), prose(sentence))
        for suite, sentence in view.headlines.items()
    ]
    return tag(
        "section",
        tag("div", head, css="row"),
        quiet(prose(state.why)) if state.why else None,
        None if recent else how_to_audit(view.name),
        progress(recent[0], view.done, now, watch) if running else None,
        map(_alert, view.alerts),
        definition_list(
            [
                *found,
                _coverage(view),
                ("Audits", _strip(view, now)),
                (
                    link("Sentinel", address("drift", route=view.name)),
                    sentinel.status(view.sentinel, now) if view.sentinel else None,
                ),
                ("Spent", view.spending),
            ]
        ),
        css="card",
    )


def _alert(alert: Alert) -> Markup:
    state = overview.alert_state(alert)
    head = [
        tag("b", suite_title(alert.suite)),
        tag("span", f"{state.name.lower()} · since {day(alert.opened_at)}", css="quiet"),
        tag("span", alert_link("Review this alert →", alert), css="end"),
    ]
    return notice(tag("div", head, css="row"), prose(alert.summary), tone=state.tone)


def _times(view: RouteView, now: datetime, current: bool) -> Markup:
    last = next((each for each in view.recent if each.state != RunState.RUNNING), None)
    coming = "No schedule" if current else None
    if view.next:
        when = relative(view.next.due, now)
        coming = f"Next {when}" if view.next.due > now else f"Next was due {when}"
    return dotted(f"Last audit {relative(last.started_at, now)}" if last else None, coming)


def _coverage(view: RouteView) -> tuple[Content, Content]:
    covered = view.coverage
    name = link("Coverage", address("traffic", route=view.name))
    if covered.percent is None:
        return name, None
    gap = f" The largest gap: {largest_gap(covered)}." if covered.gaps else ""
    return name, f"Recent audits cover {int(covered.percent)}% of this week's chats.{gap}"


def _strip(view: RouteView, now: datetime) -> Markup | None:
    """A mark for each audit, the oldest first; one with a finding stands taller."""
    if len(view.recent) < 2:
        return None
    marks = []
    for audit in reversed(view.recent):
        name, tone = OUTCOMES.get(audit.outcome(now), (audit.state, "plain"))
        about = {"title": f"{day(audit.started_at)}: {name}", "href": address("runs", run=audit.id)}
        marks.append(tag("a", css=f"link mark {tone}", **about, **{"aria-label": about["title"]}))
    flagged = sum(audit.status not in ("ok", None) for audit in view.recent)
    words = f"{flagged or 'none'} of the last {counted(len(marks), 'audit')} had a finding"
    return tag("div", tag("span", marks, css="strip"), tag("span", words, css="quiet"), css="row")
