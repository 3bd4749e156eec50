"""Updates alerts after a sentinel check.

A change has an alert of its own, whose `suite` is `sentinel`. What audits find while it stands
joins that alert; see `lifecycle.update`.
"""

from dataclasses import asdict
from datetime import datetime

from sqlmodel import Session

from driftmap_auditor.alerts.changes import (
    ChangeContext,
    empty_alert,
    lock_unresolved,
    set_findings,
)
from driftmap_auditor.alerts.history import list_alerts
from driftmap_auditor.alerts.states import AlertFinding, alert_finding, is_sentinel_change
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.sentinel import SENTINEL, CheckDetails
from driftmap_core.settings import Settings
from driftmap_core.store.tables.sentinel import CheckStatus, SentinelCheck


def update_from_check(session: Session, settings: Settings, check: SentinelCheck) -> None:
    """Within the transaction that stores the check."""
    alerts, status = lock_unresolved(session, check.route), check.status

    def replace_findings(suite: str | None, findings: list[AlertFinding], reason: str) -> None:
        alert = alerts.get(suite) or empty_alert(check.route, suite, check.at)
        set_findings(session, settings, alert, findings, ChangeContext(check.at, reason))

    # The alert of audits that cannot measure, so that one outage or spent budget pages once.
    failures = alerts[None].findings if None in alerts else []
    if status == CheckStatus.INCONCLUSIVE:
        if not failures:
            replace_findings(None, [_failure(check)], "A sentinel check could not measure.")
        return
    others = [finding for finding in failures if "check" not in finding["details"]]
    replace_findings(None, others, "A sentinel check has measured again.")

    held = alerts[SENTINEL].findings if SENTINEL in alerts else []
    joined = [finding for finding in held if not is_sentinel_change(finding)]
    if status == CheckStatus.CHANGED:
        if joined == held:
            replace_findings(SENTINEL, [_change(check), *held], "A sentinel check found this.")
    elif status == CheckStatus.STEADY:
        replace_findings(SENTINEL, joined, "The bot's replies are again like those learnt.")
    else:
        replace_findings(
            SENTINEL, joined, "The sentinel is learning afresh after a change of ours."
        )


def sentinel_change(session: Session, route: str) -> AlertFinding | None:
    """The finding of a change that stands."""
    held = (finding for alert in list_alerts(session, route) for finding in alert.findings)
    return next(filter(is_sentinel_change, held), None)


def unaudited_change_since(session: Session, route: str) -> datetime | None:
    change = sentinel_change(session, route)
    if change is None or "audit" in change["details"]:
        return None
    return datetime.fromisoformat(change["since"])


def _failure(check: SentinelCheck) -> AlertFinding:
    details = {"check": check.id}
    finding = Finding(kind="inconclusive", suite=None, summary=check.summary, details=details)
    return alert_finding(finding, check.at, None)


def _change(check: SentinelCheck) -> AlertFinding:
    examples = CheckDetails.from_json(check.details).examples
    finding = Finding(
        kind="drift",
        suite=SENTINEL,
        policy="on",
        cause="upstream",
        summary=check.summary,
        measure=SENTINEL,
        details={"check": check.id, "replies": list(map(asdict, examples))},
    )
    return alert_finding(finding, check.at, None)
