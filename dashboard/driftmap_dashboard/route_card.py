"""One route on the Overview: its latest results, coverage, audits and spending."""

from datetime import datetime

from markupsafe import Markup

from driftmap_auditor.model.runs import RunState
from driftmap_auditor.model.words import counted, day
from driftmap_auditor.present.views import overview
from driftmap_auditor.present.views.overview import RouteDetail, RouteView
from driftmap_auditor.present.views.traffic import largest_gap
from driftmap_auditor.present.views.words import relative
from driftmap_auditor.store.coverage import Coverage
from driftmap_auditor.suites import suite_title
from driftmap_dashboard import sentinel
from driftmap_dashboard.markup import address, badge, dotted, folded, link, prose, quiet, tag
from driftmap_dashboard.parts import OUTCOMES, definition_list, how_to_audit, progress
from driftmap_dashboard.site import PageContext
from driftmap_dashboard.suite_paths import page_of, suite_address


def route_card(ctx: PageContext, view: RouteView) -> Markup:
    now, state = ctx.now, view.state
    detail = overview.route_detail(ctx.site.store, ctx.session, ctx.settings, view.name, now)
    head = [
        tag("h3", view.name, css="name"),
        badge(state.name, state.tone),
        tag("span", times(ctx, view), css="end quiet"),
    ]
    found = [
        (
            link(suite_title(suite), suite_address(suite, run=run.id)),
            prose(verdict.headlines[suite]),
        )
        for suite, (run, verdict) in view.latest.suites.items()
    ]
    terms = definition_list((suite_title(s), page_of(s).about) for s in view.latest.suites)
    rows = [
        *found,
        (link("Coverage", address("traffic", route=view.name)), _coverage(detail.coverage)),
        (link("Audits", address("runs", route=view.name)), _strip(detail, now)),
        (
            link("Sentinel", address("drift", route=view.name)),
            sentinel.status(detail.sentinel, now) if detail.sentinel else None,
        ),
        ("Spent", detail.spending),
    ]
    return tag(
        "section",
        tag("div", head, css="row"),
        quiet(prose(state.why)) if state.why and state not in view.unmeasured else None,
        _progress(detail, now) if detail.recent else how_to_audit(view.name),
        definition_list(rows),
        folded("What these figures mean", terms, key=view.name) if terms else None,
        css="card",
    )


def times(ctx: PageContext, view: RouteView) -> Markup:
    last, now = view.latest.ended, ctx.now
    coming = "No schedule" if view.name in ctx.settings.routes else None
    if view.due:
        when = relative(view.due, now)
        coming = f"Next {when}" if view.due > now else f"Next was due {when}"
    return dotted(f"Last audit {relative(last.started_at, now)}" if last else None, coming)


def _progress(detail: RouteDetail, now: datetime) -> Markup | None:
    if (run := detail.recent[0]).state != RunState.RUNNING:
        return None
    watch = link("Watch the results arrive", suite_address(run.suites[0], run=run.id))
    return progress(run, detail.done, now, watch)


def _coverage(covered: Coverage) -> str | None:
    if covered.percent is None:
        return None
    gap = f" The largest gap: {largest_gap(covered)}." if covered.gaps else ""
    return f"Recent audits cover {int(covered.percent)}% of this week's chats.{gap}"


def _strip(detail: RouteDetail, now: datetime) -> Markup | None:
    """A mark for each audit, the oldest first; one with a finding stands taller."""
    if len(detail.recent) < 2:
        return None
    marks = []
    for audit in reversed(detail.recent):
        name, tone = OUTCOMES.get(audit.outcome(now), (audit.state, "plain"))
        marks.append(tag("span", css=f"mark {tone}", title=f"{day(audit.started_at)}: {name}"))
    flagged = sum(audit.status not in ("ok", None) for audit in detail.recent)
    words = f"{flagged or 'none'} of the last {counted(len(marks), 'audit')} had a finding"
    strip = tag("span", marks, css="strip", **{"aria-hidden": "true"})
    return tag("div", strip, tag("span", words, css="quiet"), css="row")
