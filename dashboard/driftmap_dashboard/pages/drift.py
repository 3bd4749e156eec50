"""Drift: what moved, why, and what a reviewer decides about it."""

from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from driftmap_auditor import alerts, charts, compare
from driftmap_auditor.model.words import counted, day
from driftmap_auditor.present.views import history, review
from driftmap_auditor.present.views.overview import pressing_first
from driftmap_auditor.present.views.review import Held
from driftmap_auditor.present.views.words import moment, suite_title
from driftmap_auditor.store import runs
from driftmap_core.store.tables.alerts import Alert
from driftmap_dashboard import actions, controls, deciding
from driftmap_dashboard.markup import (
    address,
    bullets,
    difference,
    dotted,
    folded,
    grid,
    heading,
    headline,
    link,
    notice,
    opening,
    prose,
    quiet,
    show,
    tag,
)
from driftmap_dashboard.parts import (
    alert_badge,
    alert_link,
    no_audit_yet,
    one_audit_is_no_line,
    said,
    suite_address,
)
from driftmap_dashboard.report import report_button
from driftmap_dashboard.site import Visit

MAX_ALERTS = 100
FIRST_FINDINGS = 5


def draw(visit: Visit) -> None:
    bar = controls.toolbar("Drift")
    with bar:
        route = controls.choose_route(visit)
    every = alerts.list_alerts(visit.session, route, resolved=True)
    latest = runs.recent_runs(visit.session, route)
    if not every and not latest:
        show(no_audit_yet(route))
        return
    with bar:
        report_button(visit, route)
    measures = compare.route_measures(visit.session, route)
    standing = pressing_first([alert for alert in every if alert.state != "resolved"])
    if alert := _chosen(every, standing):
        _alert(visit, alert, standing, measures)
    elif measures:
        _steady(visit, route, review.quiet_finding(measures, latest[0]), measures)
    else:
        wait = "Measures are watched from the first audit that ends with a result."
        show(headline("There is nothing to compare yet."), quiet(wait))
    _record(visit, route, every)


def _chosen(every: Sequence[Alert], standing: Sequence[Alert]) -> Alert | None:
    wanted = controls.wanted("alert")
    if named := next((alert for alert in every if alert.id == wanted), None):
        return named
    if wanted:
        show(notice("The address names an alert that this route does not have.", tone="warn"))
    if not standing:
        return None
    alert = next((a for a in standing if a.suite == controls.wanted("suite")), standing[0])
    controls.put("alert", alert.id)  # so that the page stays on it once it is decided
    return alert


def _steady(
    visit: Visit, route: str, words: tuple[str, str], measures: Sequence[compare.WatchedMeasure]
) -> None:
    show(headline(words[0]), quiet(prose(words[1])))
    first = next((m for m in measures if m.suite == controls.wanted("suite")), measures[0])
    chosen = controls.choose(
        "Measure", "measure", review.measure_names(measures), default=first.id, width=620
    )
    measure = next(each for each in measures if each.id == chosen)
    _course(visit, route, measure, None)
    offered = deciding.choices(visit, route, measure.suite, None)
    if offered and visit.reader.may_act:
        with st.expander("Start a new baseline"):
            actions.show_outcome()
            deciding.form(visit, offered)


def _alert(
    visit: Visit,
    alert: Alert,
    standing: Sequence[Alert],
    measures: Sequence[compare.WatchedMeasure],
) -> None:
    route, wanted = alert.route, controls.wanted("measure")
    finding = next((f for f in alert.findings if f["measure"] == wanted), alert.findings[0])
    ended = f"resolved {day(alert.resolved_at)}" if alert.resolved_at else None
    until = f"accepted until {day(alert.accepted_until)}" if alert.accepted_until else None
    about = dotted(suite_title(alert.suite), f"opened {day(alert.opened_at)}", ended or until)
    show(
        _tabs(alert, standing),
        opening(finding["summary"], "; "),
        tag("div", alert_badge(alert), quiet(about), look="row"),
    )
    own = {f["measure"]: f["details"]["label"] for f in alert.findings if f["measure"]}
    if own:
        names = own | {k: v for k, v in review.measure_names(measures).items() if k not in own}
        chosen = controls.choose("Measure", "measure", names, default=finding["measure"], width=620)
        measure = next((each for each in measures if each.id == chosen), None)
        _course(visit, route, measure, finding)
    if finding["kind"] != "inconclusive":
        _cause(visit, finding)
    elif finding["run"]:
        show(quiet(link("See the run and its replies", address("runs", run=finding["run"]))))
    _other_findings(alert, finding)
    show(heading("Your decision"))
    actions.show_outcome()
    if alert.state == "resolved":
        last = alerts.events_of(visit.session, alert.id)[-1]
        show(quiet(f"There is nothing left to decide. Resolved {moment(last.at)}: {last.reason}"))
    elif offered := deciding.choices(visit, route, alert.suite, alert):
        deciding.form(visit, offered)
    else:
        show(quiet("The alert is acknowledged, and ends when an audit no longer finds this."))


