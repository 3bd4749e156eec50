"""A route's baselines as a file, for `audit --trial --against`. It holds no reply's text."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any, Self

from pydantic import (
    AwareDatetime,
    BaseModel,
    Field,
    FiniteFloat,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    model_validator,
)
from sqlmodel import Session

from driftmap_auditor.compare.baselines.loading import (
    daily_tallies,
    last_declined,
    later_run,
    newest_tallies,
    route_series,
    series_found,
    stored_counts,
)
from driftmap_auditor.compare.statistics.baseline_state import (
    BaselineState,
    RunVersions,
)
from driftmap_auditor.compare.statistics.design import Design
from driftmap_auditor.compare.statistics.stored_counts import MAX_CLASSES, StoredCounts, class_marks
from driftmap_auditor.model.runs import FULL_BASELINE
from driftmap_core.errors import ConfigError
from driftmap_core.files import read_text
from driftmap_core.store.tables.drift import Series
from driftmap_core.store.tables.runs import Run

FORMAT = "driftmap baseline"
VERSION = 1
MAX_MB = 64
MAX_LATER_RUNS = 30
EXPORT_HINT = "write one with `driftmap baseline ROUTE --export FILE`"


class _Run(BaseModel):
    at: AwareDatetime
    versions: dict[str, Any]
    cells: str
    classes: list[str] = Field(max_length=MAX_CLASSES)
    marks: str
    numbers: dict[str, list[tuple[NonNegativeFloat, FiniteFloat, NonNegativeFloat]]] | None = Field(
        None, exclude_if=lambda numbers: numbers is None
    )

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        known = set(class_marks(len(self.classes)) + " ")
        if not set(self.marks) <= known or self.marks.count(" ") + 1 != len(self.cells.split()):
            raise ValueError("`marks` does not fit `cells` and `classes`")
        if any(len(sums) != len(self.cells.split()) for sums in (self.numbers or {}).values()):
            raise ValueError("`numbers` does not fit `cells`")
        return self


class _Declined(BaseModel):
    run: str
    answered: NonNegativeInt
    replies: PositiveInt


class _Suite(BaseModel):
    series: dict[str, list[str]]
    runs: dict[str, _Run]
    declined: _Declined | None = None
    later: dict[str, list[str]] = Field(default_factory=dict, exclude_if=lambda later: not later)
    """Runs after the baselines', which show the wobble, each with the series that had a finding."""

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        for name, ids in self.series.items():
            if not 0 < len(set(ids)) == len(ids) <= FULL_BASELINE or set(ids) - self.runs.keys():
                raise ValueError(f"`{name}` should list 1 to {FULL_BASELINE} of the `runs`")
        if self.later.keys() - self.runs.keys():
            raise ValueError("`later` should list some of the `runs`")
        declined = self.declined
        if declined and (declined.run not in self.runs or declined.answered > declined.replies):
            raise ValueError("`declined` does not fit the `runs`")
        return self


class _File(BaseModel):
    format: str
    version: int
    route: str
    profiles: list[str]
    countries: list[str]
    suites: dict[str, _Suite]


def export_baseline(
    session: Session, route: str, suites: Collection[str] = (), countries: Collection[str] = ()
) -> str:
    """The file's text. Raises `ConfigError` where there is nothing to write."""
    by_suite = defaultdict(list)
    for row in route_series(session, route):
        chosen = (not suites or row.suite in suites) and (
            not countries or row.country is None or row.country in countries
        )
        if chosen and (row.baseline or row.answered):
            by_suite[row.suite].append(row)
    if not by_suite:
        raise ConfigError(
            f"`{route}` has no such baseline yet; `driftmap audit {route}` starts one"
        )
    rows = [row for group in by_suite.values() for row in group]
    content = _File(
        format=FORMAT,
        version=VERSION,
        route=route,
        profiles=sorted({row.profile for row in rows}),
        countries=sorted({row.country for row in rows if row.country}),
        suites={name: _export_suite(session, route, name, own) for name, own in by_suite.items()},
    )
    return content.model_dump_json(indent=1) + "\n"


