"""Rollout: a candidate policy beside the current one, in the audits and in live traffic."""

from collections.abc import Iterator, Sequence
from functools import partial

from markupsafe import Markup

from driftmap_auditor.model.figures import Table
from driftmap_auditor.model.verdicts import RolloutVerdict, SideFigure
from driftmap_auditor.present.comparing import policy_difference
from driftmap_auditor.present.views import rollout as views
from driftmap_auditor.present.views.rollout_probes import figure_query, finding_queries
from driftmap_auditor.present.views.words import moment, with_versions
from driftmap_auditor.store.rollouts import RolloutStatus
from driftmap_dashboard import actions, controls, deciding
from driftmap_dashboard.markup import (
    Content,
    address,
    badge,
    bullets,
    difference,
    dotted,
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
from driftmap_dashboard.parts import how_to_audit, quoted
from driftmap_dashboard.replies import replies_link
from driftmap_dashboard.site import PageContext

HOW_TO_START = (
    "To try a policy on a share of users, add `rollout: {policy: FILE, percent: 5}` to the route. "
    "`driftmap audit` and the schedule then measure both sides, and halt a harmful candidate."
)
_VERDICTS = {
    "harmful": ("Harmful", "bad"),
    "worse": ("Worse", "warn"),
    "mixed": ("Better for some, worse for others", "warn"),
    "better": ("Better", "good"),
    "different": ("Different", "plain"),
    "same": ("No clear difference", "plain"),
    "inconclusive": ("Inconclusive", "warn"),
}


def draw(ctx: PageContext) -> None:
    with controls.toolbar("Rollout"):
        route = controls.choose_route(ctx)
    known = route in ctx.settings.routes
    if not (view := known and views.rollout_view(ctx.session, ctx.settings, route)):
        others = [name for name, each in ctx.settings.routes.items() if each.rollout]
        links = dotted(*(link(name, address("rollout", route=name)) for name in others))
        show(
            headline("This route is rolling out no policy."),
            quiet(prose(HOW_TO_START)),
            quiet("Routes with a rollout: ", links) if others else None,
        )
        return
    show(headline(view.headline), _state(view.status))
    show(heading("What the audits say"))
    if view.verdict and view.audited_at:
        show(_verdict(ctx, view.verdict, moment(view.audited_at)))
    else:
        show(tag("p", views.NOT_AUDITED), how_to_audit(route))
    _traffic(view)
    show(heading("Your decision"))
    actions.show_outcome()
    deciding.form(ctx, _choice(ctx, view.status))


def _state(status: RolloutStatus) -> Content:
    share = f"{status.percent:g}% of users"
    if halt := status.halt:
        about = dotted(prose(status.candidate), f"set for {share}")
        why = notice(
            f"Halted on {moment(halt.at)} by {halt.by}:", quoted(with_versions(halt.reason))
        )
        return [tag("div", badge("Halted", "bad"), quiet(about), css="row"), why]
    guard = "halts itself if an audit finds harm" if status.halts_itself else "only alerts on harm"
    about = dotted(prose(status.candidate), share, guard)
    return tag("div", badge("Live", "busy"), quiet(about), css="row")


def _verdict(ctx: PageContext, verdict: RolloutVerdict, when: str) -> Iterator[Content]:
    compare = address("compare", run=verdict.audit, other=verdict.run)
    about = dotted(f"Audit of {when}", link("Compare the two runs", compare))
    yield tag("div", badge(*_VERDICTS[verdict.verdict]), quiet(about), css="row")
    for finding in verdict.findings:
        links = [
            replies_link(ctx, address("probes", run=run, **query), ending)
            for run, query, ending in finding_queries(finding, verdict)
        ]
        whom, said = finding.details["whom"], views.without_state(finding).partition(". ")[2]
        yield tag(
            "article",
            tag("p", tag("b", f"It harms {whom}. ") if whom else None, prose(said)),
            quiet("Confirmed on fresh probes: ", dotted(*links)),
            css="card",
        )
    if not verdict.findings:
        yield tag("p", prose(verdict.summary))
    yield bullets(map(prose, verdict.notes))
    differing = [figure for figure in verdict.figures if figure.change != "same"]
    alike = [figure for figure in verdict.figures if figure.change == "same"]
    if differing:
        yield _figures(ctx, verdict, differing)
        yield quiet(views.FIGURES_NOTE)
    if alike:
        title = f"Figures that do not clearly differ: {len(alike)}"
        yield folded(title, _figures(ctx, verdict, alike), key="alike")
    if lines := policy_difference(ctx.session, verdict.current, verdict.candidate):
        yield folded("How the two policies differ", difference(lines))


def _figures(ctx: PageContext, verdict: RolloutVerdict, figures: Sequence[SideFigure]) -> Markup:
    def with_replies(text: str, run: str, figure: SideFigure) -> Content:
        query = figure_query(figure)
        to = address("probes", run=run, **query) if query else None
        return [tag("span", text, css="value"), " ", replies_link(ctx, to)]

    table = views.verdict_table(figures, "")
    rows = (
        [
            prose(label),
            with_replies(current, verdict.audit, figure),
            with_replies(candidate, verdict.run, figure),
            *rest,
        ]
        for figure, (label, current, candidate, *rest) in zip(figures, table.rows, strict=True)
    )
    return grid(table.columns, rows)


def _traffic(view: views.RolloutView) -> None:
    show(heading("Live traffic", views.traffic_summary(view.traffic)))
    if not view.traffic:
        return
    places = {"all" if t.country is None else t.country or "unknown": t for t in view.traffic}
    names = {key: views.place_name(each.country) for key, each in places.items()}
    chosen = places[controls.choose("Country", "country", names)]
    show(
        _grid(views.traffic_table(chosen)),
        quiet(views.TRAFFIC_NOTE),
        _grid(views.countries_table(view.traffic)),
    )


def _grid(table: Table) -> Markup:
    return grid(table.columns, table.rows)


def _choice(ctx: PageContext, status: RolloutStatus) -> dict[str, deciding.Choice]:
    act = partial(actions.switch_rollout, ctx.site, status)
    if status.halt:
        meaning = (
            f"The same {status.percent:g}% of users get the candidate again, within seconds. An "
            "audit that finds harm halts it again, unless that breach has been accepted."
        )
        return {"Resume the rollout": deciding.Choice(meaning, act)}
    meaning = "Every user gets the current policy, within seconds, until someone resumes it."
    return {"Halt the rollout": deciding.Choice(meaning, act)}
