"""What a reviewer needs in order to judge an alert."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from itertools import groupby
from typing import Any

from sqlmodel import Session, col, select

from driftmap_auditor import compare
from driftmap_auditor.charts import Band, Point
from driftmap_auditor.model.figures import axis_title, digits_of
from driftmap_auditor.model.filters import ProbeFilter
from driftmap_auditor.model.findings import Finding, series_id
from driftmap_auditor.model.words import counted, day
from driftmap_auditor.present import comparing
from driftmap_auditor.present.views import history
from driftmap_auditor.present.views.filters import display_of
from driftmap_auditor.present.views.words import policy_name, unit_note
from driftmap_auditor.store import runs
from driftmap_auditor.suites import suite_title
from driftmap_core.store.tables.alerts import Alert
from driftmap_core.store.tables.decisions import Decision, DecisionKind
from driftmap_core.store.tables.drift import Tally
from driftmap_core.store.tables.runs import Question, Run

Item = Mapping[str, Any]
"""An entry of `items` in a finding's details."""

MAX_DECISIONS = 100
DECISIONS: dict[str, str] = {
    DecisionKind.ACKNOWLEDGE: "Acknowledged an alert",
    DecisionKind.BASELINE: "Accepted a new baseline",
    DecisionKind.ACCEPT_BREACH: "Accepted a breach",
    DecisionKind.AUDIT_NOW: "Asked for an audit",
    DecisionKind.RELEARN: "Had the sentinel learn the bot afresh",
    DecisionKind.HALT: "Halted a rollout",
    DecisionKind.RESUME: "Resumed a rollout",
    DecisionKind.PROMOTE: "Started baselines from a promoted candidate",
}
CAUSES = {
    "policy": "Our policy changed.",
    "config": "The route's config changed.",
    "upstream": "The model behind the route changed, through no change of ours.",
    "unknown": "The audits cannot tell what caused it.",
}


@dataclass(frozen=True, kw_only=True)
class AlertedFinding(Finding):
    run: str | None
    """The run that last found it."""

    @property
    def id(self) -> str | None:
        """That of its series. None for `inconclusive`."""
        return series_id(vars(self))


def alert_findings(alert: Alert) -> list[AlertedFinding]:
    names = [field.name for field in fields(AlertedFinding)]
    return [AlertedFinding(**{n: each[n] for n in names if n in each}) for each in alert.findings]


@dataclass(frozen=True)
class MeasureTrend:
    """A measure over time, with the baseline or limit that it was tested against."""

    points: list[Point]
    bands: list[Band]
    axis: str
    digits: int


def measure_trend(
    session: Session, route: str, measure: compare.WatchedMeasure, link: history.RunLink
) -> MeasureTrend:
    past = compare.measure_history(session, route, measure.id)
    points = [
        Point(p.at, p.value, p.low, p.high, found=p.finding, href=link(p.run_id)) for p in past
    ]
    unit, is_position = measure.unit, any(point.position for point in past)
    axis = f"Distance from the baseline ({unit})" if is_position else axis_title(unit)
    return MeasureTrend(points, list(_baselines(past, digits_of(unit))), axis, digits_of(unit))


def _baselines(past: Sequence[compare.Point], digits: int) -> Iterator[Band]:
    """One band for each stretch of audits whose baselines round to the same value."""

    def level(point: compare.Point) -> float | None:
        return None if point.baseline is None else round(point.baseline, digits)

    stretches = [list(run) for _, run in groupby(past, key=level)]
    for stretch, following in zip(stretches, [*stretches[1:], past[-1:]], strict=False):
        if (value := stretch[-1].baseline) is not None:
            yield Band(stretch[0].at, following[0].at, value)


def limit_trend(session: Session, breach: Finding, link: history.RunLink) -> MeasureTrend | None:
    """The stored figure that a limit is set on."""
    details = breach.details
    name = details["name"]
    if (run := session.get(Run, details.get("run", ""))) is None:
        return None
    country = None if breach.group else breach.country  # a gap is between groups
    past = history.figure_history(
        session, run, str(breach.suite), name, country=country, arm="on", link=link
    )
    since = datetime.fromisoformat(details["since"])
    points = [
        replace(point, series="", found=point.at >= since and (point.value or 0) > details["limit"])
        for point in past.points
    ]
    if not points:
        return None
    limit = Band(points[0].at, points[-1].at, details["limit"], name="limit")
    return MeasureTrend(points, [limit], past.axis, past.digits)


