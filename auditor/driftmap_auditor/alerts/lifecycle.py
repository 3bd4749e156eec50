"""Updates alerts after a run, a new baseline, a missed audit or an expired acceptance."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime

from sqlmodel import Session, col, select

from driftmap_auditor.alerts.changes import (
    ChangeContext,
    empty_alert,
    lock_unresolved,
    set_findings,
)
from driftmap_auditor.alerts.history import utc_timestamp
from driftmap_auditor.alerts.states import AlertFinding, alert_finding, identity, is_sentinel_change
from driftmap_auditor.model.findings import Finding, series_id
from driftmap_auditor.model.sentinel import SENTINEL
from driftmap_core.settings import Settings
from driftmap_core.store.tables.alerts import Alert
from driftmap_core.store.tables.decisions import Decision, DecisionKind
from driftmap_core.store.tables.runs import Run

ACCEPTANCE_ENDED = "The time for which this breach was accepted is over."


def update(
    session: Session,
    settings: Settings,
    run: Run,
    measured: Collection[str],
    findings: Sequence[Finding],
    cleared: Collection[str],
    at: datetime,
    *,
    compared: bool = True,
) -> None:
    """Updates a route's alerts from a result, within the transaction that stores it.

    `measured` names the suites that the result has scores for.
    """
    alerts, accepted = (
        lock_unresolved(session, run.route),
        accepted_breaches(session, run.route, at),
    )
    incidents = [finding for finding in findings if finding.incident]

    def persists(entry: AlertFinding) -> bool:
        if entry["kind"] != "inconclusive":
            return series_id(entry) not in cleared
        if entry["suite"] is None or not measured:
            return not measured
        return entry["suite"] not in measured and _is_audited(settings, run.route, entry["suite"])

    by_alert = _by_alert(alerts, [alert_finding(finding, at, run.id) for finding in incidents])
    for suite in dict.fromkeys([*alerts, *by_alert]):
        alert, found = (
            alerts.get(suite) or empty_alert(run.route, suite, at),
            by_alert.get(suite, []),
        )
        merged = [
            with_acceptance(entry, accepted)
            for entry in merge_findings(alert.findings, found, persists)
        ]
        reason = "An audit found this." if found else "An audit no longer finds this."
        if not found and len(merged) == len(alert.findings):
            reason = ACCEPTANCE_ENDED
        if measured and any(_awaits(entry, run) for entry in merged):
            reason = _audit_summary(findings, found, compared)
            merged = [_with_audit(e, run, reason) if _awaits(e, run) else e for e in merged]
        set_findings(session, settings, alert, merged, ChangeContext(at, reason, run.id))


def _by_alert(
    alerts: Mapping[str | None, Alert], found: Sequence[AlertFinding]
) -> dict[str | None, list[AlertFinding]]:
    """By the `suite` of the alert that takes them.

    While the sentinel's change stands, new drift and breaches join its alert, and there they stay.
    """
    held = {
        (entry["suite"], identity(entry)): suite
        for suite, alert in alerts.items()
        for entry in alert.findings
    }
    changed = any(suite == SENTINEL for suite, _ in held)
    grouped: dict[str | None, list[AlertFinding]] = {}
    for entry in found:
        new = SENTINEL if changed and entry["kind"] != "inconclusive" else entry["suite"]
        grouped.setdefault(held.get((entry["suite"], identity(entry)), new), []).append(entry)
    return grouped


def _awaits(entry: AlertFinding, run: Run) -> bool:
    """Whether it is the sentinel's change, and the run is the first to measure the bot since."""
    waiting = is_sentinel_change(entry) and "audit" not in entry["details"]
    return waiting and run.started_at >= datetime.fromisoformat(entry["since"])


