"""Runs: every audit of a route, how it went, and a way to ask for another."""

from collections.abc import Mapping, Sequence
from typing import get_args

import streamlit as st
from markupsafe import Markup

from driftmap_auditor.model.filters import ProbeFilter
from driftmap_auditor.model.money import format_cost
from driftmap_auditor.model.probes import Outcome
from driftmap_auditor.model.runs import RunKind, Trigger
from driftmap_auditor.model.verdicts import RolloutVerdict
from driftmap_auditor.model.words import counted
from driftmap_auditor.present.views import audits
from driftmap_auditor.present.views.audits import RunDetail, RunSummary
from driftmap_auditor.present.views.spending import spending_sentence
from driftmap_auditor.present.views.words import moment, policy_name, relative
from driftmap_auditor.suites import suite_title
from driftmap_auditor.worker.heartbeats import live_workers
from driftmap_auditor.worker.requests import pending_request
from driftmap_dashboard import actions, addresses, controls
from driftmap_dashboard.markup import (
    Content,
    address,
    bullets,
    dotted,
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
from driftmap_dashboard.pages.probes import OUTCOMES
from driftmap_dashboard.parts import newer_audit, outcome_badge, progress
from driftmap_dashboard.replies import finding_replies
from driftmap_dashboard.report import report_button
from driftmap_dashboard.site import PageContext
from driftmap_dashboard.suite_paths import probes_address, suite_address

PAGE_SIZE = 15
STARTED: dict[str, str] = {
    Trigger.MANUAL: "started by a command",
    Trigger.REQUEST: "started on request",
    Trigger.SCHEDULE: "started on schedule",
    Trigger.FIRST: "started as the route's first",
    Trigger.POLICY: "started by a change of policy",
    Trigger.MODEL: "started by a change of model",
    Trigger.SENTINEL: "started by the sentinel, which watches the model",
    Trigger.BASELINE: "started to fill the baseline",
}


def draw(ctx: PageContext) -> None:
    bar = controls.toolbar("Runs")
    with bar:
        route = controls.choose_route(ctx)
    every = audits.list_runs(ctx.session, route, kind=None)
    with bar:
        if every:
            report_button(ctx, route)
        _audit_now(ctx, route, every)
    actions.show_outcome()
    show(_request(ctx, route))
    if not every:
        advice = "Choose “Audit now”, or run `driftmap audit` with the route's name."
        show(headline("This route has not been audited yet."), quiet(prose(advice)))
        return
    chosen = controls.current_run(every, audits.default_run(every))
    shown = controls.page_of(len(every), PAGE_SIZE)
    _run(ctx, chosen, audits.run_detail(ctx.session, chosen.id), every)
    _list(ctx, every, chosen, shown)


def _audit_now(ctx: PageContext, route: str, every: Sequence[RunSummary]) -> None:
    if ctx.reader.may_act and route in ctx.settings.routes:
        running = any(e.kind == RunKind.AUDIT and e.outcome(ctx.now) == "running" for e in every)
        st.button(
            "Audit now",
            type="primary",
            disabled=running or bool(pending_request(ctx.session, route)),
            on_click=actions.audit_now,
            args=(ctx.site, route),
        )


def _request(ctx: PageContext, route: str) -> Markup | None:
    if not (request := pending_request(ctx.session, route)):
        return None
    when = relative(request.decided_at, ctx.now)
    asked = f"An audit was asked for {when}, by {request.decided_by}. "
    if ctx.site.simulated:
        return notice(asked, "A simulated history has no bot to audit.")
    if live_workers(ctx.session):
        return notice(asked, "A worker will begin it shortly.", tone="busy")
    return notice(
        asked, prose("It waits for a worker: start one with `driftmap worker`."), tone="warn"
    )


def _run(
    ctx: PageContext, chosen: RunSummary, found: RunDetail, every: Sequence[RunSummary]
) -> None:
    run, result = found.run, found.result
    confirming = link(
        counted(result.confirming, "probe"), address("probes", run=run.id, confirming="yes")
    )
    facts = dotted(
        f"{run.profile} profile",
        STARTED.get(run.trigger, run.trigger),
        f"{counted(run.calls, 'call')}, at {format_cost(run.cost, run.currency)}",
        f"run id {run.id}",
    )
    probes = link(
        f"Search all {counted(found.done, 'probe')}, or download them as CSV",
        address("probes", run=run.id),
    )
    findings = (
        [prose(each.summary), " ", finding_replies(ctx, run.route, each, run.id)]
        for each in result.findings
    )
    show(
        headline(audits.run_headline(chosen, found, ctx.now)),
        tag("div", _badge(chosen, ctx), quiet(facts), css="row"),
        progress(chosen, found.done, ctx.now) if found.partial else None,
        newer_audit(chosen, every, lambda run_id: address("runs", run=run_id)),
        bullets([*findings, *map(prose, result.notes)]),
        _rollout(result.rollout) if result.rollout else None,
    )
    show(
        _outcomes(found) if result.suites else None,
        quiet("Another ", confirming, " checked a suspected change.")
        if result.confirming
        else None,
        tag(
            "p",
            dotted(
                probes if found.done else None,
                link("See what tuning chose", address("tuning", run=run.id))
                if result.tuning
                else None,
            ),
        ),
    )


def _rollout(verdict: RolloutVerdict) -> Markup:
    said = f"This audit also tried the candidate policy {verdict.candidate}"
    is_harmful = verdict.verdict == "harmful"
    return notice(
        prose(f"{said}, and found it harmful. " if is_harmful else f"{said}. "),
        link("See both sides", address("rollout", run=verdict.audit)),
        tone="warn" if is_harmful else "plain",
    )


def _badge(run: RunSummary, ctx: PageContext) -> Markup:
    """Tuning looks for no finding, so having none is no good news."""
    outcome = run.outcome(ctx.now)
    return outcome_badge("finished" if (run.kind, outcome) == (RunKind.TUNE, "ok") else outcome)


def _outcomes(found: RunDetail) -> Markup:
    def row(suite: str, counts: Mapping[Outcome, int]) -> list[Content]:
        run_id = found.run.id
        return [
            link(suite_title(suite), suite_address(suite, run=run_id)),
            *(
                link(f"{counts[name]:,}", probes_address(run_id, suite, ProbeFilter(outcome=name)))
                if counts[name]
                else "–"
                for name in get_args(Outcome)
            ),
        ]

    reports = found.result.suites.items()
    return grid(["Suite", *OUTCOMES.values()], (row(s, report.outcomes) for s, report in reports))


def _list(ctx: PageContext, every: Sequence[RunSummary], chosen: RunSummary, shown: slice) -> None:
    rows = (
        [
            tag("b", moment(run.started_at))
            if run is chosen
            else link(
                moment(run.started_at), address("runs", run=run.id, page=addresses.wanted("page"))
            ),
            run.kind,
            _badge(run, ctx),
            f"{run.planned:,}",
            "unknown" if run.cost is None else format_cost(run.cost, run.currency),
            policy_name(run.policy).removeprefix("policy "),
            run.model or "–",
        ]
        for run in every[shown]
    )
    spent = spending_sentence(ctx.session, ctx.settings, chosen.route, ctx.now)
    show(
        heading(
            "All runs", spent and f"Spent on this route, with any checks between audits: {spent}"
        ),
        grid(["Started", "Kind", "Outcome", "Probes", "Cost", "Policy", "Model"], rows),
    )
    controls.pager(len(every), shown)
