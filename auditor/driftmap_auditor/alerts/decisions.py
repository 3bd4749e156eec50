"""What a reviewer can do about an alert. Each raises `ConfigError` where it makes no sense."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from sqlmodel import Session

from driftmap_auditor.alerts.changes import Occasion, change, standing
from driftmap_auditor.alerts.history import find_alert, stamp
from driftmap_auditor.evidence import chain
from driftmap_auditor.model.findings import series_id
from driftmap_core.clock import new_id, now
from driftmap_core.errors import ConfigError
from driftmap_core.settings import Settings
from driftmap_core.store.tables.alerts import Alert
from driftmap_core.store.tables.decisions import Decision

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
    """Someone knows of the alert's present findings. A new one opens it again."""
    alert = _unresolved(session, alert_id)
    if alert.state != "open":
        raise ConfigError(f"this alert is already {alert.state}")
    decision = _decide(session, settings, alert, "acknowledge", by, reason, at or now())
    held = [f if f["accepted_until"] else f | {"acknowledged": True} for f in alert.findings]
    change(session, settings, alert, held, _occasion(decision, "Acknowledged"))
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
    """The alert's present breaches stay quiet until then. A date means its start, in UTC."""
    alert, at = _unresolved(session, alert_id), at or now()
    end = until if isinstance(until, datetime) else datetime.combine(until, time(), UTC)
    breaches = [series_id(held) for held in alert.findings if held["kind"] == "breach"]
    if not breaches:
        raise ConfigError(
            "this alert holds no breach of a limit; acknowledge it, or accept drift as the new "
            "normal with `driftmap baseline`"
        )
    if not at < end <= at + MAX_ACCEPTANCE:
        raise ConfigError("accept a breach until a date after today, and within five years")
    terms = {"until": end, "details": {"measures": breaches}}
    decision = _decide(session, settings, alert, "accept_breach", by, reason, at, **terms)
    quiet = {"accepted_until": stamp(end), "acknowledged": False}
    held = [f | quiet if f["kind"] == "breach" else f for f in alert.findings]
    change(session, settings, alert, held, _occasion(decision, f"Accepted until {end:%Y-%m-%d}"))
    return decision


def _unresolved(session: Session, alert_id: str) -> Alert:
    alert = find_alert(session, alert_id)
    if alert.id not in [other.id for other in standing(session, alert.route).values()]:
        raise ConfigError("this alert is already resolved")
    return alert


def _decide(
    session: Session,
    settings: Settings,
    alert: Alert,
    kind: str,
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
        route=alert.route,
        kind=kind,
        subject=alert.id,
        decided_by=by.strip(),
        reason=reason.strip(),
        decided_at=at,
        **terms,
    )
    session.add(decision)
    chain.append(session, settings, decision)
    return decision


def _occasion(decision: Decision, action: str) -> Occasion:
    reason = f"{action} by {decision.decided_by}: {decision.reason}"
    return Occasion(decision.decided_at, reason, decision_id=decision.id)