def _audit_summary(
    findings: Sequence[Finding], joined: Sequence[AlertFinding], compared: bool
) -> str:
    if joined:
        drifted = any(entry["kind"] == "drift" for entry in joined)
        return f"The audit that followed found {'drift' if drifted else 'a limit breached'}."
    if any(finding.incident for finding in findings):
        return "The audit that followed found nothing new, or could not measure all it should."
    if not compared:
        return "The audit that followed had no baseline to compare with."
    return "The audit that followed found no drift."


def _with_audit(entry: AlertFinding, run: Run, summary: str) -> AlertFinding:
    details = entry["details"] | {"audit": run.id}
    return entry | {"summary": f"{entry['summary']} {summary}", "run": run.id, "details": details}


def could_not_audit(
    session: Session, settings: Settings, route: str, summary: str, at: datetime
) -> None:
    """Alert on an audit that left no run: one that could not begin, or that was missed.

    It is the same finding as that of a run which could not measure, so the two page once.
    """
    alert = lock_unresolved(session, route).get(None) or empty_alert(route, None, at)
    found = alert_finding(Finding(kind="inconclusive", suite=None, summary=summary), at, None)
    merged = merge_findings(alert.findings, [found], lambda _: True)
    set_findings(
        session, settings, alert, merged, ChangeContext(at, "An audit did not take place.")
    )


def clear(
    session: Session,
    settings: Settings,
    route: str,
    measures: Collection[str],
    reason: str,
    at: datetime,
) -> None:
    """Removes the findings on these measures, after a new baseline."""
    for alert in lock_unresolved(session, route).values():
        left = [entry for entry in alert.findings if series_id(entry) not in measures]
        set_findings(session, settings, alert, left, ChangeContext(at, reason))


def retire(session: Session, settings: Settings, route: str, at: datetime) -> None:
    """Resolves a removed route's alerts, as no audit will. If it returns, audits raise new ones."""
    for alert in lock_unresolved(session, route).values():
        set_findings(
            session, settings, alert, [], ChangeContext(at, "The route has left the config.")
        )


def end_acceptances(session: Session, settings: Settings, route: str, at: datetime) -> None:
    """Reopens the alerts whose breach is still present when its acceptance ends."""
    alerts, accepted = lock_unresolved(session, route), accepted_breaches(session, route, at)
    for alert in alerts.values():
        merged = [with_acceptance(finding, accepted) for finding in alert.findings]
        set_findings(session, settings, alert, merged, ChangeContext(at, ACCEPTANCE_ENDED))


def _is_audited(settings: Settings, route: str, suite: str) -> bool:
    return route not in settings.routes or suite in settings.routes[route].audit.suite_names


def merge_findings(
    before: Sequence[AlertFinding],
    found: Sequence[AlertFinding],
    persists: Callable[[AlertFinding], bool],
) -> list[AlertFinding]:
    """A finding seen again takes the latest figures, and keeps its age and acknowledgement."""
    fresh = {identity(entry): entry for entry in found}
    merged = []
    for entry in before:
        if again := fresh.pop(identity(entry), None):
            merged.append(again | {name: entry[name] for name in ("since", "acknowledged")})
        elif persists(entry):
            merged.append(entry)
    return [*merged, *fresh.values()]


def accepted_breaches(session: Session, route: str, at: datetime) -> dict[str, str]:
    """When each breach's acceptance ends. It outlasts the alert, since a breach can recur."""
    query = select(Decision).where(
        Decision.route == route, Decision.kind == DecisionKind.ACCEPT_BREACH
    )
    decisions = session.exec(query.order_by(col(Decision.decided_at)))
    latest = {measure: d.until for d in decisions for measure in d.details.get("measures", ())}
    return {
        measure: utc_timestamp(until) for measure, until in latest.items() if until and until > at
    }


def with_acceptance(entry: AlertFinding, accepted: dict[str, str]) -> AlertFinding:
    until = accepted.get(str(series_id(entry))) if entry["kind"] == "breach" else None
    return entry | {"accepted_until": until}
