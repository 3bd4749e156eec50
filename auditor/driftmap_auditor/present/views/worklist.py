"""What needs a person, on all routes: each in one sentence, the worst first."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session

from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.sentinel import SENTINEL
from driftmap_auditor.model.verdicts import ROLLOUT
from driftmap_auditor.model.words import counted, country_name, day, listed, shortened
from driftmap_auditor.present.views.overview import HALTED, RETIRED, RouteView, alert_state
from driftmap_auditor.present.views.review import AlertedFinding, alert_findings, suite_clause
from driftmap_auditor.present.views.unmeasured import State
from driftmap_auditor.store.rollouts import Halt, RolloutStatus
from driftmap_core.store.tables.alerts import Alert, AlertState

_CAUSES = {
    "policy": "the likely cause is the route's policy",
    "config": "the likely cause is a change to the route's config",
    "upstream": "the likely cause is the model behind the bot",
    "unknown": "the cause is not known",
}
_STEPS = {
    "policy": "read the replies, then correct the policy or accept the result",
    "config": "read the replies, then undo that change or accept the result",
    "upstream": "read the replies, then raise it with the model's vendor or accept the result",
    "unknown": "read the replies, then find the cause or accept the result",
}
MAX_REASON = 120  # characters
_STATES = (AlertState.OPEN, AlertState.ACKNOWLEDGED, AlertState.ACCEPTED)


@dataclass(frozen=True)
class Task:
    route: str
    state: State
    since: datetime
    happened: str
    """What happened, and to whom."""
    cause: str
    step: str
    rank: tuple[int, ...]
    """The lowest is the worst."""
    alert: Alert | None = None
    finding: AlertedFinding | None = None
    """The one whose figure the sentence gives."""


def tasks(session: Session, views: Sequence[RouteView]) -> list[Task]:
    """Open before decided; then unequal treatment, a broken limit, and drift; then the oldest."""
    found = []
    for view in (view for view in views if view.state != RETIRED):
        standing = [alert for alert in view.alerts if alert.kind != "inconclusive"]
        harm = next((alert for alert in standing if alert.suite == ROLLOUT), None)
        if view.halted and view.halted.halt:
            found.append(_halted(view.halted, view.halted.halt, harm))
            standing = [alert for alert in standing if alert is not harm]
        found += [_task(session, alert) for alert in standing]
    return sorted(found, key=lambda task: (task.rank, task.since))


def unmeasured(views: Sequence[RouteView]) -> list[tuple[str, State, Alert | None]]:
    """By route, what could not be measured. An alert stands in for the state that it explains."""
    found: list[tuple[str, State, Alert | None]] = []
    for view in (view for view in views if view.state != RETIRED):
        failed = [alert for alert in view.alerts if alert.kind == "inconclusive"]
        found += [(view.name, alert_state(a)._replace(why=a.summary), a) for a in failed]
        said = [each["summary"] for alert in failed for each in alert.findings]
        found += [
            (view.name, state, None)
            for state in view.unmeasured
            if not any(summary in state.why for summary in said)
        ]
    return sorted(found, key=lambda each: each[1].tone != "warn")


def headline(views: Sequence[RouteView], to_do: Sequence[Task]) -> str:
    current = [view for view in views if view.state != RETIRED]

    def some(*tones: str) -> tuple[str, bool]:
        names = [view.name for view in current if view.state.tone in tones]
        if "bad" in tones:
            names = list(dict.fromkeys([*names, *(task.route for task in to_do)]))
        many = f"{len(names)} of {counted(len(current), 'route')}" if names else ""
        return (f"The route {names[0]}", True) if len(names) == 1 else (many, False)

    if (who := some("bad", "warn"))[0]:
        return f"{who[0]} {'needs' if who[1] else 'need'} attention."
    if some("busy")[0]:
        return "A first audit is running. The pages fill as its answers arrive."
    if not any(view.latest.audits for view in current):
        return "Nothing has been audited yet."
    if (who := some("plain"))[0]:
        return f"No alert is open. {who[0]} cannot yet be judged for drift."
    return "No route has drifted or breached a limit."


def _halted(rollout: RolloutStatus, halt: Halt, alert: Alert | None) -> Task:
    """It comes after open alerts on what users get, since no user gets the candidate."""
    happened = f"the rollout of the new policy {rollout.candidate} is halted, and no user gets it"
    cause = f"{halt.by} halted it (“{shortened(halt.reason, MAX_REASON)}”)"
    if harm := alert_findings(alert)[0] if alert else None:
        cause = f"an audit found that it harms {harm.details.get('whom') or 'users'}"
    step = "read the replies, then correct the new policy, remove it or resume the rollout"
    return Task(rollout.route, HALTED, halt.at, happened, cause, step, (0, 2), alert, harm)


def _task(session: Session, alert: Alert) -> Task:
    findings = [each for each in alert_findings(alert) if each.kind != "inconclusive"]
    lead, stored = findings[0], next(f for f in alert.findings if f["kind"] != "inconclusive")
    happened = _clause(session, lead)
    who = _affected(findings)
    if not (who.removeprefix("users ") in happened or (lead.group and len(findings) == 1)):
        happened += f", which affects {who}"
    cause = _CAUSES[lead.cause]
    if lead.cause == "upstream" and (model := lead.details.get("changed", {}).get("model")):
        cause = f"the likely cause is a new model behind the bot ({model['after'] or 'unnamed'})"
    elif lead.cause == "policy" and "policy" in lead.details.get("changed", {}):
        cause = "the likely cause is a change to the route's policy"
    step = _STEPS[lead.cause]
    if alert.state == AlertState.ACKNOWLEDGED:
        step = f"whoever acknowledged it should {step}"
    elif alert.accepted_until and alert.state == AlertState.ACCEPTED:
        step = f"settle it before its acceptance ends on {day(alert.accepted_until)}"
    breaches = [each for each in findings if each.kind == "breach"]
    rank = _STATES.index(AlertState(alert.state)), not any(f.group for f in breaches), not breaches
    since = datetime.fromisoformat(lead.details.get("since", stored["since"]))
    return Task(alert.route, alert_state(alert), since, happened, cause, step, rank, alert, lead)


def _clause(session: Session, finding: AlertedFinding) -> str:
    """What happened: the suite's own plain words, else the start of the finding's sentence."""
    if finding.suite == SENTINEL:
        return "the bot's replies to the same prompts are unlike its earlier ones"
    if candidate := finding.details.get("candidate"):
        whom = finding.details.get("whom") or "users"
        return f"the new policy {candidate}, which some users get, harms {whom}"
    if own := suite_clause(session, finding):
        return own
    text = finding.summary.partition(" since ")[0].partition(". ")[0].rstrip(",.")
    text = text.rpartition("most clearly, ")[2].replace(", and has been past", ", past")
    return text[:1].lower() + text[1:]


def _affected(findings: Sequence[Finding]) -> str:
    """A measure with the policy off is the model's own, so it reaches every country."""
    if all(each.country for each in findings):
        names = dict.fromkeys(country_name(str(each.country)) for each in findings)
        return f"users in {listed(list(names))}"
    if all(each.group for each in findings):
        groups = dict.fromkeys(f"{each.attribute} “{each.group}”" for each in findings)
        return f"users of {listed(list(groups))}"
    return "users in every audited country"
