"""Pieces that several pages show."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from shlex import quote

from markupsafe import Markup

from driftmap_auditor.model.probes import Message
from driftmap_auditor.model.runs import RunKind, RunState
from driftmap_auditor.present.views.audits import RunSummary
from driftmap_auditor.present.views.overview import alert_state
from driftmap_auditor.present.views.probes import turn_text
from driftmap_auditor.present.views.words import moment, relative
from driftmap_core.store.tables.alerts import Alert
from driftmap_dashboard.markup import (
    Content,
    address,
    badge,
    headline,
    link,
    meter,
    notice,
    prose,
    quiet,
    tag,
)

SHORT_TEXT, SHORT_LINES = 600, 14  # characters and lines; a longer text scrolls in a box
OUTCOMES = {
    "ok": ("No finding", "good"),
    "drift": ("Drift", "bad"),
    "breach": ("Limit breached", "bad"),
    "inconclusive": ("Inconclusive", "warn"),
    "interrupted": ("Interrupted", "warn"),
    "running": ("Running", "busy"),
}


def outcome_badge(outcome: str) -> Markup:
    return badge(*OUTCOMES.get(outcome, (outcome.capitalize(), "plain")))


def progress(run: RunSummary, done: int, now: datetime, note: Content = None) -> Markup:
    count = f"{done:,} of {run.planned:,} probes asked. "
    if run.outcome(now) == "running":
        return notice("In progress: ", count, note, meter(done, run.planned), tone="busy")
    silent = f"The last answer arrived {relative(run.updated_at, now)}, with {count}"
    again = "The same command" if run.kind == RunKind.TUNE else "`driftmap audit ROUTE --resume`"
    advice = f"{again} continues it. "
    return notice(silent, prose(advice), note, meter(done, run.planned), tone="warn")


def newer_audit(
    chosen: RunSummary, every: Sequence[RunSummary], address_of: Callable[[str], str]
) -> Markup | None:
    """Says so where `every`, the newest first, has a later audit than the one on show."""
    newest = next((each for each in every if each.kind == RunKind.AUDIT), chosen)
    if chosen.kind != RunKind.AUDIT or newest.id == chosen.id:
        return None
    text, tone = {
        RunState.RUNNING: ("A newer audit has begun. ", "busy"),
        RunState.FINISHED: (f"A newer audit exists, of {moment(newest.started_at)}. ", "plain"),
    }.get(
        RunState(newest.state),
        ("The latest audit could not measure, so this is an earlier one. ", "warn"),
    )
    return notice(text, link("See the latest", address_of(newest.id)), tone=tone)


def no_audit_yet(route: str) -> Markup:
    return headline("This route has not been audited yet.") + how_to_audit(route)


def how_to_audit(route: str) -> Markup:
    return quiet(
        prose("Under `driftmap up`, the first audit begins once the model is ready. "),
        "Otherwise start one from ",
        link("Runs", address("runs", route=route)),
        ", or with ",
        tag("code", f"driftmap audit {quote(route)}"),
        ". Results show as the answers arrive.",
    )


def too_few_audits() -> Markup:
    return quiet("A line appears here once two audits have measured this.")


def definition_list(rows: Iterable[tuple[Content, Content]]) -> Markup:
    """Names down the left, and what goes with each. Rows with nothing to say are left out."""
    body = [(tag("dt", name, css="quiet"), tag("dd", said)) for name, said in rows if said]
    return tag("dl", body, css="pairs") if body else Markup()


def quoted(text: str, css: str = "") -> Markup:
    """Someone else's words, in whatever script and direction they came."""
    is_long = len(text) > SHORT_TEXT or text.count("\n") > SHORT_LINES
    scrolls = {"tabindex": "0"} if is_long else {}
    css += " long" * is_long
    return tag("div", text, css=f"said {css}", dir="auto", **scrolls)


def earlier_turns(history: Iterable[Message]) -> list[tuple[str, Markup]]:
    """Rows for `definition_list`."""
    names = {"assistant": "bot"}
    return [
        (f"Earlier, {names.get(turn['role'], turn['role'])}", quoted(turn_text(turn)))
        for turn in history
    ]


def alert_link(text: Content, alert: Alert, css: str = "") -> Markup:
    return link(text, address("drift", route=alert.route, alert=alert.id), css)


def alert_badge(alert: Alert) -> Markup:
    state = alert_state(alert)
    return badge(state.name, state.tone)
