"""A suite's page: the choice of run and the headline, and then what the suite draws."""

from collections.abc import Sequence

from markupsafe import Markup

from driftmap_auditor.model.runs import RunKind, RunState
from driftmap_auditor.present.figures import NOT_INSTALLED
from driftmap_auditor.present.views import audits
from driftmap_auditor.present.views.audits import STALE_AFTER, RunDetail, RunSummary
from driftmap_auditor.present.views.words import moment, policy_name, relative
from driftmap_auditor.suites import find_suite
from driftmap_dashboard import controls
from driftmap_dashboard.markup import (
    address,
    dotted,
    headline,
    link,
    notice,
    prose,
    quiet,
    show,
    tag,
)
from driftmap_dashboard.parts import no_audit_yet, progress
from driftmap_dashboard.site import PageContext
from driftmap_dashboard.suite_paths import page_of, suite_address
from driftmap_dashboard.suite_writer import SuiteWriter


def draw(suite: str, ctx: PageContext) -> None:
    page = page_of(suite)
    if writer := _draw_top(ctx, page.title, suite):
        page.draw(writer)


def _draw_top(ctx: PageContext, title: str, suite: str) -> SuiteWriter | None:
    """Draws the top of the page. None where there are no figures to go below it."""
    bar = controls.toolbar(title)
    with bar:
        route = controls.choose_route(ctx)
    every = audits.list_runs(ctx.session, route)
    offered = audits.with_suite(every, suite)
    asked = audits.find_run(ctx.session, controls.wanted("run") or "")
    if asked and asked not in offered:
        offered.append(asked)
    if not offered:
        _no_runs(ctx, route, suite, every)
        return None
    with bar:
        run_id = controls.choose("Audit", "run", {each.id: each.name for each in offered})
    found = audits.run_detail(ctx.session, run_id, suite)
    chosen = next(each for each in offered if each.id == run_id)
    if suite not in found.result.suites:
        _no_scores(ctx, chosen, found, suite)
        return None
    (finding, follows, _), run = found.summary(suite), found.run
    problem = found.result.suites[suite].problem and not found.partial
    show(
        headline(f"So far: {finding}" if found.partial else finding),
        (tag("p", prose(sentence), css="lead") for sentence in follows),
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
    )
    return SuiteWriter(ctx, suite, found, offered, bar)


def _no_runs(ctx: PageContext, route: str, suite: str, every: Sequence[RunSummary]) -> None:
    stopped = next((each for each in every if suite in each.suites), None)
    options = ctx.settings.routes.get(route)
    if stopped:
        _no_scores(ctx, stopped, audits.run_detail(ctx.session, stopped.id, suite), suite)
    elif find_suite(suite) is None:
        show(headline("This route has no run of this suite, which is not installed."))
    elif options and suite not in options.audit.suite_names:
        show(
            headline("This route's audits leave this suite out."),
            quiet(prose(f"Add `{suite}` to the route's `audit.suites` to measure it.")),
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
    newest = next(each for each in every if suite in each.suites)
    if newest.id == chosen.id:
        if ctx.now - chosen.started_at <= STALE_AFTER:
            return None
        return notice(f"The last audit was {relative(chosen.started_at, ctx.now)}.", tone="warn")
    text, tone = {
        RunState.RUNNING: ("A newer audit has begun. ", "busy"),
        RunState.FINISHED: ("This is an earlier audit. ", "plain"),
    }.get(
        RunState(newest.state),
        ("The latest audit could not measure, so this is an earlier one. ", "warn"),
    )
    return notice(text, link("See the latest", suite_address(suite, run=newest.id)), tone=tone)
