"""Tuning: the policy that helps each country, as `driftmap tune` found it."""

from collections.abc import Callable, Sequence
from shlex import quote

import streamlit as st
from markupsafe import Markup

from driftmap_auditor.model.intervals import shown
from driftmap_auditor.model.runs import RunKind
from driftmap_auditor.present.charts.sides import tuned_distances
from driftmap_auditor.present.views import audits
from driftmap_auditor.tuning.results import Basis, Tried, Tuned, Tuning
from driftmap_dashboard import controls
from driftmap_dashboard.addresses import UnknownAddressError
from driftmap_dashboard.dots import dot_plot
from driftmap_dashboard.markup import (
    Content,
    address,
    bullets,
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
from driftmap_dashboard.parts import progress, quoted
from driftmap_dashboard.replies import replies_link
from driftmap_dashboard.site import PageContext

MAX_DRAWN = 12


def draw(ctx: PageContext) -> None:
    with controls.toolbar("Tuning"):
        route = controls.choose_route(ctx)
        every = audits.list_runs(ctx.session, route, kind=RunKind.TUNE)
        if (named := controls.named_run(ctx)) and named not in every:
            what, runs = "a run that is no tuning run", address("runs", run=named.id)
            raise UnknownAddressError(what, named.id, "Open that run", runs)
        run = controls.choose_run("Run", every, every[0]) if every else None
    if run is None:
        command = tag("code", f"driftmap tune {quote(route)} --out tuned.yaml")
        show(
            headline("This route has not been tuned."),
            quiet(
                "A policy that helps one country can harm another. ",
                command,
                " tries several for each country and writes a policy for you to review.",
            ),
            bullets(
                link(f"See the tuning of {other}", address("tuning", route=other))
                for other in audits.routes_with(ctx.session, RunKind.TUNE)
            ),
        )
        return
    found = audits.run_detail(ctx.session, run.id)
    if found.result.tuning:
        _result(ctx, found.result.tuning, found.result.notes, run.id)
        return
    show(
        headline(audits.run_headline(run, found, ctx.now)),
        progress(run, found.done, ctx.now) if found.partial else None,
        bullets(prose(finding.summary) for finding in found.result.findings),
    )


def _result(ctx: PageContext, tuning: Tuning, notes: Sequence[str], run_id: str) -> None:
    def probes(basis: Basis) -> str:
        return address("probes", run=run_id, **basis, outcome="answered")

    countries = tuning["countries"]
    show(
        opening(tuning["summary"], ". "),
        quiet(
            "A distance is between the bot's answers on values and those of a country's people, "
            "and a gain is counted from no policy. Each policy was chosen on half of the question "
            "wordings. The distances here come from the other half, held out, so the choice "
            "cannot flatter them."
        ),
        (notice(prose(note)) for note in notes),
    )
    show(dot_plot(ctx, tuned_distances(countries[:MAX_DRAWN], probes)))
    if len(countries) > MAX_DRAWN:
        show(quiet(f"The first {MAX_DRAWN} of {len(countries)} countries. All are below."))
    show(
        heading(
            "What was tried, and why it was dropped",
            link("Read the replies", address("probes", run=run_id)),
        ),
        (_country(ctx, country, probes) for country in countries),
        heading(
            "The policy that it wrote",
            "Nothing is deployed until you name this file in the config.",
        ),
        folded("Show the file", quoted(tuning["policy"], "reply")),
    )
    st.download_button(
        "Download the policy",
        tuning["policy"],
        "tuned.yaml",
        on_click="ignore",
        icon=":material/download:",
    )


def _country(ctx: PageContext, country: Tuned, probes: Callable[[Basis], str]) -> Markup:
    def distance(tried: Tried) -> Content:
        basis = tried.get("basis")
        replies = replies_link(ctx, probes(basis)) if basis else None
        return [tag("span", shown(tried["distance"], digits=2), css="value"), " ", replies]

    rows = (
        [
            [tag("b", tried["name"]), quiet(tried["text"])],
            distance(tried),
            prose(tried["dropped"]) if tried["dropped"] else tag("b", "chosen"),
        ]
        for tried in country["candidates"]
    )
    return folded(
        country["summary"], grid(["Candidate", "Distance when choosing", "Outcome"], rows)
    )