def measure_names(measures: Sequence[compare.WatchedMeasure]) -> dict[str, str]:
    """By id. A measure that the route's audit no longer takes says when it was last taken."""
    return {
        m.id: m.label.replace("`", "")
        + f" ({m.profile}, last on {day(m.seen_at)})" * (not m.routine)
        for m in measures
    }


def no_alert_headline(measures: Sequence[compare.WatchedMeasure], latest: Run) -> tuple[str, str]:
    """A headline and a note, for a route with no alert."""
    watched = [measure for measure in measures if measure.routine] or measures
    if latest.profile == "starter":
        return "No alert is open, but these audits are too small to show drift.", (
            "Monitor with `profile: standard` under the route's `audit:`."
        )
    if filling := [len(measure.baseline_runs) for measure in watched if measure.provisional]:
        return "No alert is open, but the baseline is still provisional.", (
            f"It has {min(filling)} of its {compare.FULL_BASELINE} audits; until it has them all, "
            "only a large change can show."
        )
    count = counted(len(watched), "measure")
    return f"No alert is open: none of {count} has drifted.", f"As of {day(latest.started_at)}."


def suite_clause(session: Session, finding: AlertedFinding) -> str | None:
    """What happened, in the suite's own plain words, if it has any."""
    run = session.get(Run, finding.run) if finding.run else None
    if not (run and (key := run.contexts.get(str(finding.suite)))):
        return None
    context = json.loads(runs.load_text(session, key))
    return display_of(finding.suite).finding_clause(finding, context)


def what_changed(session: Session, finding: Finding) -> tuple[list[str], list[str]]:
    """Sentences, and the lines that differ if the policy is among the changes."""
    sentences, lines = [], []
    for name, change in finding.details.get("changed", {}).items():
        before, after = change["before"], change["after"]
        if name == "policy":
            sentences.append(f"The route went from {policy_name(before)} to {policy_name(after)}.")
            lines = comparing.policy_difference(session, before, after)
        elif name == "model":
            sentences.append(
                f"The upstream reported the model {before or 'unnamed'}, and now {after}."
            )
        else:
            sentences.append(f"The {name.replace('_', ' ')} changed.")
    return sentences, lines


def item_question(session: Session, finding: Finding, item: Item) -> Question | None:
    """That of the item's cell that moved most."""
    query = select(Question).where(Question.suite == finding.suite, Question.cell == item["cell"])
    return session.exec(query).first()


def item_probes(finding: Finding, item: Item, question: Question | None) -> ProbeFilter:
    """The probes in which an item moved, with those that confirmed it."""
    kept, tags = display_of(finding.suite).item_tags, question.tags if question else {}
    return ProbeFilter(
        arm=finding.policy,
        country=finding.country,
        item=item["item"],
        tags={name: tags[name] for name in kept if name in tags},
        confirming=None,
    )


def read_as(finding: Finding, example: Mapping[str, Any]) -> str | None:
    """The class of a reply that a finding quotes or, for a number, its cell's mean."""
    if "mean" in example:
        unit = finding.details["unit"]
        if unit_note(unit):  # a scale that means nothing for one question
            return None
        return f"{example['class']}{'%' if unit == 'percent' else f' {unit}'} on average"
    return display_of(finding.suite).class_label(example["class"])


def last_conclusive(session: Session, route: str, suite: str | None) -> Run | None:
    """The audit that a new baseline would start from: of one suite, or of any."""
    query = select(Run).join(Tally, col(Tally.run_id) == Run.id)
    query = query.where(Tally.route == route, col(Tally.problem).is_(None))
    query = query.where(Tally.suite == suite) if suite else query
    return session.exec(query.order_by(col(Tally.at).desc()).limit(1)).first()


def decisions(session: Session, route: str) -> Sequence[Decision]:
    """The newest first."""
    query = select(Decision).where(Decision.route == route)
    return session.exec(query.order_by(col(Decision.decided_at).desc()).limit(MAX_DECISIONS)).all()


def describe_decision(decision: Decision) -> str:
    what = DECISIONS.get(decision.kind, decision.kind)
    if suites := decision.details.get("suites"):
        what += f" for {', '.join(suite_title(name).lower() for name in suites)}"
    return f"{what} until {day(decision.until)}" if decision.until else what