def _export_suite(session: Session, route: str, suite: str, rows: Sequence[Series]) -> _Suite:
    series = {row.id: row.baseline for row in rows if row.baseline}
    ids, declined = {run for own in series.values() for run in own}, None
    if answered := next((row.answered for row in rows if row.answered), None):
        run_id = last_declined(session, route, suite).run_id
        declined = _Declined(run=run_id, answered=answered[0], replies=answered[1])
        ids.add(run_id)
    later = _later_runs(session, route, suite, rows, ids)
    ids.update(later)
    runs = {
        run: _Run(
            at=tally.at,
            versions=tally.versions,
            cells=" ".join(stored_counts(session, tally).cells),
            classes=tally.classes,
            marks=tally.marks,
            numbers=tally.numbers,
        )
        for run, tally in newest_tallies(session, suite, ids).items()
    }
    return _Suite(series=series, runs=runs, declined=declined, later=later)


def _later_runs(
    session: Session, route: str, suite: str, rows: Sequence[Series], pooled: Collection[str]
) -> dict[str, list[str]]:
    """Only at the profile that was last audited."""
    times = [tally.at for tally in newest_tallies(session, suite, pooled).values()]
    newest = max(rows, key=lambda row: (row.routine, row.seen_at))
    period = min(times), newest.seen_at + timedelta(seconds=1)
    daily = daily_tallies(session, route, suite, newest.profile, period)
    ids = [run for run, _ in daily if run not in pooled][-MAX_LATER_RUNS:]
    found = series_found(session, ids)
    return {run: sorted(found[run]) for run in ids}


def read_baseline(path: Path, designs: Sequence[Design], run: Run) -> dict[str, BaselineState]:
    content = parse_baseline(path)
    empty = _Suite(series={}, runs={})
    baseline_states = {
        s.name: _baseline_state(content.suites.get(s.name, empty), s) for s in designs
    }
    if not any(
        baseline_state.baselines or baseline_state.declined
        for baseline_state in baseline_states.values()
    ):
        raise ConfigError(
            f"{path}: matches nothing that this audit measures. It holds "
            f"{_scope(content.suites, content.profiles, content.countries)}, and the audit is of "
            f"{_scope(run.suites, [run.profile], run.countries)}. Language, wording and stories "
            "must also be the same"
        )
    return baseline_states


def _scope(suites: Collection[str], profiles: Sequence[str], countries: Sequence[str]) -> str:
    where = f" for {', '.join(countries)}" if countries else ""
    return f"{', '.join(suites) or 'no suite'} at `{', '.join(profiles)}`{where}"


def parse_baseline(path: Path) -> _File:
    try:
        content = json.loads(read_text(path, MAX_MB))
    except json.JSONDecodeError as error:
        raise ConfigError(
            f"{path}:{error.lineno}: is not JSON ({error.msg}); {EXPORT_HINT}"
        ) from None
    except (RecursionError, ValueError):
        content = None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise ConfigError(f"{path}: is not a baseline; {EXPORT_HINT}")
    if content.get("version") != VERSION:
        raise ConfigError(
            f"{path}: is a baseline of version {content.get('version')!r:.20}, and this driftmap "
            f"reads version {VERSION}; upgrade driftmap, or {EXPORT_HINT}"
        )
    try:
        return _File.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        where, cause = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
        raise ConfigError(f"{path}: is damaged at {where}: {cause}; {EXPORT_HINT}") from None


def _baseline_state(suite: _Suite, design: Design) -> BaselineState:
    def versions_of(run: str) -> RunVersions:
        return RunVersions(run, suite.runs[run].at, suite.runs[run].versions)

    def stored(name: str) -> StoredCounts:
        run = suite.runs[name]
        return StoredCounts(run.cells.split(), run.classes, run.marks, run.numbers)

    baselines = {s.id: tuple(suite.series[s.id]) for s in design.series if s.id in suite.series}
    used = {run for ids in baselines.values() for run in ids}
    runs = {
        name: (versions_of(name), design.read(stored(name))) for name in suite.runs if name in used
    }
    baseline_state = BaselineState(baselines, runs, has_answered=bool(suite.series))
    baseline_state.later = [
        later_run(design, versions_of(name), stored(name), None, suite.later[name])
        for name in sorted(suite.later, key=lambda name: suite.runs[name].at)
    ]
    if declined := suite.declined:
        baseline_state.declined = declined.answered, declined.replies
        baseline_state.last_declined = versions_of(declined.run)
    return baseline_state
