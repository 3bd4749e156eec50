"""What the three suites' pages share: choosing a run, the finding, time, and the tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from driftmap_auditor import charts
from driftmap_auditor.model.figures import Table
from driftmap_auditor.model.runs import RunKind
from driftmap_auditor.present.views import audits, history
from driftmap_auditor.present.views.audits import STALE_AFTER, Entry, Findings
from driftmap_auditor.present.views.tables import row_filters
from driftmap_auditor.present.views.words import moment, policy_name, relative
from driftmap_auditor.suites import get_suite
from driftmap_dashboard import controls
from driftmap_dashboard.markup import (
    address,
    bullets,
    dotted,
    heading,
    headline,
    link,
    notice,
    prose,
    quiet,
    show,
    table,
    tag,
)
from driftmap_dashboard.parts import no_audit_yet, one_audit_is_no_line, progress
from driftmap_dashboard.site import Visit

NEARBY = timedelta(days=92)
SPANS = {"near": "3 months", "all": "All time"}


@dataclass(frozen=True)
class SuitePage:
    visit: Visit
    path: str
    suite: str
    found: Findings
    audits: Sequence[Entry]
    """Those that the page offers."""
    bar: Any
    """The row of controls at the top."""

    @property
    def data(self) -> Any:
        return self.found.body[self.suite]

    def probes(self, **filters: str | None) -> str:
        return address("probes", run=self.found.run.id, suite=self.suite, **filters)

    def more_findings(self) -> None:
        if rest := self.found.summary(self.suite)[2]:
            show(heading("What else the audit shows"), bullets(map(prose, rest)))

    def over_time(self, figures: Mapping[str, str], country: str | None = None) -> None:
        """`figures` are names of the suite's figures, with their titles."""
        session, run = self.visit.session, self.found.run
        show(heading("Over time"))
        if len(self.audits) < 2:
            show(one_audit_is_no_line())
            return
        shared = {"refusal_rate": "Refusals", "unreadable_rate": "Unreadable"}
        long = any(abs(each.started_at - run.started_at) > NEARBY for each in self.audits)
        with controls.toolbar():
            name = controls.switch("Figure", "figure", {**figures, **shared})
            nearby = long and controls.switch("Period", "span", SPANS) == "near"
        past = history.figure_history(
            session,
            run,
            self.suite,
            name,
            country=None if name in shared else country,
            link=lambda run_id: address(self.path, run=run_id, country=country),
            within=NEARBY if nearby else None,
        )
        if past.runs < 2:
            show(one_audit_is_no_line())
            return
        marks = history.changes(session, run.route)
        controls.draw(charts.over_time(past.points, past.axis, changes=marks, digits=past.digits))
        baseline = link("Drift", address("drift", route=run.route, suite=self.suite))
        show(
            quiet("Select a point to open that audit. ", baseline, " says which changes are real.")
        )

    def tables(self, data: Any = None) -> None:
        def behind(of: Table, row: Sequence[str]) -> str | None:
            filters = row_filters(self.suite, of, row)
            return self.probes(**filters) if filters else None

        show(
            heading("All the figures", link("Read every probe and reply", self.probes())),
            (table(each, behind) for each in get_suite(self.suite).tables(data or self.data)),
        )


def open_suite(visit: Visit, title: str, path: str, suite: str) -> SuitePage | None:
    """Draws the top of the page. None where there are no figures to go below it."""
    bar = controls.toolbar(title)
    with bar:
        route = controls.choose_route(visit)
    every = audits.entries(visit.session, route)
    held = audits.with_suite(every, suite)
    asked = audits.entry(visit.session, controls.wanted("run") or "")
    if asked and asked not in held:
        held.append(asked)
    if not held:
        _nothing(visit, route, suite, every)
        return None
    with bar:
        run_id = controls.choose("Audit", "run", {each.id: each.name for each in held})
    found = audits.findings(visit.session, run_id, suite)
    chosen = next(each for each in held if each.id == run_id)
    if suite not in found.body["suites"]:
        _no_scores(visit, chosen, found, suite)
        return None
    (finding, follows, _), run = found.summary(suite), found.run
    problem = found.body["suites"][suite]["problem"] and not found.partial
    show(
        headline(f"So far: {finding}" if found.partial else finding),
        (tag("p", prose(sentence), look="lead") for sentence in follows),
        quiet(
            dotted(
                link(
                    f"{run.kind.capitalize()} of {moment(run.started_at)}",
                    address("runs", run=run.id),
                ),
                f"{run.profile} profile",
                policy_name(run.policy),
                found.body["model"] and f"model {found.body['model']}",
            )
        ),
        progress(chosen, found.done, visit.now, "These results are partial.")
        if found.partial
        else None,
        notice("This is inconclusive: the figures below are no measurement.", tone="warn")
        if problem
        else None,
        _since(visit, chosen, every, suite, path),
    )
    return SuitePage(visit, path, suite, found, held, bar)


def _nothing(visit: Visit, route: str, suite: str, every: Sequence[Entry]) -> None:
    stopped = next((each for each in every if suite in each.suites), None)
    options = visit.settings.routes.get(route)
    if stopped:
        _no_scores(visit, stopped, audits.findings(visit.session, stopped.id, suite), suite)
    elif options and suite not in options.audit.suite_names:
        show(
            headline("This route's audits leave this suite out."),
            quiet(prose(f"Add `{suite}` to the route's `audit.suites` to measure it.")),
        )
    else:
        show(no_audit_yet(route))


def _no_scores(visit: Visit, run: Entry, found: Findings, suite: str) -> None:
    details = link("See the run", address("runs", run=run.id))
    if suite not in run.suites:
        show(headline("This run left this suite out."), quiet(details))
    elif found.partial:
        wait = "This page fills by itself as the answers arrive."
        show(
            headline("The audit has yet to reach these questions."),
            progress(run, found.done, visit.now, wait),
        )
    else:
        said = [finding["summary"] for finding in found.body["findings"]] or ["It has no scores."]
        show(headline(said[0]), quiet("Part of a run is never scored. ", details))


def _since(visit: Visit, chosen: Entry, every: Sequence[Entry], suite: str, path: str) -> Any:
    """Why the run on show may not be the state of things now."""
    if chosen.kind != RunKind.AUDIT:
        return notice(f"This is a {chosen.kind} run, which is no part of the route's record.")
    newest = next(each for each in every if suite in each.suites)
    if newest.id == chosen.id:
        if visit.now - chosen.started_at <= STALE_AFTER:
            return None
        return notice(f"The last audit was {relative(chosen.started_at, visit.now)}.", tone="warn")
    said, tone = {
        "running": ("A newer audit has begun. ", "busy"),
        "finished": ("This is an earlier audit. ", "plain"),
    }.get(newest.state, ("The latest audit could not measure, so this is an earlier one. ", "warn"))
    return notice(said, link("See the latest", address(path, run=newest.id)), tone=tone)
