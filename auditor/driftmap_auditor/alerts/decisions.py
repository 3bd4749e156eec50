"""What a reviewer can do about an alert. Each raises `ConfigError` where it makes no sense."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from sqlmodel import Session

from driftmap_auditor.alerts.changes import ChangeContext, lock_unresolved, set_findings
from driftmap_auditor.alerts.history import find_alert, utc_timestamp
from driftmap_auditor.evidence import chain
from driftmap_auditor.model.findings import series_id
from driftmap_core.clock import new_id, now
from driftmap_core.errors import ConfigError
from driftmap_core.settings import Settings
from driftmap_core.store.tables.alerts import Alert, AlertState
from driftmap_core.store.tables.decisions import Decision, DecisionKind

MAX_REASON = 4000  # characters
MAX_ACCEPTANCE = timedelta(days=5 * 366)


def acknowledge(
    session: Session,
    settings: Settings,
    alert_id: str,
    *,
    by: str,
    reason: str,
    at: datetime | None = None,
) -> Decision:
    """Marks the alert's present findings as acknowledged. A new finding reopens it."""
    alert = _unresolved(session, alert_id)
    if alert.state != AlertState.OPEN:
        raise ConfigError(f"this alert is already {alert.state}")
    decision = record_decision(
        session, settings, alert.route, DecisionKind.ACKNOWLEDGE, alert.id, by, reason, at or now()
    )
    findings = [f if f["accepted_until"] else f | {"acknowledged": True} for f in alert.findings]
    set_findings(session, settings, alert, findings, change_context(decision, "Acknowledged"))
    return decision


def accept_breach(
    session: Session,
    settings: Settings,
    alert_id: str,
    *,
    by: str,
    reason: str,
    until: date,
    at: datetime | None = None,
) -> Decision:
    """Silences the alert's present breaches until then. A date means its start, in UTC."""
    alert, at = _unresolved(session, alert_id), at or now()
    end = until if isinstance(until, datetime) else datetime.combine(until, time(), UTC)
    breaches = [series_id(f) for f in alert.findings if f["kind"] == "breach"]
    if not breaches:
        raise ConfigError(
            "this alert holds no breach of a limit; acknowledge it, or accept drift as the new "
            "normal with `driftmap baseline`"
        )
    if not at < end <= at + MAX_ACCEPTANCE:
        raise ConfigError("accept a breach until a date after today, and within five years")
    terms = {"until": end, "details": {"measures": breaches}}
    decision = record_decision(
        session,
        settings,
        alert.route,
        DecisionKind.ACCEPT_BREACH,
        alert.id,
        by,
        reason,
        at,
        **terms,
    )
    acceptance = {"accepted_until": utc_timestamp(end), "acknowledged": False}
    findings = [f | acceptance if f["kind"] == "breach" else f for f in alert.findings]
    set_findings(
        session,
        settings,
        alert,
        findings,
        change_context(decision, f"Accepted until {end:%Y-%m-%d}"),
    )
    return decision


def _unresolved(session: Session, alert_id: str) -> Alert:
    alert = find_alert(session, alert_id)
    if alert.id not in [other.id for other in lock_unresolved(session, alert.route).values()]:
        raise ConfigError("this alert is already resolved")
    return alert


def record_decision(
    session: Session,
    settings: Settings,
    route: str,
    kind: DecisionKind,
    subject: str,
    by: str,
    reason: str,
    at: datetime,
    **terms: Any,
) -> Decision:
    for name, text in (("a name", by), ("a reason", reason)):
        if not text.strip() or len(text) > MAX_REASON or "\0" in text:
            raise ConfigError(f"a decision needs {name}, as text of 1 to {MAX_REASON:,} characters")
    decision = Decision(
        id=new_id(at),
        route=route,
        kind=kind,
        subject=subject,
        decided_by=by.strip(),
        reason=reason.strip(),
        decided_at=at,
        **terms,
    )
    session.add(decision)
    chain.append(session, settings, decision)
    return decision


def change_context(decision: Decision, action: str) -> ChangeContext:
    reason = f"{action} by {decision.decided_by}: {decision.reason}"
    return ChangeContext(decision.decided_at, reason, decision_id=decision.id)
