"""What runs, new baselines and the passing of time do to alerts."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict
from datetime import datetime

from sqlmodel import Session, col, select

from driftmap_auditor.alerts.changes import Occasion, blank, change, standing
from driftmap_auditor.alerts.history import stamp
from driftmap_auditor.alerts.states import Held, identity
from driftmap_auditor.model.findings import Finding, series_id
from driftmap_core.settings import Settings
from driftmap_core.store.tables.decisions import Decision
from driftmap_core.store.tables.runs import Result, Run

ACCEPTANCE_ENDED = "The time for which this breach was accepted is over."


def update(
    session: Session,
    settings: Settings,
    run: Run,
    result: Result,
    findings: Sequence[Finding],
    cleared: Collection[str],
) -> None:
    """Bring a route's alerts in line with a result, within the transaction that stores it."""
    at, measured = result.created_at, result.body["suites"]
    alerts, accepted = standing(session, run.route), _accepted(session, run.route, at)
    incidents = [finding for finding in findings if finding.incident]

    def stands(held: Held) -> bool:
        if held["kind"] != "inconclusive":
            return series_id(held) not in cleared
        if held["suite"] is None or not measured:
            return not measured
        return held["suite"] not in measured and _audits(settings, run.route, held["suite"])

    for suite in dict.fromkeys([*alerts, *(finding.suite for finding in incidents)]):
        alert = alerts.get(suite) or blank(run.route, suite, at)
        found = [_hold(f, at, run.id) for f in incidents if f.suite == suite]
        now_held = [_accept(held, accepted) for held in _merge(alert.findings, found, stands)]
        reason = "An audit found this." if found else "An audit no longer finds this."
        if not found and len(now_held) == len(alert.findings):
            reason = ACCEPTANCE_ENDED
        change(session, settings, alert, now_held, Occasion(at, reason, run.id))


def could_not_audit(
    session: Session, settings: Settings, route: str, summary: str, at: datetime
) -> None:
    """Alert on an audit that left no run: one that could not begin, or that was missed.

    It is the same finding as that of a run which could not measure, so the two page once.
    """
    alert = standing(session, route).get(None) or blank(route, None, at)
    found = _hold(Finding(kind="inconclusive", suite=None, summary=summary), at, None)
    held = _merge(alert.findings, [found], lambda _: True)
    change(session, settings, alert, held, Occasion(at, "An audit did not take place."))


def clear(
    session: Session,
    settings: Settings,
    route: str,
    measures: Collection[str],
    reason: str,
    at: datetime,
) -> None:
    """A new baseline settles the findings on these measures."""
    for alert in standing(session, route).values():
        left = [held for held in alert.findings if series_id(held) not in measures]
        change(session, settings, alert, left, Occasion(at, reason))


def retire(session: Session, settings: Settings, route: str, at: datetime) -> None:
    """Nothing else can resolve these. If the route comes back, its audits find what still holds."""
    for alert in standing(session, route).values():
        change(session, settings, alert, [], Occasion(at, "The route has left the config."))


def end_acceptances(session: Session, settings: Settings, route: str, at: datetime) -> None:
    """A breach that still stands when its acceptance ends pages again."""
    alerts, accepted = standing(session, route), _accepted(session, route, at)
    for alert in alerts.values():
        held = [_accept(finding, accepted) for finding in alert.findings]
        change(session, settings, alert, held, Occasion(at, ACCEPTANCE_ENDED))


def _audits(settings: Settings, route: str, suite: str) -> bool:
    return route not in settings.routes or suite in settings.routes[route].audit.suite_names


def _hold(finding: Finding, at: datetime, run_id: str | None) -> Held:
    plain: Held = json.loads(json.dumps(asdict(finding)))  # as it will come back from the store
    new = {"since": stamp(at), "run": run_id, "acknowledged": False, "accepted_until": None}
    return plain | new


def _merge(
    before: Sequence[Held], found: Sequence[Held], stands: Callable[[Held], bool]
) -> list[Held]:
    """A finding seen again takes the latest figures, and keeps its age and acknowledgement."""
    fresh = {identity(held): held for held in found}
    merged = []
    for held in before:
        if again := fresh.pop(identity(held), None):
            merged.append(again | {name: held[name] for name in ("since", "acknowledged")})
        elif stands(held):
            merged.append(held)
    return [*merged, *fresh.values()]


def _accepted(session: Session, route: str, at: datetime) -> dict[str, str]:
    """Until when each breach is accepted. It outlasts the alert: a measure can hover at a limit."""
    query = select(Decision).where(Decision.route == route, Decision.kind == "accept_breach")
    decisions = session.exec(query.order_by(col(Decision.decided_at)))
    latest = {measure: d.until for d in decisions for measure in d.details.get("measures", ())}
    return {measure: stamp(until) for measure, until in latest.items() if until and until > at}


def _accept(held: Held, accepted: dict[str, str]) -> Held:
    until = accepted.get(str(series_id(held))) if held["kind"] == "breach" else None
    return held | {"accepted_until": until}
