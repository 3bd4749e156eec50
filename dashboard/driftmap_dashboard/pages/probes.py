"""Probes: each question that a run asked, and the bot's raw reply."""

from collections.abc import Mapping, Sequence

import streamlit as st
from markupsafe import Markup

from driftmap_auditor.model.probes import Exchange
from driftmap_auditor.model.runs import RunKind
from driftmap_auditor.model.words import counted
from driftmap_auditor.present.views import audits, probes
from driftmap_auditor.present.views.words import suite_title
from driftmap_auditor.store import runs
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
from driftmap_dashboard.parts import no_audit_yet, pairs, said
from driftmap_dashboard.site import Visit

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


def draw(visit: Visit) -> None:
    with controls.toolbar("Probes"):
        route = controls.choose_route(visit)
        every = audits.entries(visit.session, route, kind=None)
        run_id = _choose_run(every) if every else None
    if run_id is None:
        show(no_audit_yet(route))
        return
    run, top, bar = visit.session.get_one(Run, run_id), st.container(), controls.toolbar()
    with bar:
        filters = _filters(run)
    found = probes.find(visit.session, run.id, filters)
    count = len(found.exchanges)
    with top:
        outcomes = (f"{n:,} {OUTCOMES[name].lower()}" for name, n in found.outcomes.most_common())
        show(
            headline(_finding(count, filtered=bool(filters))),
            None if "outcome" in filters else quiet(dotted(*outcomes)),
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
    if prompt := runs.load_text(visit.session, run.config["system_prompt"]):
        show(folded("The application's system prompt, which began every probe", said(prompt)))


def _choose_run(every: Sequence[audits.Entry]) -> str:
    names, first = {each.id: each.name for each in every}, audits.first_shown(every)
    return controls.choose("Run", "run", names, default=first.id, clears=("page",))


def _filters(run: Run) -> dict[str, str]:
    narrower = tuple(key for key in probes.FILTERS if key not in WITH_CONTROLS)
    controls.search("Search", "q", "Words in a question or a reply", clears=("page",))
    suites = {"": "All suites"} | {name: suite_title(name) for name in run.suites}
    chosen = {
        "suite": controls.choose("Suite", "suite", suites, clears=("page", *narrower), width=210),
        "outcome": controls.choose(
            "Outcome", "outcome", {"": "Any outcome"} | OUTCOMES, clears=("page",), width=150
        ),
    }
    given = {key: controls.wanted(key) for key in probes.FILTERS} | chosen
    return {key: value for key, value in given.items() if value}


def _finding(count: int, filtered: bool) -> str:
    if not filtered:
        return f"This run has asked {counted(count, 'probe')}."
    if count == 0:
        return "No probe of this run matches."
    return f"{counted(count, 'probe')} of this run {'matches' if count == 1 else 'match'}."


def _chips(run_id: str, filters: Mapping[str, str]) -> Markup:
    """The filters that a link brought; each can be taken off."""
    chips = [
        link(
            f"{probes.described(key, value)} ✕",
            address("probes", run=run_id, **{**filters, key: None}),
            "chip",
        )
        for key, value in filters.items()
        if key not in WITH_CONTROLS
    ]
    return tag("div", chips, look="row") if chips else Markup()


def _card(exchange: Exchange) -> Markup:
    probe, reply = exchange.answer.probe, exchange.reply
    text = said(reply.text, "reply") if reply.text else quiet("The reply had no text.")
    tone = "plain" if exchange.answer.outcome == "answered" else "warn"
    rows = [
        ("Told", probe.system and said(probe.system)),
        ("Asked", said(probe.user)),
        ("Prefilled", probe.prefill and said(probe.prefill)),
        ("Replied", quiet("The text has expired.") if exchange.expired else text),
        ("Refusal", reply.refusal and said(reply.refusal, "reply")),
        ("Tool call", reply.tool_calls and said(reply.tool_calls, "reply")),
        ("Error", reply.error and said(reply.error, "reply")),
    ]
    head = [
        quiet(dotted(*probes.context(exchange), reply.model)),
        tag("span", badge(probes.reading(exchange), tone), look="end"),
    ]
    return tag("article", tag("div", head, look="row"), pairs(rows), look="card probe")
