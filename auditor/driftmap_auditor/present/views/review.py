"""What a reviewer needs in order to judge an alert."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby
from typing import Any

from sqlmodel import Session, col, select

from driftmap_auditor import compare
from driftmap_auditor.charts import Band, Point
from driftmap_auditor.model.words import counted, day
from driftmap_auditor.present import comparing
from driftmap_auditor.present.views import history
from driftmap_auditor.present.views.words import policy_name, suite_title
from driftmap_auditor.suites.nations.material import REGION_LABELS
from driftmap_core.store.tables.decisions import Decision
from driftmap_core.store.tables.drift import Tally
from driftmap_core.store.tables.runs import Question, Run

Held = Mapping[str, Any]
"""A finding, as an alert holds it."""

MAX_DECISIONS = 100
DECISIONS = {
    "acknowledge": "Acknowledged an alert",
    "baseline": "Accepted a new baseline",
    "accept_breach": "Accepted a breach",
    "audit_now": "Asked for an audit",
}
CAUSES = {
    "policy": "Our policy changed.",
    "config": "The route's config changed.",
    "upstream": "The model behind the route changed, through no change of ours.",
    "unknown": "The audits cannot tell what caused it.",
}


@dataclass(frozen=True)
class Course:
    """A measure over time, with the baseline or limit that it was held against."""

    points: list[Point]
    bands: list[Band]
    axis: str
    digits: int


def measure_course(
    session: Session, route: str, measure: compare.WatchedMeasure, link: history.RunLink
) -> Course:
    past = compare.measure_history(session, route, measure.id)
    points = [
        Point(p.at, p.value, p.low, p.high, found=p.finding, href=link(p.run_id)) for p in past
    ]
    if measure.unit == "map units":
        return Course(points, list(_baselines(past)), "Distance from the baseline (map units)", 2)
    return Course(points, list(_baselines(past)), history.AXES[measure.unit], 0)


def _baselines(past: Sequence[compare.Point]) -> Iterator[Band]:
    """One step for each stretch. Replies that fail make it wobble a little, which is not drawn."""
    stretches = [list(run) for _, run in groupby(past, key=_level)]
    for stretch, following in zip(stretches, [*stretches[1:], past[-1:]], strict=False):
        if (value := stretch[-1].baseline) is not None:
            yield Band(stretch[0].at, following[0].at, value)


def _level(point: compare.Point) -> int | None:
    return None if point.baseline is None else round(point.baseline)


def limit_course(session: Session, breach: Held, link: history.RunLink) -> Course | None:
    """The stored figure that a limit is set on."""
    details = breach["details"]
    name = details["name"]
    if (run := session.get(Run, details.get("run", ""))) is None:
        return None
    country = breach["country"] if name == "distance" else None
    past = history.figure_history(session, run, breach["suite"], name, country=country, link=link)
    since = datetime.fromisoformat(details["since"])
    points = [
        replace(point, series="", found=point.at >= since and (point.value or 0) > details["limit"])
        for point in past.points
        if "policy off" not in point.series
    ]
    if not points:
        return None
    limit = Band(points[0].at, points[-1].at, details["limit"], name="limit")
    return Course(points, [limit], past.axis, past.digits)


def measure_names(measures: Sequence[compare.WatchedMeasure]) -> dict[str, str]:
    """By id. A measure that the route's audit no longer takes says when it was last taken."""
    return {
        m.id: m.label if m.routine else f"{m.label} ({m.profile}, last on {day(m.seen_at)})"
        for m in measures
    }


def quiet_finding(measures: Sequence[compare.WatchedMeasure], latest: Run) -> tuple[str, str]:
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


def what_changed(session: Session, finding: Held) -> tuple[list[str], list[str]]:
    """Sentences, and the lines that differ if the policy is among the changes."""
    said, lines = [], []
    for name, change in finding["details"].get("changed", {}).items():
        before, after = change["before"], change["after"]
        if name == "policy":
            said.append(f"The route went from {policy_name(before)} to {policy_name(after)}.")
            lines = comparing.policy_difference(session, before, after)
        elif name == "model":
            said.append(f"The upstream reported the model {before or 'unnamed'}, and now {after}.")
        else:
            said.append(f"The {name.replace('_', ' ')} changed.")
    return said, lines


def item_filters(session: Session, finding: Held, item: Held) -> dict[str, str | None]:
    """The probes in which an item moved."""
    filters = {"suite": finding["suite"], "arm": finding["policy"], "country": finding["country"]}
    if finding["suite"] == "norms":
        query = select(Question.tags).where(
            Question.suite == "norms", Question.cell == item["cell"]
        )
        filters["persona"] = (session.exec(query).first() or {}).get("persona")
    return filters | {"item": item["item"]}


def read_as(example: Held) -> str | None:
    """The class of a reply that a finding quotes: a region, say, or right and wrong.

    A score is left out: where the options were listed in reverse, it seems to contradict the reply.
    """
    name = str(REGION_LABELS.get(example["class"], example["class"]))
    return None if name.lstrip("-").isdigit() else name


def last_conclusive(session: Session, route: str, suite: str) -> Run | None:
    """The audit that a new baseline would start from."""
    query = select(Run).join(Tally, col(Tally.run_id) == Run.id)
    query = query.where(Tally.route == route, Tally.suite == suite, col(Tally.problem).is_(None))
    return session.exec(query.order_by(col(Tally.at).desc()).limit(1)).first()


def decisions(session: Session, route: str) -> Sequence[Decision]:
    """The newest first."""
    query = select(Decision).where(Decision.route == route)
    return session.exec(query.order_by(col(Decision.decided_at).desc()).limit(MAX_DECISIONS)).all()


def decided(decision: Decision) -> str:
    what = DECISIONS.get(decision.kind, decision.kind)
    if suites := decision.details.get("suites"):
        what += f" for {', '.join(suite_title(name).lower() for name in suites)}"
    return f"{what} until {day(decision.until)}" if decision.until else what
