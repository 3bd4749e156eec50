"""Drift: what moved, why, and what a reviewer decides about it."""

from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from driftmap_auditor import alerts, compare
from driftmap_auditor.model.sentinel import SENTINEL
from driftmap_auditor.model.verdicts import ROLLOUT
from driftmap_auditor.model.words import counted, day
from driftmap_auditor.present.views import audits, history, review
from driftmap_auditor.present.views.filters import CELL
from driftmap_auditor.present.views.finding_probes import Basis, audit_basis, baseline_basis
from driftmap_auditor.present.views.overview import by_priority
from driftmap_auditor.present.views.review import AlertedFinding, Item
from driftmap_auditor.present.views.words import moment, unit_note, with_versions
from driftmap_auditor.store import runs
from driftmap_auditor.suites import suite_title
from driftmap_core.store.tables.alerts import Alert, AlertState
from driftmap_dashboard import actions, addresses, controls, deciding, sentinel
from driftmap_dashboard.markup import (
    Content,
    address,
    bullets,
    difference,
    dotted,
    folded,
    grid,
    heading,
    headline,
    link,
    opening,
    prose,
    quiet,
    show,
    tag,
)
from driftmap_dashboard.parts import (
    alert_badge,
    alert_link,
    definition_list,
    earlier_turns,
    no_audit_yet,
    quoted,
    too_few_audits,
)
from driftmap_dashboard.replies import finding_links, finding_replies, replies_link
from driftmap_dashboard.report import report_button
from driftmap_dashboard.site import PageContext
from driftmap_dashboard.suite_paths import audit_address, page_of, probes_address, suite_address
from driftmap_dashboard.time_plot import time_plot

MAX_ALERTS = 100
FIRST_FINDINGS = 5


def draw(ctx: PageContext) -> None:
    bar = controls.toolbar("Drift")
    with bar:
        route = controls.choose_route(ctx)
    every = alerts.list_alerts(ctx.session, route, resolved=True)
    latest = runs.recent_runs(ctx.session, route)
    unresolved = by_priority([alert for alert in every if alert.state != AlertState.RESOLVED])
    alert = _chosen(route, every, unresolved)
    if not every and not latest:
        show(no_audit_yet(route), sentinel.section(ctx, route))
        return
    with bar:
        report_button(ctx, route)
    measures = compare.route_measures(ctx.session, route)
    own = [finding.id for finding in review.alert_findings(alert) if finding.id] if alert else []
    controls.current("measure", ["", *own, *(measure.id for measure in measures)])
    if alert:
        _alert(ctx, alert, unresolved, measures)
    elif measures:
        _steady(ctx, route, review.no_alert_headline(measures, latest[0]), measures)
    else:
        wait = "Measures are watched from the first audit that ends with a result."
        show(headline("There is nothing to compare yet."), quiet(wait))
    show(sentinel.section(ctx, route))
    _record(ctx, route, every)


def _chosen(route: str, every: Sequence[Alert], unresolved: Sequence[Alert]) -> Alert | None:
    wanted = addresses.wanted("alert")
    if named := next((alert for alert in every if alert.id == wanted), None):
        return named
    if wanted:
        what, offer = "an alert that this route does not have", f"Open the alerts of {route}"
        raise addresses.UnknownAddressError(what, wanted, offer, address("drift", route=route))
    if not unresolved:
        return None
    alert = next((a for a in unresolved if a.suite == addresses.wanted("suite")), unresolved[0])
    addresses.pin("alert", alert.id)  # so that the page stays on it once it is decided
    return alert


def _steady(
    ctx: PageContext, route: str, words: tuple[str, str], measures: Sequence[compare.WatchedMeasure]
) -> None:
    show(headline(words[0]), quiet(prose(words[1])))
    first = next((m for m in measures if m.suite == addresses.wanted("suite")), measures[0])
    chosen = controls.choose(
        "Measure", "measure", review.measure_names(measures), default=first.id, width=620
    )
    measure = next(each for each in measures if each.id == chosen)
    addresses.pin("measure", chosen)
    _trend(ctx, route, measure, None)
    offered = deciding.choices(ctx, route, measure.suite, None)
    if offered and ctx.reader.may_act:
        with st.expander("Start a new baseline"):
            actions.show_outcome()
            deciding.form(ctx, offered)


