"""A rollout's one alert, whose `suite` is `rollout`. It holds the harms of one candidate."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlmodel import Session

from driftmap_auditor.alerts.changes import (
    ChangeContext,
    empty_alert,
    lock_unresolved,
    set_findings,
)
from driftmap_auditor.alerts.lifecycle import accepted_breaches, merge_findings, with_acceptance
from driftmap_auditor.alerts.states import alert_finding
from driftmap_auditor.model.findings import Finding, series_id
from driftmap_auditor.model.verdicts import ROLLOUT
from driftmap_auditor.store.rollouts import version_of
from driftmap_core.settings import Settings


def update_from_candidate(
    session: Session,
    settings: Settings,
    route: str,
    harms: Sequence[Finding],
    cleared: Collection[str],
    context: ChangeContext,
) -> None:
    alert = lock_unresolved(session, route).get(ROLLOUT) or empty_alert(route, ROLLOUT, context.at)
    found = [alert_finding(finding, context.at, context.run_id) for finding in harms]
    merged = merge_findings(alert.findings, found, lambda entry: series_id(entry) not in cleared)
    accepted = accepted_breaches(session, route, context.at)
    set_findings(session, settings, alert, [with_acceptance(e, accepted) for e in merged], context)


def resolve_rollout(
    session: Session, settings: Settings, route: str, context: ChangeContext
) -> None:
    if alert := lock_unresolved(session, route).get(ROLLOUT):
        set_findings(session, settings, alert, [], context)


def resolve_replaced_rollout(
    session: Session, settings: Settings, route: str, versions: Collection[str], at: datetime
) -> None:
    """Resolves the alert unless its candidate is one of these `versions`."""
    alert = lock_unresolved(session, route).get(ROLLOUT)
    if alert and version_of(alert.findings[0]["details"]["candidate"]) not in versions:
        context = ChangeContext(at, "The candidate is no longer being rolled out.")
        set_findings(session, settings, alert, [], context)
