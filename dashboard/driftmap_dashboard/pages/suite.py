"""A suite's page: the choice of run and the headline, and then what the suite draws."""

from collections.abc import Sequence

from markupsafe import Markup

from driftmap_auditor.model.pages import Page
from driftmap_auditor.model.runs import RunKind
from driftmap_auditor.model.words import counted
from driftmap_auditor.present.figures import NOT_INSTALLED
from driftmap_auditor.present.views import audits
from driftmap_auditor.present.views.audits import STALE_AFTER, RunDetail, RunSummary
from driftmap_auditor.present.views.words import moment, policy_name, relative
from driftmap_auditor.suites import find_suite
from driftmap_core.settings.audit import LANGUAGE_EFFECT
from driftmap_dashboard import controls
from driftmap_dashboard.addresses import UnknownAddressError
from driftmap_dashboard.markup import (
    address,
    bullets,
    dotted,
    folded,
    headline,
    link,
    notice,
    prose,
    quiet,
    show,
    tag,
)
from driftmap_dashboard.parts import newer_audit, no_audit_yet, progress
from driftmap_dashboard.replies import finding_replies
from driftmap_dashboard.site import PageContext
from driftmap_dashboard.suite_paths import page_of, suite_address
from driftmap_dashboard.suite_writer import SuiteWriter


def draw(suite: str, ctx: PageContext) -> None:
    page = page_of(suite)
    if writer := _draw_top(ctx, page, suite):
        try:
            page.draw(writer)
        except UnknownAddressError as error:
            show(notice(f"{error} ", error.offer, tone="warn"))


def _draw_top(ctx: PageContext, page: Page, suite: str) -> SuiteWriter | None:
    """Draws the top of the page. None where there are no figures to go below it."""
    bar = controls.toolbar(page.title)
    with bar:
        route = controls.choose_route(ctx)
    every = audits.list_runs(ctx.session, route)
    offered = audits.with_suite(every, suite)
    asked = controls.named_run(ctx)
    if asked and asked not in offered:
        offered.append(asked)
    if not offered:
        _no_runs(ctx, route, suite, every)
        return None
    with bar:
        chosen = controls.choose_run("Audit", offered, offered[0])
    found = audits.run_detail(ctx.session, chosen.id, suite)
    if suite not in found.result.suites:
        _no_scores(ctx, chosen, found, suite)
        return None
    (finding, follows, _), run = found.summary(suite), found.run
    problem = found.result.suites[suite].problem and not found.partial
    writer = SuiteWriter(ctx, suite, found, offered, bar)
    rests_on = writer.sentence_links(finding)
    show(
        headline(f"So far: {finding}" if found.partial else finding),
        (tag("p", prose(each), " ", writer.sentence_links(each), css="lead") for each in follows),
        quiet("Rests on ", rests_on) if rests_on else None,
        quiet(page.about) if page.about else None,
        quiet(
            dotted(
                link(
                    f"{run.kind.capitalize()} of {moment(run.started_at)}",
                    address("runs", run=run.id),
                ),
                f"{run.profile} profile",
                policy_name(run.policy),
                found.result.model and f"model {found.result.model}",
            )
        ),
        progress(chosen, found.done, ctx.now, "These results are partial.")
        if found.partial
        else None,
        notice("This is inconclusive: the figures below are no measurement.", tone="warn")
        if problem
        else None,
        None if find_suite(suite) else notice(NOT_INSTALLED),
        _staleness_notice(ctx, chosen, every, suite),
        _findings(ctx, found, suite),
    )
    return writer


def _findings(ctx: PageContext, found: RunDetail, suite: str) -> Markup | None:
    run = found.run
    own = [each for each in found.result.findings if each.suite == suite and each.measure]
    listed = bullets(
        [prose(each.summary), " ", finding_replies(ctx, run.route, each, run.id)] for each in own
    )
    title = f"This audit has {counted(len(own), 'finding')} of drift or a broken limit"
    review = link("Review them", address("drift", route=run.route, suite=suite))
    return folded(title, listed, quiet(review), key="findings") if own else None


def _no_runs(ctx: PageContext, route: str, suite: str, every: Sequence[RunSummary]) -> None:
    stopped = next((each for each in every if suite in each.suites), None)
    options = ctx.settings.routes.get(route)
    if stopped:
        _no_scores(ctx, stopped, audits.run_detail(ctx.session, stopped.id, suite), suite)
    elif find_suite(suite) is None:
        show(headline("This route has no run of this suite, which is not installed."))
    elif options and suite not in options.audit.suite_names:
        what = f"`{suite}` to the route's `audit.suites`"
        if suite == LANGUAGE_EFFECT:
            what = "an `audit.language` besides English, with `audit.beside_english` on,"
        show(
            headline("This route's audits leave this suite out."),
            quiet(page_of(suite).about),
            quiet(prose(f"Add {what} to measure it.")),
        )
    else:
        show(no_audit_yet(route))


def _no_scores(ctx: PageContext, run: RunSummary, found: RunDetail, suite: str) -> None:
    details = link("See the run", address("runs", run=run.id))
    if suite not in run.suites:
        show(headline("This run left this suite out."), quiet(details))
    elif found.partial:
        wait = "This page fills by itself as the answers arrive."
        show(
            headline("The audit has yet to reach these questions."),
            progress(run, found.done, ctx.now, wait),
        )
    else:
        text = [finding.summary for finding in found.result.findings] or ["It has no scores."]
        show(headline(text[0]), quiet("Part of a run is never scored. ", details))


def _staleness_notice(
    ctx: PageContext, chosen: RunSummary, every: Sequence[RunSummary], suite: str
) -> Markup | None:
    """Why the run on show may not be the state of things now."""
    if chosen.kind != RunKind.AUDIT:
        return notice(f"This is a {chosen.kind} run, which is no part of the route's record.")
    if newer := newer_audit(
        chosen,
        [each for each in every if suite in each.suites],
        lambda run_id: suite_address(suite, run=run_id),
    ):
        return newer
    if ctx.now - chosen.started_at <= STALE_AFTER:
        return None
    return notice(f"The last audit was {relative(chosen.started_at, ctx.now)}.", tone="warn")