def _alert(
    ctx: PageContext,
    alert: Alert,
    unresolved: Sequence[Alert],
    measures: Sequence[compare.WatchedMeasure],
) -> None:
    route, wanted = alert.route, addresses.wanted("measure")
    findings = review.alert_findings(alert)
    finding = next((f for f in findings if f.id == wanted), findings[0])
    is_rollout, break_at = alert.suite == ROLLOUT, ": " if finding.suite == SENTINEL else "; "
    plainly = None if is_rollout else review.suite_clause(ctx.session, finding)
    ended = f"resolved {day(alert.resolved_at)}" if alert.resolved_at else None
    until = f"accepted until {day(alert.accepted_until)}" if alert.accepted_until else None
    about = dotted(suite_title(alert.suite), f"opened {day(alert.opened_at)}", ended or until)
    show(
        _tabs(alert, unresolved),
        opening(finding.summary, ". " if is_rollout else break_at),
        tag("div", alert_badge(alert), quiet(about), css="row"),
        tag(
            "p",
            plainly and f"In plain words, {plainly}. ",
            finding_replies(ctx, route, finding, finding.run),
            css="basis",
        ),
    )
    own = {
        f.id: f.details["label"].replace("`", "") for f in findings if f.id and f.suite != SENTINEL
    }
    if own and finding.suite != SENTINEL and not is_rollout:
        names = own | {k: v for k, v in review.measure_names(measures).items() if k not in own}
        chosen = controls.choose("Measure", "measure", names, default=finding.id, width=620)
        addresses.pin("measure", chosen)
        measure = next((each for each in measures if each.id == chosen), None)
        _trend(ctx, route, measure, finding)
    if finding.suite == SENTINEL:
        audit = finding.run and link(
            "See the audit that followed", address("runs", run=finding.run)
        )
        show(quiet(audit or "A worker audits the route next, to show what the change does."))
        show(sentinel.replies(finding.details["replies"]))
    elif is_rollout:
        both = address("rollout", route=route, run=finding.run)
        show(
            quiet(page_of(str(finding.suite)).about),
            tag("p", link("See both sides, and halt or resume", both)),
        )
    elif finding.kind != "inconclusive":
        _cause(ctx, finding)
    elif finding.run:
        show(quiet(link("See the run and its replies", address("runs", run=finding.run))))
    _other_findings(ctx, alert, [each for each in findings if each is not finding])
    show(heading("Your decision"))
    actions.show_outcome()
    if alert.state == AlertState.RESOLVED:
        last = alerts.events_of(ctx.session, alert.id)[-1]
        show(quiet(f"There is nothing left to decide. Resolved {moment(last.at)}: {last.reason}"))
    elif offered := deciding.choices(ctx, route, alert.suite, alert):
        deciding.form(ctx, offered)
    else:
        show(quiet("The alert is acknowledged, and ends when an audit no longer finds this."))


def _tabs(chosen: Alert, unresolved: Sequence[Alert]) -> Markup | None:
    if [alert.id for alert in unresolved] in ([], [chosen.id]):
        return None
    chips = [
        tag("span", suite_title(alert.suite), css="chip chosen")
        if alert.id == chosen.id
        else alert_link(suite_title(alert.suite), alert, "chip")
        for alert in unresolved
    ]
    return tag("div", quiet(f"{counted(len(unresolved), 'standing alert')}:"), chips, css="row")


def _trend(
    ctx: PageContext,
    route: str,
    measure: compare.WatchedMeasure | None,
    finding: AlertedFinding | None,
) -> None:
    """Of a measure or, with none, of the limit that the finding is about."""
    suite = str(about.suite) if (about := measure or finding) else ""
    audit = audit_address(suite)
    if measure:
        trend: review.MeasureTrend | None = review.measure_trend(ctx.session, route, measure, audit)
    else:
        breached = finding and finding.kind == "breach"
        trend = review.limit_trend(ctx.session, finding, audit) if finding and breached else None
    if trend is None:
        return
    if not trend.bands or all(point.value is None for point in trend.points):
        show(too_few_audits())
        return
    changes = history.changes(ctx.session, route)
    show(
        time_plot(
            trend.points, trend.axis, bands=trend.bands, changes=changes, digits=trend.digits
        ),
        quiet(
            "Shading is each audit's likely range. A diamond marks a confirmed finding; "
            "without one, a stray point is taken for chance. Select a point to open its audit.",
            " The baseline is how the bot used to answer." if measure else None,
            " It steps about until it has its first few audits." if len(trend.bands) > 1 else None,
        ),
        quiet(page_of(suite).about, " ", unit_note(measure.unit if measure else "")),
    )


