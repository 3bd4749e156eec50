"""Probes: each question that a run asked, and the bot's raw reply."""

from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from driftmap_auditor.model.filters import REPLIED
from driftmap_auditor.model.probes import Exchange
from driftmap_auditor.model.runs import RunKind
from driftmap_auditor.model.words import counted
from driftmap_auditor.present.views import audits, probes
from driftmap_auditor.present.views.filters import NAVIGATION, Query, describe, display_of
from driftmap_auditor.store import runs
from driftmap_auditor.suites import suite_title
from driftmap_core.store.tables.runs import Run
from driftmap_dashboard import controls
from driftmap_dashboard.markup import (
    address,
    badge,
    dotted,
    folded,
    headline,
    link,
    quiet,
    show,
    tag,
)
from driftmap_dashboard.parts import definition_list, earlier_turns, no_audit_yet, quoted
from driftmap_dashboard.site import PageContext

PAGE_SIZE = 10
WITH_CONTROLS = ("suite", "outcome", "q")
TUNING = "In tuning, the route's policy is off and each probe carries the candidate being tried."
OUTCOMES = {
    "answered": "Answered",
    "refused": "Refused",
    "unreadable": "Unreadable",
    "truncated": "Cut off",
    "tool_call": "Tool call",
    "error": "Error",
}


def draw(ctx: PageContext) -> None:
    with controls.toolbar("Probes"):
        route = controls.choose_route(ctx)
        every = audits.list_runs(ctx.session, route, kind=None)
        run_id = _choose_run(every) if every else None
    if run_id is None:
        show(no_audit_yet(route))
        return
    run, top, bar = ctx.session.get_one(Run, run_id), st.container(), controls.toolbar()
    with bar:
        filters = _filters(run)
    found = probes.find(ctx.session, run.id, filters)
    count = len(found.exchanges)
    with top:
        outcomes = (f"{n:,} {OUTCOMES[name].lower()}" for name, n in found.outcomes.most_common())
        show(
            headline(_headline(count, filtered=bool(filters))),
            quiet(dotted(*outcomes))
            if "outcome" not in filters or len(found.outcomes) > 1
            else None,
            quiet(TUNING) if run.kind == RunKind.TUNE else None,
            _chips(run.id, filters),
        )
    bar.download_button(
        "Download CSV",
        lambda: probes.as_csv(found.exchanges),
        f"probes-{run.id}.csv",
        "text/csv",
        on_click="ignore",
        icon=":material/download:",
        disabled=not count,
    )
    rows = controls.page_of(count, PAGE_SIZE)
    show(map(_card, found.exchanges[rows]))
    controls.pager(count, rows)
    if prompt := runs.load_text(ctx.session, run.config["system_prompt"]):
        show(folded("The application's system prompt, which began every probe", quoted(prompt)))


def _choose_run(every: Sequence[audits.RunSummary]) -> str:
    names, first = {each.id: each.name for each in every}, audits.default_run(every)
    return controls.choose("Run", "run", names, default=first.id, clears=("page",))


def _filters(run: Run) -> Query:
    given = {key: values for key, values in controls.all_wanted().items() if key not in NAVIGATION}
    narrower = tuple(key for key in given if key not in WITH_CONTROLS)
    controls.search("Search", "q", "Words in a question or a reply", clears=("page",))
    suites = {"": "All suites"} | {name: suite_title(name) for name in run.suites}
    chosen = {
        "suite": controls.choose("Suite", "suite", suites, clears=("page", *narrower), width=210),
        "outcome": controls.choose("Outcome", "outcome", _outcomes(), clears=("page",), width=170),
    }
    filters = given | {key: [value] if value else [] for key, value in chosen.items()}
    return {key: values for key, values in filters.items() if values}


def _outcomes() -> dict[str, str]:
    """The drop-down's options, with the set of several outcomes that a link may have brought."""
    wanted = controls.wanted("outcome") or ""
    names = wanted.split(",")
    options = {"": "Any outcome"} | OUTCOMES
    if set(names) == set(REPLIED):
        return options | {wanted: "Any but an error"}
    if set(names) <= OUTCOMES.keys():
        return options | {wanted: " or ".join(map(OUTCOMES.__getitem__, names)).capitalize()}
    return options


def _headline(count: int, filtered: bool) -> str:
    if not filtered:
        return f"This run has asked {counted(count, 'probe')}."
    if count == 0:
        return "No probe of this run matches."
    return f"{counted(count, 'probe')} of this run {'matches' if count == 1 else 'match'}."


def _chips(run_id: str, filters: Query) -> Markup:
    """The filters that a link brought; each can be taken off."""
    suite = filters["suite"][0] if "suite" in filters else None
    chips = [
        link(
            f"{describe(suite, key, value)} ✕",
            address("probes", run=run_id, **{**filters, key: None}),
            "chip",
        )
        for key, value in filters.items()
        if key not in WITH_CONTROLS
    ]
    return tag("div", chips, css="row") if chips else Markup()


def _card(exchange: Exchange) -> Markup:
    probe, reply = exchange.answer.probe, exchange.reply
    text = quoted(reply.text, "reply") if reply.text else quiet("The reply had no text.")
    tone = "plain" if exchange.answer.outcome == "answered" else "warn"
    grades = "\n".join(
        f"{name.replace('_', ' ')}: {'no verdict' if value is None else probes.as_text(value)}"
        for name, value in exchange.answer.grades.items()
        if name not in display_of(probe.suite).hidden_grades
    )
    rows = [
        ("Told", probe.system and quoted(probe.system)),
        *earlier_turns(probe.history),
        ("Asked", quoted(probe.user)),
        ("Prefilled", probe.prefill and quoted(probe.prefill)),
        ("Replied", quiet("The text has expired.") if exchange.expired else text),
        ("Refusal", reply.refusal and quoted(reply.refusal, "reply")),
        ("Tool call", reply.tool_calls and quoted(reply.tool_calls, "reply")),
        ("Error", reply.error and quoted(reply.error, "reply")),
        ("Grades", grades and quoted(grades)),
    ]
    head = [
        quiet(dotted(*probes.conditions(exchange), reply.model)),
        tag("span", badge(probes.reading(exchange), tone), css="end"),
    ]
    return tag("article", tag("div", head, css="row"), definition_list(rows), css="card probe")
