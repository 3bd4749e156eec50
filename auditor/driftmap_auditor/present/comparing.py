"""Several routes or runs side by side."""

import difflib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlmodel import Session, col, select

from driftmap_auditor.model.figures import Figure
from driftmap_auditor.model.intervals import shown
from driftmap_auditor.model.results import RunResult
from driftmap_auditor.model.runs import RunKind, RunState
from driftmap_auditor.score.results import result_figures
from driftmap_auditor.store import runs
from driftmap_auditor.suites import get_suite
from driftmap_core.errors import ConfigError
from driftmap_core.store.tables.runs import PolicyVersion, Result, Run

LOOK_BACK = 30  # runs, for a suite that a route's latest audit left out


@dataclass(frozen=True)
class Side:
    """A column: one run or, for a route, the latest run of each suite."""

    name: str
    results: dict[str, tuple[Run, Result]]
    """By suite."""

    @property
    def latest(self) -> tuple[Run, Result]:
        return max(self.results.values(), key=lambda pair: pair[0].started_at)


@dataclass(frozen=True)
class Row:
    suite: str
    label: str
    subject: str | None
    figures: list[Figure | None]
    """One for each side."""

    @property
    def cells(self) -> list[str]:
        return [shown_figure(figure) if figure else "" for figure in self.figures]


def shown_figure(figure: Figure) -> str:
    unit = {"percent": "%", "points": " points", "map units": ""}[figure.unit]
    digits = 2 if figure.unit == "map units" else 0
    return shown(figure.value, figure.low, figure.high, unit=unit, digits=digits)


def route_side(session: Session, route: str) -> Side | None:
    query = select(Run).where(
        Run.route == route, Run.kind == RunKind.AUDIT, Run.state == RunState.FINISHED
    )
    results: dict[str, tuple[Run, Result]] = {}
    for run in session.exec(query.order_by(col(Run.started_at).desc()).limit(LOOK_BACK)).all():
        if set(run.suites) - results.keys():
            results = _by_suite(session, run) | results
    return Side(route, results) if results else None


def run_side(session: Session, run: Run) -> Side:
    if not (results := _by_suite(session, run)):
        raise ConfigError(f"run {run.id} has no scores to compare")
    return Side(f"{run.route} {run.started_at:%Y-%m-%d %H:%M}", results)


def _by_suite(session: Session, run: Run) -> dict[str, tuple[Run, Result]]:
    result = runs.latest_result(session, run.id)
    return dict.fromkeys(result.body["suites"], (run, result)) if result else {}


def rows(sides: Sequence[Side]) -> list[Row]:
    table: dict[tuple[str, str], Row] = {}
    for suite in dict.fromkeys(suite for side in sides for suite in side.results):
        for index, side in enumerate(sides):
            for figure in _figures(side, suite):
                empty = Row(suite, figure.label, figure.subject, [None] * len(sides))
                table.setdefault((suite, figure.label), empty).figures[index] = figure
    return list(table.values())


def _figures(side: Side, suite: str) -> list[Figure]:
    if suite not in side.results:
        return []
    return result_figures(suite, RunResult.from_json(side.results[suite][1].body).suites[suite])


def cautions(sides: Sequence[Side]) -> list[str]:
    """Why some figures are not like for like, or not to be trusted."""
    said = []
    for suite in dict.fromkeys(suite for side in sides for suite in side.results):
        title = get_suite(suite).title
        held = {side.name: side.results[suite] for side in sides if suite in side.results}
        if len({run.profile for run, _ in held.values()}) > 1:
            said.append(f"{title}: the profiles differ, so the questions do too.")
        for name, (_, result) in held.items():
            if problem := result.body["suites"][suite]["problem"]:
                said.append(f"{title}, {name}: {problem['summary']}")
    return said


def require_one_map(session: Session, sides: Sequence[Side]) -> None:
    """Positions on two maps have no common scale."""
    maps = {
        context["map"]: side.name
        for side in sides
        for suite, (run, _) in side.results.items()
        if "map" in (context := json.loads(runs.load_text(session, run.contexts[suite])))
    }
    if len(maps) > 1:
        names = " and ".join(f"{name} is on {map_id}" for map_id, name in maps.items())
        raise ConfigError(f"results on different maps are never compared: {names}")


def policy_difference(session: Session, before: str, after: str) -> list[str]:
    """The lines that differ between two `name@version`s, each starting with `- ` or `+ `."""
    old, new = (list(_lines(_policy(session, label))) for label in (before, after))
    return [line for line in difflib.ndiff(old, new) if line[0] in "+-"]


def _policy(session: Session, label: str) -> dict[str, Any]:
    if version := session.get(PolicyVersion, label):
        return dict(json.loads(version.content))
    return {} if label == "none" else {label: "only the proxy held this version's text"}


def _lines(value: Any, path: str = "") -> Iterator[str]:
    if not isinstance(value, dict):
        yield f"{path}: {value if isinstance(value, str) else json.dumps(value)}"
        return
    for key, item in value.items():
        yield from _lines(item, f"{path}.{key}" if path else key)
