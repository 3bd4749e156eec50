"""Rollout: a candidate policy beside the current one, in the audits and in live traffic."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

from markupsafe import Markup

from driftmap_auditor.model.figures import Table
from driftmap_auditor.model.verdicts import RolloutVerdict, SideFigure
from driftmap_auditor.present.comparing import policy_difference
from driftmap_auditor.present.views import audits
from driftmap_auditor.present.views import rollout as views
from driftmap_auditor.present.views.rollout_probes import figure_queries
from driftmap_auditor.present.views.words import moment, with_versions
from driftmap_auditor.store.rollouts import RolloutStatus, version_of
from driftmap_core.store.tables.runs import Run
from driftmap_dashboard import actions, addresses, controls, deciding
from driftmap_dashboard.addresses import UnknownAddressError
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
from driftmap_dashboard.replies import finding_links, replies_link
from driftmap_dashboard.site import PageContext
from driftmap_dashboard.suite_paths import page_of

TERMS = (
    "A rollout gives a new policy, the candidate, to a share of users, while the rest keep the "
    "current one. Each audit asks both the same questions."
)
FIGURES_NOTE = "In brackets is the likely range of each difference."
FRESH_NOTE = " The table leaves out the replies that confirmed the harm, so its figures differ."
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
    session = ctx.session
    with controls.toolbar("Rollout"):
        route = controls.choose_route(ctx)
        view = route in ctx.settings.routes and views.rollout_view(session, ctx.settings, route)
        latest = view.verdict if view else None
        audit = _choose_audit(ctx, route, latest)
    is_latest = audit is None or audit.verdict == latest
    if view:
        show(
            headline(view.headline if is_latest else view.who_gets_it),
            quiet(TERMS),
            _state(view.status, audit.verdict if audit else None),
        )
    else:
        show(_no_rollout(ctx))
    if audit:
        show(
            heading("What the audit says"),
            None if is_latest else _outdated(audit.verdict, latest),
            _verdict(ctx, audit.verdict, moment(audit.began)),
        )
    elif view:
        show(heading("What the audit says"), tag("p", views.NOT_AUDITED), how_to_audit(route))
    if view:
        _traffic(view)
        show(heading("Your decision"))
        actions.show_outcome()
        deciding.form(ctx, _choice(ctx, view.status))


class _Audit(NamedTuple):
    verdict: RolloutVerdict
    began: datetime


def _choose_audit(ctx: PageContext, route: str, latest: RolloutVerdict | None) -> _Audit | None:
    """The one that the address names, by either side's run; else the present candidate's latest."""
    candidates = views.candidate_runs_by_audit(ctx.session, route)
    if named := controls.named_run(ctx):
        default = ctx.session.get_one(Run, named.id).audit_id or named.id
        if default not in candidates:
            what, runs = "a run that measured no candidate", address("runs", run=named.id)
            raise UnknownAddressError(what, named.id, "Open that run", runs)
        addresses.pin("run", default)
    elif latest:
        default = latest.audit
    else:
        return None
    offered = {
        each.id: each for each in audits.list_runs(ctx.session, route) if each.id in candidates
    }
    chosen = controls.choose_run("Audit", list(offered.values()), offered[default])
    verdict = views.stored_verdict(ctx.session, candidates[chosen.id])
    return _Audit(verdict, chosen.started_at) if verdict else None


def _no_rollout(ctx: PageContext) -> Content:
    others = [name for name, each in ctx.settings.routes.items() if each.rollout]
    links = dotted(*(link(name, address("rollout", route=name)) for name in others))
    return [
        headline("This route is rolling out no policy."),
        tag("p", "Routes with a rollout: ", links) if others else None,
        quiet(prose(HOW_TO_START)),
    ]


def _state(status: RolloutStatus, shown: RolloutVerdict | None) -> Content:
    """A halt's reason is left out where it is a finding that the page shows below."""
    candidate, share = prose(f"Candidate: {status.candidate}"), f"{status.percent:g}% of users"
    if halt := status.halt:
        about = dotted(candidate, f"set for {share}", f"halted on {moment(halt.at)} by {halt.by}")
        findings = map(views.without_state, shown.findings if shown else ())
        why = None if halt.reason in findings else notice(quoted(with_versions(halt.reason)))
        return [tag("div", badge("Halted", "bad"), quiet(about), css="row"), why]
    guard = "halts itself if an audit finds harm" if status.halts_itself else "only alerts on harm"
    return tag("div", badge("Live", "busy"), quiet(dotted(candidate, share, guard)), css="row")


def _outdated(shown: RolloutVerdict, latest: RolloutVerdict | None) -> Markup:
    said = f"This audit measured {shown.candidate}, which is no longer the candidate. "
    if latest and version_of(latest.candidate) == version_of(shown.candidate):
        said = "A newer audit exists. "
    newer = link("See the latest", address("rollout", run=latest.audit)) if latest else None
    return notice(prose(said), newer, tone="warn")


def _verdict(ctx: PageContext, verdict: RolloutVerdict, when: str) -> Iterator[Content]:
    compare = address("compare", run=verdict.audit, other=verdict.run)
    about = dotted(f"Audit of {when}", link("Compare the two sides in full", compare))
    yield tag("div", badge(*_VERDICTS[verdict.verdict]), quiet(about), css="row")
    for finding in verdict.findings:
        whom, said = finding.details["whom"], views.without_state(finding).partition(". ")[2]
        yield tag(
            "article",
            tag("p", tag("b", f"It harms {whom}. ") if whom else None, prose(said)),
            quiet("Confirmed by asking afresh: ", finding_links(ctx, finding, verdict.run)),
            css="card",
        )
    if not verdict.findings:
        yield tag("p", prose(verdict.summary))
    yield bullets(map(prose, verdict.notes))
    differing = [figure for figure in verdict.figures if figure.change != "same"]
    alike = [figure for figure in verdict.figures if figure.change == "same"]
    if differing:
        yield _figures(ctx, verdict, differing)
        yield quiet(FIGURES_NOTE, FRESH_NOTE if verdict.findings else None)
        yield (quiet(page_of(suite).about) for suite in dict.fromkeys(f.suite for f in differing))
    if alike:
        title = f"Figures that do not clearly differ: {len(alike)}"
        yield folded(title, _figures(ctx, verdict, alike), key="alike")
    if lines := policy_difference(ctx.session, verdict.current, verdict.candidate):
        signs = quiet("Lines with − are only in the current policy, and with + in the candidate.")
        yield folded("How the two policies differ", signs, difference(lines))


def _figures(ctx: PageContext, verdict: RolloutVerdict, figures: Sequence[SideFigure]) -> Markup:
    def row(figure: SideFigure, cells: Sequence[str]) -> list[Content]:
        label, current, candidate, *rest = cells
        links = [
            replies_link(ctx, address("probes", run=run, **query))
            for run, query in figure_queries(figure, verdict)
        ]
        sides = zip_longest((current, candidate), links)
        return [
            prose(label),
            *([tag("span", text, css="value"), " ", to] for text, to in sides),
            *rest,
        ]

    table = views.verdict_table(figures, "")
    return grid(table.columns, map(row, figures, table.rows))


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