def _cause(ctx: PageContext, finding: AlertedFinding) -> None:
    changed, lines = review.what_changed(ctx.session, finding)
    before = finding.details.get("baseline_runs", [None])[-1]
    before = before if before and audits.find_run(ctx.session, before) else None
    compare = address("compare", run=before, other=finding.run)
    why = finding.details.get("why") or review.CAUSES[finding.cause]
    show(
        heading("Why"),
        tag("p", tag("b", why), [prose(f" {each}") for each in changed]),
        difference(lines) if lines else None,
        quiet(
            dotted(
                link(
                    "See the audit that found it",
                    suite_address(str(finding.suite), run=finding.run),
                ),
                before and link("Compare it with the baseline", compare),
            )
        ),
    )
    if items := finding.details.get("items"):
        show(
            heading(
                "What the bot said", "The questions that moved most, with a reply from each side."
            )
        )
        show(_item(ctx, finding, item) for item in items)


def _item(ctx: PageContext, finding: AlertedFinding, item: Item) -> Markup:
    question = review.item_question(ctx.session, finding, item)
    probes = review.item_probes(finding, item, question)

    def side(name: str, example: Item, basis: Basis | None) -> Markup:
        if example["reply"] is None:
            return tag("div", quiet(name), quiet("No reply of this kind is kept."))
        to = probes_address(example["run"], str(finding.suite), probes)
        every = replies_link(ctx, to, " to this question in that audit")
        read = review.read_as(finding, example)
        if read and "mean" in example:  # of one cell, in all of that side's audits
            query = {**basis.query, CELL: [item["cell"]]} if basis else {}
            every = replies_link(ctx, basis and address("probes", run=basis.run_id, **query))
        return tag(
            "div",
            quiet(dotted(name, read, every)),
            quoted(example["reply"], "reply"),
        )

    sides = (
        side("Before", item["before"], baseline_basis(ctx.session, finding)),
        side("Now", item["after"], audit_basis(ctx.selector, finding, finding.run)),
    )
    return tag(
        "article",
        definition_list(earlier_turns((question and question.history) or ())),
        quoted(item["question"], "question"),
        tag("div", sides, css="sides"),
        css="card",
    )


def _other_findings(ctx: PageContext, alert: Alert, findings: Sequence[AlertedFinding]) -> None:
    here = {"route": alert.route, "alert": alert.id}
    others = [
        [
            prose(f.summary),
            quiet(
                dotted(
                    f.id and link("See its cause", address("drift", measure=f.id, **here)),
                    finding_links(ctx, f, f.run),
                )
            ),
        ]
        for f in findings
    ]
    if others:
        rest = others[FIRST_FINDINGS:]
        show(
            heading("Also in this alert"),
            bullets(others[:FIRST_FINDINGS]),
            folded(f"{len(rest)} more", bullets(rest), key="findings") if rest else None,
        )


def _record(ctx: PageContext, route: str, every: Sequence[Alert]) -> None:
    if made := review.decisions(ctx.session, route):
        rows = (
            [
                tag("span", moment(d.decided_at), css="tight"),
                d.decided_by,
                review.describe_decision(d),
                quoted(with_versions(d.reason)),
            ]
            for d in made
        )
        show(heading("Decisions on this route"), grid(["When", "Who", "What", "Reason"], rows))
    if every:
        alert_rows = (_alert_row(ctx, alert) for alert in every[:MAX_ALERTS])
        show(heading("Alerts on this route"), grid(["Opened", "State", "Finding"], alert_rows))


def _alert_row(ctx: PageContext, alert: Alert) -> list[Content]:
    replies = (finding_links(ctx, first, first.run) for first in review.alert_findings(alert)[:1])
    links = dotted(alert_link("Open this alert", alert), *replies)
    opened = tag("span", day(alert.opened_at), css="tight")
    return [opened, alert_badge(alert), [prose(alert.summary), quiet(links)]]
