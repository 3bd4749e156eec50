"""A route's stored figures over time, and what changed around them."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col

from driftmap_auditor.charts import Change, Point
from driftmap_auditor.model.figures import axis_title, digits_of
from driftmap_auditor.model.probes import Arm
from driftmap_auditor.model.runs import RunKind, RunState
from driftmap_auditor.present.views.audits import newest_revision
from driftmap_auditor.present.views.words import policy_name
from driftmap_auditor.store.runs import load_text
from driftmap_auditor.suites import find_suite
from driftmap_core.store.tables.runs import Result, Run, Score

RunLink = Callable[[str], str]
"""From the id of a run to its address."""


@dataclass(frozen=True)
class History:
    points: list[Point]
    unit: str

    @property
    def runs(self) -> int:
        return len({point.at for point in self.points if point.value is not None})

    @property
    def axis(self) -> str:
        return axis_title(self.unit)

    @property
    def digits(self) -> int:
        return digits_of(self.unit)


def _comparable(run: Run, suite: str, name: str, country: str | None) -> sa.Select[tuple[()]]:
    """Audits of the run's route at its profile: another profile asks other questions."""
    newest = sa.and_(col(Score.run_id) == Run.id, col(Score.revision) == newest_revision())
    query = (
        sa.select()
        .select_from(Run)
        .join(Score, newest)
        .where(col(Run.route) == run.route, col(Run.kind) == RunKind.AUDIT)
        .where(col(Run.profile) == run.profile, col(Score.suite) == suite, col(Score.name) == name)
        .order_by(col(Run.started_at), col(Score.arm).desc(), col(Score.label))
    )
    return query.where(col(Score.country) == country) if country else query


def _on_same_scale(session: Session, run: Run, suite: str) -> sa.ColumnElement[bool]:
    """Leaves out runs on another scale than this one's, such as another map."""
    if not ((found := find_suite(suite)) and found.scale):
        return sa.true()
    context: sa.ColumnElement[str] = col(Run.contexts)[suite].as_string()
    keys = session.connection().scalars(
        sa.select(context).where(col(Run.route) == run.route, context.is_not(None)).distinct()
    )
    scales = {key: found.scale(json.loads(load_text(session, key))) for key in keys.all()}
    return context.in_([key for key in scales if scales[key] == scales[run.contexts[suite]]])


def figure_history(
    session: Session,
    run: Run,
    suite: str,
    name: str,
    *,
    country: str | None = None,
    arm: Arm | None = None,
    link: RunLink | None = None,
    within: timedelta | None = None,
) -> History:
    """Every series of the figure: always, or `within` so long of the run."""
    columns = (Run.id, Run.started_at, Score.value, Score.low, Score.high, Score.label, Score.unit)
    query = _comparable(run, suite, name, country).where(_on_same_scale(session, run, suite))
    if arm:
        query = query.where(col(Score.arm) == arm)
    if within:
        query = query.where(
            col(Run.started_at).between(run.started_at - within, run.started_at + within)
        )
    rows = session.connection().execute(query.add_columns(*map(col, columns))).all()
    points = [
        Point(at, value, low, high, label, href=link(run_id) if link else None)
        for run_id, at, value, low, high, label, _ in rows
    ]
    return History(_shortened(points), rows[0].unit if rows else "")


def _shortened(points: Sequence[Point]) -> list[Point]:
    """Labels read "Positive mentions, Africa"; a legend needs only what tells them apart."""
    heads = {point.series.partition(", ")[0] for point in points}
    if len(heads) > 1 or not all(", " in point.series for point in points):
        return list(points)
    return [replace(point, series=point.series.partition(", ")[2]) for point in points]


def past_values(
    session: Session, run: Run, suite: str, name: str, country: str | None = None
) -> dict[datetime, float]:
    """A figure's policy-on value in each comparable audit up to this run."""
    points = figure_history(session, run, suite, name, country=country, arm="on").points
    return {p.at: p.value for p in points if p.value is not None and p.at <= run.started_at}


def changes(session: Session, route: str) -> list[Change]:
    """Each finished audit at which the policy, our config or the reported model was new."""
    newest = sa.and_(col(Result.run_id) == Run.id, col(Result.revision) == newest_revision())
    config = sa.cast(Run.config, sa.Text).label("config")  # parsed only where it changed
    query = (
        sa.select(col(Run.started_at), col(Run.policy), col(Result.model), config)
        .join(Result, newest)
        .where(
            col(Run.route) == route,
            col(Run.kind) == RunKind.AUDIT,
            col(Run.state) == RunState.FINISHED,
        )
        .order_by(col(Run.started_at))
    )
    found = []
    for before, after in pairwise(session.connection().execute(query)):
        if what := dict(_differences(before, after)):
            found.append(
                Change(after.started_at, f"new {' and '.join(what)}", "; ".join(what.values()))
            )
    return found


def _differences(before: Any, after: Any) -> Iterator[tuple[str, str]]:
    if before.policy != after.policy:
        yield "policy", f"from {policy_name(before.policy)} to {policy_name(after.policy)}"
    if before.model and after.model and before.model != after.model:
        yield "model", f"from model {before.model} to {after.model}"
    if before.config != after.config:
        old, new = json.loads(before.config), json.loads(after.config)
        if keys := [key for key in new if old.get(key) != new[key]]:
            yield "config", f"the route's {' and '.join(keys).replace('_', ' ')} changed"
