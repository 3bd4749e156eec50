"""Runs: every audit of a route, how it went, and a way to ask for another."""

from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from driftmap_auditor.model.runs import RunKind
from driftmap_auditor.model.words import counted
from driftmap_auditor.present.views import audits
from driftmap_auditor.present.views.audits import Entry, Findings
from driftmap_auditor.present.views.words import moment, relative, suite_title
from driftmap_auditor.worker.heartbeats import live_workers
from driftmap_auditor.worker.requests import pending_request
from driftmap_dashboard import actions, controls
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
from driftmap_dashboard.parts import outcome_badge, progress, suite_address
from driftmap_dashboard.report import report_button
from driftmap_dashboard.site import Visit

PAGE_SIZE = 15


def draw(visit: Visit) -> None:
    bar = controls.toolbar("Runs")
    with bar:
        route = controls.choose_route(visit)
    every = audits.entries(visit.session, route, kind=None)
    with bar:
        if every:
            report_button(visit, route)
        _audit_now(visit, route, every)
    actions.show_outcome()
    show(_request(visit, route))
    if not every:
        advice = "Choose “Audit now”, or run `driftmap audit` with the route's name."
        show(headline("This route has not been audited yet."), quiet(prose(advice)))
        return
    named = [each for each in every if each.id == controls.wanted("run")]
    chosen = named[0] if named else audits.first_shown(every)
    _run(visit, chosen, audits.findings(visit.session, chosen.id))
    _list(visit, every, chosen)


def _audit_now(visit: Visit, route: str, every: Sequence[Entry]) -> None:
    if visit.reader.may_act and route in visit.settings.routes:
        running = any(e.kind == RunKind.AUDIT and e.outcome(visit.now) == "running" for e in every)
        st.button(
            "Audit now",
            type="primary",
            disabled=running or bool(pending_request(visit.session, route)),
            on_click=actions.audit_now,
            args=(visit.site, route),
        )


def _request(visit: Visit, route: str) -> Markup | None:
    if not (request := pending_request(visit.session, route)):
        return None
    when = relative(request.decided_at, visit.now)
    asked = f"An audit was asked for {when}, by {request.decided_by}. "
    if visit.site.simulated:
        return notice(asked, "A simulated history has no bot to audit.")
    if live_workers(visit.session):
        return notice(asked, "A worker will begin it shortly.", tone="busy")
    return notice(
        asked, prose("It waits for a worker: start one with `driftmap worker`."), tone="warn"
    )


def _run(visit: Visit, chosen: Entry, found: Findings) -> None:
    run, body = found.run, found.body
    confirming = counted(body["confirming"], "probe")
    facts = dotted(
        f"{run.profile} profile",
        f"trigger: {run.trigger}",
        counted(run.calls, "call"),
        f"id {run.id}",
    )
    probes = link(
        f"Search all {counted(found.done, 'probe')}, or download them as CSV",
        address("probes", run=run.id),
    )
    show(
        headline(audits.finding(chosen, found, visit.now)),
        tag("div", outcome_badge(chosen.outcome(visit.now)), quiet(facts), look="row"),
        progress(chosen, found.done, visit.now) if found.partial else None,
        bullets(
            prose(text) for text in (*(f["summary"] for f in body["findings"]), *body["notes"])
        ),
    )
    show(
        _outcomes(found) if body["suites"] else None,
        quiet(f"Another {confirming} checked a suspected change.") if body["confirming"] else None,
        tag(
            "p",
            dotted(
                probes if found.done else None,
                link("See what tuning chose", address("tuning", run=run.id))
                if "tuning" in body
                else None,
            ),
        ),
    )


def _outcomes(found: Findings) -> Markup:
    def row(suite: str, counts: dict[str, int]) -> list[Content]:
        run_id = found.run.id
        return [
            link(suite_title(suite), suite_address(suite, run=run_id)),
            *(
                link(f"{counts[name]:,}", address("probes", run=run_id, suite=suite, outcome=name))
                if counts[name]
                else "–"
                for name in OUTCOMES
            ),
        ]

    reports = found.body["suites"].items()
    return grid(
        ["Suite", *OUTCOMES.values()], (row(s, report["outcomes"]) for s, report in reports)
    )


def _list(visit: Visit, every: Sequence[Entry], chosen: Entry) -> None:
    shown = controls.page_of(len(every), PAGE_SIZE)
    rows = (
        [
            tag("b", moment(run.started_at))
            if run is chosen
            else link(
                moment(run.started_at), address("runs", run=run.id, page=controls.wanted("page"))
            ),
            run.kind,
            outcome_badge(run.outcome(visit.now)),
            f"{run.planned:,}",
            run.policy,
            run.model or "–",
        ]
        for run in every[shown]
    )
    show(
        heading("All runs"), grid(["Started", "Kind", "Outcome", "Probes", "Policy", "Model"], rows)
    )
    controls.pager(len(every), shown)
