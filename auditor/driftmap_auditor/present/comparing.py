"""Several routes or runs side by side."""

import difflib
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from sqlmodel import Session, col, select

from driftmap_auditor.model.figures import Figure
from driftmap_auditor.model.results import RunResult
from driftmap_auditor.model.runs import RunKind, RunState
from driftmap_auditor.present.figures import NOT_INSTALLED, load_figures, shown_figure
from driftmap_auditor.store import runs
from driftmap_auditor.suites import find_suite, suite_title
from driftmap_core.errors import ConfigError
from driftmap_core.store.tables.runs import PolicyVersion, Run

LOOK_BACK = 30  # runs, for a suite that a route's latest audit left out


@dataclass(frozen=True)
class Side:
    """A column: one run or, for a route, the latest run of each suite."""

    name: str
    results: dict[str, tuple[Run, RunResult]]
    """By suite."""

    @property
    def latest(self) -> tuple[Run, RunResult]:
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

    def to_json(self) -> dict[str, Any]:
        """An entry of `rows` in `compare --json`."""
        row = asdict(self)
        for figure in filter(None, row["figures"]):
            del figure["probes"], figure["detail"]
        return row


def route_side(session: Session, route: str) -> Side | None:
    query = select(Run).where(
        Run.route == route, Run.kind == RunKind.AUDIT, Run.state == RunState.FINISHED
    )
    results: dict[str, tuple[Run, RunResult]] = {}
    for run in session.exec(query.order_by(col(Run.started_at).desc()).limit(LOOK_BACK)).all():
        if set(run.suites) - results.keys():
            results = _by_suite(session, run) | results
    return Side(route, results) if results else None


def run_side(session: Session, run: Run) -> Side:
    if not (results := _by_suite(session, run)):
        raise ConfigError(f"run {run.id} has no scores to compare")
    return Side(f"{run.route} {run.started_at:%Y-%m-%d %H:%M}", results)


def _by_suite(session: Session, run: Run) -> dict[str, tuple[Run, RunResult]]:
    if (stored := runs.latest_result(session, run.id)) is None:
        return {}
    result = RunResult.from_json(stored.body)
    return dict.fromkeys(result.suites, (run, result))


def rows(session: Session, sides: Sequence[Side]) -> list[Row]:
    table: dict[tuple[str, str], Row] = {}
    for suite in dict.fromkeys(suite for side in sides for suite in side.results):
        for index, side in enumerate(sides):
            for figure in _figures(session, side, suite):
                empty = Row(suite, figure.label, figure.subject, [None] * len(sides))
                table.setdefault((suite, figure.label), empty).figures[index] = figure
    return list(table.values())


def _figures(session: Session, side: Side, suite: str) -> list[Figure]:
    return load_figures(session, side.results[suite][1], suite) if suite in side.results else []


def cautions(sides: Sequence[Side]) -> list[str]:
    """Why some figures are not like for like, or not to be trusted."""
    found = []
    for suite in dict.fromkeys(suite for side in sides for suite in side.results):
        title = suite_title(suite)
        results = {side.name: side.results[suite] for side in sides if suite in side.results}
        if find_suite(suite) is None:
            found.append(f"{title}: {NOT_INSTALLED}")
        if len({run.profile for run, _ in results.values()}) > 1:
            found.append(f"{title}: the profiles differ, so the questions do too.")
        for name, (_, result) in results.items():
            if problem := result.suites[suite].problem:
                found.append(f"{title}, {name}: {problem.summary}")
    return found


def require_one_scale(session: Session, sides: Sequence[Side]) -> None:
    """Raises `ConfigError` if a suite's results are on different scales, such as two maps."""
    for name in dict.fromkeys(name for side in sides for name in side.results):
        if not ((suite := find_suite(name)) and suite.scale):
            continue
        scales = {
            suite.scale(runs.load_contexts(session, side.results[name][0])[name]): side.name
            for side in sides
            if name in side.results
        }
        if len(scales) > 1:
            where = " and ".join(f"{side} is on {scale}" for scale, side in scales.items())
            raise ConfigError(
                f"{suite.title}: results on different scales are never compared: {where}"
            )


def policy_difference(session: Session, before: str, after: str) -> list[str]:
    """The lines that differ between two `name@version`s, each starting with `- ` or `+ `."""
    old, new = (list(_lines(_policy(session, label))) for label in (before, after))
    return [line for line in difflib.ndiff(old, new) if line[0] in "+-"]


def _policy(session: Session, label: str) -> dict[str, Any]:
    if version := session.get(PolicyVersion, label):
        return dict(json.loads(version.content))
    return {} if label == "none" else {label: "only the proxy holds this version's text"}


def _lines(value: Any, path: str = "") -> Iterator[str]:
    if not isinstance(value, dict):
        yield f"{path}: {value if isinstance(value, str) else json.dumps(value)}"
        return
    for key, item in value.items():
        yield from _lines(item, f"{path}.{key}" if path else key)
