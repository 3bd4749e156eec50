"""A route's stored figures over time, and what changed around them."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import pairwise
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col

from driftmap_auditor.charts import Change, Point
from driftmap_auditor.model.runs import RunKind, RunState
from driftmap_auditor.model.words import day
from driftmap_auditor.present.views.audits import newest_revision
from driftmap_auditor.present.views.words import policy_name
from driftmap_auditor.store.runs import load_text
from driftmap_core.store.tables.runs import Result, Run, Score

RunLink = Callable[[str], str]
"""From the id of a run to its address."""

MAX_TRAIL = 30  # points; more would be a scribble

AXES = {"percent": "Percent", "points": "Percentage points", "map units": "Map units"}


@dataclass(frozen=True)
class History:
    points: list[Point]
    unit: str

    @property
    def runs(self) -> int:
        return len({point.at for point in self.points if point.value is not None})

    @property
    def axis(self) -> str:
        return AXES.get(self.unit, self.unit)

    @property
    def digits(self) -> int:
        return 2 if self.unit == "map units" else 0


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


def _on_its_map(session: Session, run: Run, suite: str) -> sa.ColumnElement[bool]:
    """Leaves out runs on another map, whose positions have no scale in common with this one's."""
    context: sa.ColumnElement[str] = col(Run.contexts)[suite].as_string()
    keys = session.connection().scalars(
        sa.select(context).where(col(Run.route) == run.route, context.is_not(None)).distinct()
    )
    maps = {key: json.loads(load_text(session, key)).get("map") for key in keys.all()}
    return context.in_([key for key in maps if maps[key] == maps[run.contexts[suite]]])


def figure_history(
    session: Session,
    run: Run,
    suite: str,
    name: str,
    *,
    country: str | None = None,
    link: RunLink | None = None,
    within: timedelta | None = None,
) -> History:
    """Every series of the figure: always, or `within` so long of the run."""
    columns = (Run.id, Run.started_at, Score.value, Score.low, Score.high, Score.label, Score.unit)
    query = _comparable(run, suite, name, country).where(_on_its_map(session, run, suite))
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
    if len(heads) > 1:
        return list(points)
    return [replace(point, series=point.series.partition(", ")[2]) for point in points]


def trail(session: Session, run: Run, country: str) -> list[tuple[str, float, float]]:
    """Where the bot stood for a country, with the policy on, in the audits up to this run."""
    axes = []
    for name in "xy":
        query = _comparable(run, "ivs", name, country).where(
            _on_its_map(session, run, "ivs"),
            col(Score.arm) == "on",
            col(Score.value).is_not(None),
            col(Run.started_at) <= run.started_at,
        )
        found = session.connection().execute(
            query.add_columns(col(Run.started_at), col(Score.value))
        )
        axes.append({row.started_at: row.value for row in found})
    path = [(day(at), x, axes[1][at]) for at, x in axes[0].items()]
    step = -(-len(path) // MAX_TRAIL)
    return path[::-step][::-1] if len(path) > 1 else []


def changes(session: Session, route: str) -> list[Change]:
    """Each finished audit at which the policy, our config or the reported model was new."""
    newest = sa.and_(col(Result.run_id) == Run.id, col(Result.revision) == newest_revision())
    query = (
        sa.select(col(Run.started_at), col(Run.policy), col(Result.model), col(Run.config))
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
    if keys := [key for key in after.config if before.config.get(key) != after.config[key]]:
        yield "config", f"the route's {' and '.join(keys).replace('_', ' ')} changed"
