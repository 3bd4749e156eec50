"""Reviewers' actions. Each checks the reviewer's rights again before it records anything."""

from collections.abc import Callable
from datetime import date

import streamlit as st
from sqlmodel import Session

from driftmap_auditor import alerts
from driftmap_auditor.alerts.states import identity
from driftmap_auditor.pipeline import baselines, halting, sentinel
from driftmap_auditor.store.rollouts import RolloutStatus, rollout_status
from driftmap_auditor.worker.requests import request_audit
from driftmap_core.clock import now
from driftmap_core.errors import ConfigError, DriftmapError
from driftmap_core.store.tables.alerts import Alert
from driftmap_dashboard.access import current_reader
from driftmap_dashboard.markup import notice, prose, show
from driftmap_dashboard.site import Site

OUTCOME = "outcome of the last action"
NAME, REASON, UNTIL = "typed name", "typed reason", "typed date"
ANONYMOUS = "someone at the dashboard"


def show_outcome() -> None:
    if outcome := st.session_state.pop(OUTCOME, None):
        show(notice(prose(outcome[0]), tone=outcome[1]))


def audit_now(site: Site, route: str) -> None:
    def ask(by: str) -> str:
        request_audit(site.store, site.settings, route, by)
        return ""

    _act(site, ANONYMOUS, ask)


def acknowledge(site: Site, seen: Alert) -> None:
    def decide(by: str) -> str:
        with site.store.transaction(exclusive=f"route {seen.route}") as session:
            _require_unchanged(session, seen)
            alerts.acknowledge(session, site.settings, seen.id, by=by, reason=_reason())
        return "Your acknowledgement is on the record."

    _act(site, st.session_state.get(NAME, ""), decide)


def accept_breach(site: Site, seen: Alert) -> None:
    def decide(by: str) -> str:
        until: date = st.session_state[UNTIL]
        with site.store.transaction(exclusive=f"route {seen.route}") as session:
            _require_unchanged(session, seen)
            alerts.accept_breach(
                session, site.settings, seen.id, by=by, reason=_reason(), until=until
            )
        return "Your acceptance of the breach is on the record."

    _act(site, st.session_state.get(NAME, ""), decide)


def accept_baseline(site: Site, route: str, suite: str | None, run_id: str) -> None:
    def decide(by: str) -> str:
        with site.store.transaction(exclusive=f"route {route}") as session:
            baselines.accept_baseline(
                session,
                site.settings,
                route,
                reason=_reason(),
                by=by,
                run_id=run_id,
                suites=[suite] if suite else [],
            )
        return "The new baseline is on the record."

    _act(site, st.session_state.get(NAME, ""), decide)


def relearn(site: Site, route: str) -> None:
    def decide(by: str) -> str:
        with site.store.transaction(exclusive=f"route {route}") as session:
            sentinel.relearn(session, site.settings, route, reason=_reason(), by=by, at=now())
        return "Your acceptance of the model is on the record."

    _act(site, st.session_state.get(NAME, ""), decide)


def switch_rollout(site: Site, seen: RolloutStatus) -> None:
    """Halts a live rollout, or resumes a halted one."""

    def decide(by: str) -> str:
        with site.store.transaction(exclusive=f"route {seen.route}") as session:
            status = rollout_status(session, site.settings, seen.route)
            if status is None or (status.version, status.halt) != (seen.version, seen.halt):
                raise ConfigError("the rollout has changed since you opened it; read it again")
            switch = halting.resume if seen.halt else halting.halt
            switch(session, site.settings, seen.route, by=by, reason=_reason())
        return f"The {'resumption' if seen.halt else 'halt'} is on the record."

    _act(site, st.session_state.get(NAME, ""), decide)


def _reason() -> str:
    if not (reason := str(st.session_state[REASON]).strip()):
        raise ConfigError("give a reason")
    return reason.replace("\0", "")


def _require_unchanged(session: Session, seen: Alert) -> None:
    def held(alert: Alert) -> set[tuple[str, str | None]]:
        return set(map(identity, alert.findings))

    if held(alerts.find_alert(session, seen.id)) - held(seen):
        raise ConfigError("the alert has gained a finding since you opened it; read it again")


def _act(site: Site, typed_name: str, action: Callable[[str], str]) -> None:
    reader = current_reader(site.settings.dashboard)
    try:
        if reader is None or not reader.may_act:
            raise ConfigError("only a reviewer who is signed in may do this")
        if not (by := reader.signature(typed_name.replace("\0", ""))):
            raise ConfigError("give your name")
        done = action(by)
    except DriftmapError as error:
        st.session_state[OUTCOME] = f"Nothing was recorded: {error}.", "bad"
    else:
        st.session_state[OUTCOME] = done and (done, "good")
        st.session_state[REASON] = ""
