"""Probes: each question that a run asked, and the bot's raw reply."""

from collections.abc import Callable

import streamlit as st
from markupsafe import Markup

from driftmap_auditor.model.filters import REPLIED
from driftmap_auditor.model.probes import Exchange
from driftmap_auditor.model.runs import RunKind
from driftmap_auditor.model.words import counted, country_name, language_name
from driftmap_auditor.present.views import audits, probes
from driftmap_auditor.present.views.downloads import matches_csv
from driftmap_auditor.present.views.filters import (
    ALSO,
    MEASURE,
    NAVIGATION,
    REPLIES,
    SEARCH,
    SHARED,
    display_of,
)
from driftmap_auditor.present.views.measure_probes import RECIPE
from driftmap_auditor.present.views.probes import Matches
from driftmap_auditor.store import runs
from driftmap_auditor.suites import suite_title
from driftmap_core.store.tables.runs import Run
from driftmap_dashboard import addresses, controls
from driftmap_dashboard.markup import (
    address,
    badge,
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
from driftmap_dashboard.parts import (
    definition_list,
    earlier_turns,
    newer_audit,
    no_audit_yet,
    quoted,
)
from driftmap_dashboard.site import PageContext

PAGE_SIZE = 10
WITHOUT_CHIPS = ("suite", "outcome", SEARCH)
TUNING = "In tuning, the route's policy is off and each probe carries the candidate being tried."
_DEPENDENT = {MEASURE: (REPLIES, SHARED), ALSO: (REPLIES,)}
_CONFIRMING = {"no": "Left out", "yes": "Only those"}
_DROP_DOWNS: dict[str, tuple[str, Callable[[str], str]]] = {
    "country": ("Country", country_name),
    "arm": ("Policy", str.capitalize),
    "language": ("Language", language_name),
    "group": ("Group", country_name),
    "persona": ("Persona", country_name),
}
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
        if every := audits.list_runs(ctx.session, route, kind=None):
            chosen = controls.choose_run(
                "Run", every, audits.latest_finished(every), ("page", ALSO, REPLIES, SHARED)
            )
    if not every:
        show(no_audit_yet(route))
        return
    query = {key: values for key, values in addresses.all_wanted().items() if key not in NAVIGATION}
    for key in (ALSO, SHARED):
        for other in set(query.get(key, ())) - {each.id for each in every}:
            what, offer = "a run that this route does not have", "Open this page without it"
            raise addresses.UnknownAddressError(what, other, offer, addresses.here(key))
    run, found = ctx.session.get_one(Run, chosen.id), probes.find(ctx.session, chosen.id, query)
    count = len(found.selected)
    rows = controls.page_of(count, PAGE_SIZE)
    show(
        headline(_headline(found)),
        _unknown(found),
        quiet("A probe is one question that an audit put to the bot."),
        _tally(found),
        quiet(TUNING) if run.kind == RunKind.TUNE else None,
        None if ALSO in query else newer_audit(chosen, every, lambda i: address("probes", run=i)),
        _chips(found),
    )
    with controls.toolbar():
        _filters(run, found)
        st.download_button(
            "Download CSV",
            lambda: matches_csv(found),
            f"probes-{run.id}.csv",
            "text/csv",
            on_click="ignore",
            icon=":material/download:",
            disabled=not count,
        )
    show(
        folded("How to recompute the figure", quiet(prose(RECIPE)))
        if MEASURE in query and count
        else None,
        (_card(exchange) for _, exchange in found.with_replies(rows)),
    )
    controls.pager(count, rows)
    if prompt := runs.load_text(ctx.session, run.config["system_prompt"]):
        show(folded("The application's system prompt, which began every probe", quoted(prompt)))


def _filters(run: Run, found: Matches) -> None:
    def choose(
        label: str, key: str, options: dict[str, str], *clears: str, width: int = 150
    ) -> None:
        """Whatever the address has is offered too. Several values show only as a chip."""
        if len(given := found.query.get(key, ())) < 2:
            options |= {value: value for value in given if value not in options}
            controls.choose(label, key, options, clears=("page", *clears), width=width)

    controls.search("Search", SEARCH, "Words in a question or a reply", clears=("page",))
    suites = {"": "All suites"} | {name: suite_title(name) for name in run.suites}
    narrower = [key for key in found.query if key not in (*WITHOUT_CHIPS, "confirming")]
    choose("Suite", "suite", suites, *narrower, width=210)
    choose("Outcome", "outcome", _outcomes(), width=170)
    choose("Confirmation probes", "confirming", {"": "Included"} | _CONFIRMING)
    for key, (label, name) in _DROP_DOWNS.items():
        if values := found.values(key):
            named = sorted(((value, name(value)) for value in values), key=lambda each: each[1])
            choose(label, key, {"": "Any"} | dict(named))


def _outcomes() -> dict[str, str]:
    """The drop-down's options, with the set of several outcomes that a link may have brought."""
    wanted = addresses.wanted("outcome") or ""
    names = wanted.split(",")
    options = {"": "Any outcome"} | OUTCOMES
    if set(names) == set(REPLIED):
        return options | {wanted: "Any but an error"}
    if set(names) <= OUTCOMES.keys():
        return options | {wanted: " or ".join(map(OUTCOMES.__getitem__, names)).capitalize()}
    return options


def _headline(found: Matches) -> str:
    count, run_ids = len(found.selected), {source.run_id for source in found.sources}
    where = f"these {len(run_ids)} runs" if len(run_ids) > 1 else "this run"
    if not found.query:
        return f"This run has asked {counted(count, 'probe')}."
    if count == 0:
        return f"No probe of {where} matches."
    return f"{counted(count, 'probe')} of {where} {'matches' if count == 1 else 'match'}."


def _unknown(found: Matches) -> Markup | None:
    if not (unknown := found.unknown()):
        return None
    named = ", ".join(f"{key} “{values[0][:80]}”" for key, values in unknown.items())
    offer = link("Open this page without it", addresses.here("page", *unknown))
    return notice(f"The address names what no probe here has: {named}. ", offer, tone="warn")


def _tally(found: Matches) -> Markup | None:
    """Each count opens those probes."""

    def part(count: int, words: str, **narrower: str) -> Markup:
        is_all = count == len(found.selected)
        return link(f"{count:,} {words}", None if is_all else addresses.here("page", **narrower))

    parts = [part(n, OUTCOMES[o].lower(), outcome=o) for o, n in found.outcomes.most_common()]
    if found.confirming:
        parts.append(part(found.confirming, probes.CONFIRMING, confirming="yes"))
    return quiet(dotted(*parts)) if parts else None


def _chips(found: Matches) -> Markup:
    """The filters in words; each can be taken off."""
    chips = [
        link(
            [
                tag("span", "Take off the filter: ", css="spoken"),
                f"with {counted(len(values), 'more run')}"
                if key == ALSO
                else found.describe(key, values),
                tag("span", " ✕", **{"aria-hidden": "true"}),
            ],
            addresses.here(key, "page", *_DEPENDENT.get(key, ())),
            "chip",
        )
        for key, values in found.query.items()
        if key not in WITHOUT_CHIPS
    ]
    return tag("div", chips, css="row chips") if chips else Markup()


def _card(exchange: Exchange) -> Markup:
    probe, reply = exchange.answer.probe, exchange.reply
    text = quoted(reply.text, "reply") if reply.text else quiet("The reply had no text.")
    tone = "plain" if exchange.answer.outcome == "answered" else "warn"
    display = display_of(probe.suite)
    grades = "\n".join(
        display.grade_label(name, value)
        or f"{name.replace('_', ' ')}: {'no verdict' if value is None else probes.as_text(value)}"
        for name, value in exchange.answer.grades.items()
        if name not in display.hidden_grades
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
        badge(probes.CONFIRMING, "busy") if probe.confirming else None,
        tag("span", badge(probes.reading(exchange), tone), css="end"),
    ]
    return tag("article", tag("div", head, css="row"), definition_list(rows), css="card probe")