def _tabs(chosen: Alert, standing: Sequence[Alert]) -> Markup | None:
    if [alert.id for alert in standing] in ([], [chosen.id]):
        return None
    chips = [
        tag("span", suite_title(alert.suite), look="chip chosen")
        if alert.id == chosen.id
        else alert_link(suite_title(alert.suite), alert, "chip")
        for alert in standing
    ]
    return tag("div", quiet(f"{counted(len(standing), 'standing alert')}:"), chips, look="row")


def _course(
    visit: Visit, route: str, measure: compare.WatchedMeasure | None, finding: Held | None
) -> None:
    """Of a measure or, with none, of the limit that the finding is about."""
    suite = measure.suite if measure else finding["suite"] if finding else ""

    def audit(run_id: str) -> str:
        return suite_address(suite, run=run_id)

    if measure:
        course: review.Course | None = review.measure_course(visit.session, route, measure, audit)
    else:
        breached = finding and finding["kind"] == "breach"
        course = (
            review.limit_course(visit.session, finding, audit) if finding and breached else None
        )
    if course is None:
        return
    if not course.bands:
        show(one_audit_is_no_line())
        return
    changes = history.changes(visit.session, route)
    controls.draw(
        charts.over_time(
            course.points, course.axis, bands=course.bands, changes=changes, digits=course.digits
        )
    )
    show(
        quiet(
            "Shading is each audit's likely range. A red diamond marks a confirmed finding; "
            "without one, a stray point is taken for chance. Select a point to open its audit.",
            " A baseline steps about until it has its first few audits."
            if len(course.bands) > 1
            else None,
        )
    )


def _cause(visit: Visit, finding: Held) -> None:
    changed, lines = review.what_changed(visit.session, finding)
    before = finding["details"].get("baseline_runs", [None])[-1]
    compare = address("compare", run=before, other=finding["run"])
    show(
        heading("Why"),
        tag("p", tag("b", review.CAUSES[finding["cause"]]), [f" {each}" for each in changed]),
        difference(lines) if lines else None,
        quiet(
            dotted(
                link(
                    "See the audit that found it",
                    suite_address(finding["suite"], run=finding["run"]),
                ),
                before and link("Compare it with the baseline", compare),
            )
        ),
    )
    if items := finding["details"].get("items"):
        show(
            heading(
                "What the bot said", "The questions that moved most, with a reply from each side."
            )
        )
        show(_item(item, review.item_filters(visit.session, finding, item)) for item in items)


def _item(item: Held, filters: dict[str, str | None]) -> Markup:
    def side(name: str, example: Held) -> Markup:
        if example["reply"] is None:
            return tag("div", quiet(name), quiet("No reply of this kind is kept."))
        every = link("all replies to this", address("probes", run=example["run"], **filters))
        return tag(
            "div",
            quiet(dotted(name, review.read_as(example), every)),
            said(example["reply"], "reply"),
        )

    sides = side("Before", item["before"]), side("Now", item["after"])
    return tag(
        "article", said(item["question"], "question"), tag("div", sides, look="sides"), look="card"
    )


def _other_findings(alert: Alert, shown: Held) -> None:
    here = {"route": alert.route, "alert": alert.id}
    others = [
        link(
            prose(f["summary"]),
            f["measure"] and address("drift", measure=f["measure"], **here),
            "subtle",
        )
        for f in alert.findings
        if f is not shown
    ]
    if others:
        rest = others[FIRST_FINDINGS:]
        show(
            heading("Also in this alert", "Select one to see its cause and replies."),
            bullets(others[:FIRST_FINDINGS]),
            folded(f"{len(rest)} more", bullets(rest)) if rest else None,
        )


def _record(visit: Visit, route: str, every: Sequence[Alert]) -> None:
    if made := review.decisions(visit.session, route):
        rows = (
            [
                tag("span", moment(d.decided_at), look="tight"),
                d.decided_by,
                review.decided(d),
                said(d.reason),
            ]
            for d in made
        )
        show(heading("Decisions on this route"), grid(["When", "Who", "What", "Reason"], rows))
    if every:
        rows = (
            [
                tag("span", day(a.opened_at), look="tight"),
                alert_badge(a),
                alert_link(prose(a.summary), a, "subtle"),
            ]
            for a in every[:MAX_ALERTS]
        )
        show(heading("Alerts on this route"), grid(["Opened", "State", "Finding"], rows))
