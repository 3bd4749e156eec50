"""The sentinel on the pages: a strip of its checks, and the replies behind a change."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from markupsafe import Markup

from driftmap_auditor.present.views.sentinel import SentinelView, sentinel_view
from driftmap_auditor.present.views.words import moment, relative
from driftmap_core.store.tables.sentinel import CheckStatus
from driftmap_dashboard.markup import badge, heading, prose, quiet, tag
from driftmap_dashboard.parts import quoted
from driftmap_dashboard.site import PageContext

_TONES: dict[str, str] = {
    CheckStatus.LEARNING: "busy",
    CheckStatus.STEADY: "good",
    CheckStatus.CHANGED: "bad",
    CheckStatus.INCONCLUSIVE: "warn",
}


def section(ctx: PageContext, route: str) -> Markup | None:
    """None for a route that has had no check."""
    watched = route in ctx.settings.routes and not ctx.site.simulated
    schedule = ctx.settings.routes[route].audit.sentinel_slots if watched else None
    if (view := sentinel_view(ctx.session, route, schedule, ctx.now)) is None:
        return None
    marks = []
    for check in reversed(view.checks):
        about = f"{moment(check.at)}: {check.summary}"
        marks.append(tag("span", css=f"mark {_TONES[check.status]}", title=about))
    strip = tag("span", marks, css="strip", role="img", **{"aria-label": view.tally})
    return (
        heading("Sentinel", "Quick checks of whether it is still the same model, oldest first.")
        + tag("div", strip, tag("span", view.tally, css="quiet"), css="row")
        + tag("p", status(view, ctx.now), " ", prose(view.checks[0].summary))
    )


def status(view: SentinelView, now: datetime) -> Markup:
    last = view.checks[0]
    shown = badge("Late", "warn") if view.late else badge(last.status.title(), _TONES[last.status])
    return shown + f" Last checked {relative(last.at, now)}."


def replies(examples: Sequence[Mapping[str, str]]) -> Markup:
    def card(example: Mapping[str, str]) -> Markup:
        sides = (
            tag("div", quiet(name), quoted(example[key], "reply"))
            for name, key in (("Before", "before"), ("Now", "after"))
        )
        question = quoted(example["prompt"], "question")
        return tag("article", question, tag("div", sides, css="sides"), css="card")

    note = "The start of the replies that were least like those learnt."
    return heading("What the bot said", note) + Markup().join(map(card, examples))
