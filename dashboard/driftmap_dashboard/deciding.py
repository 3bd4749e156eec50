"""The form on which a reviewer decides."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import NamedTuple

import streamlit as st

from driftmap_auditor.alerts.decisions import MAX_REASON
from driftmap_auditor.model.sentinel import SENTINEL
from driftmap_auditor.model.words import day
from driftmap_auditor.present.views import review
from driftmap_auditor.suites import suite_title
from driftmap_core.store.tables.alerts import Alert, AlertState
from driftmap_dashboard import actions
from driftmap_dashboard.markup import quiet, show
from driftmap_dashboard.site import PageContext

ACCEPT_BREACH = "Accept the breach until a date"
USUAL_ACCEPTANCE = timedelta(days=30)


class Choice(NamedTuple):
    meaning: str
    act: Callable[[], None]


def choices(
    ctx: PageContext, route: str, suite: str | None, alert: Alert | None
) -> dict[str, Choice]:
    """What may be decided about an alert or, with none, about a suite."""
    site, found = ctx.site, {}
    kinds = {each.kind for each in review.alert_findings(alert)} if alert else {"drift"}
    if alert and alert.state == AlertState.OPEN:
        meaning = "Someone is looking into it. The alert stays until an audit no longer finds it."
        found["Acknowledge"] = Choice(meaning, partial(actions.acknowledge, site, alert))
    if alert and "breach" in kinds:
        meaning = (
            "Nobody is paged for it until then. If it still stands that day, the alert reopens."
        )
        found[ACCEPT_BREACH] = Choice(meaning, partial(actions.accept_breach, site, alert))
    if suite is None or "drift" not in kinds or route not in ctx.settings.routes:
        return found
    if suite == SENTINEL:
        meaning = "The sentinel learns the bot afresh. The audits' baselines stay as they are."
        if alert and all(each["suite"] == SENTINEL for each in alert.findings):
            return found | {
                "Accept the model": Choice(meaning, partial(actions.relearn, site, route))
            }
        suite = None
    if run := review.last_conclusive(ctx.session, route, suite):
        scope = (
            f"all of “{suite_title(suite)}”"
            if suite
            else "every suite, and the sentinel learns afresh"
        )
        meaning = (
            f"The audit of {day(run.started_at)} becomes the new normal for {scope}. "
            "Later audits are compared with it."
        )
        accept = partial(actions.accept_baseline, site, route, suite, run.id)
        found["Accept as the new baseline"] = Choice(meaning, accept)
    return found


def form(ctx: PageContext, offered: dict[str, Choice]) -> None:
    if not ctx.reader.may_act:
        show(quiet("Only a reviewer can decide, and you are here as a viewer."))
        return
    name = st.radio("Decision", list(offered), horizontal=True, label_visibility="collapsed")
    show(quiet(offered[name].meaning))
    with st.form("decision", border=False, enter_to_submit=False):
        st.text_area("Reason", key=actions.REASON, max_chars=MAX_REASON, height=90)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if name == ACCEPT_BREACH:
                today = ctx.now.date()
                st.date_input(
                    "Until",
                    today + USUAL_ACCEPTANCE,
                    min_value=today + timedelta(days=1),
                    key=actions.UNTIL,
                    format="YYYY-MM-DD",
                    width=160,
                )
            if ctx.reader.name is None:
                st.text_input("Your name", key=actions.NAME, max_chars=200, width=260)
            st.form_submit_button("Record the decision", type="primary", on_click=offered[name].act)
