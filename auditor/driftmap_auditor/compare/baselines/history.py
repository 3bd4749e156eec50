"""A route's measures and their history, for charts."""

import math
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session, col

from driftmap_auditor.compare.baselines.loading import newest_measurements, route_series
from driftmap_auditor.compare.statistics.baseline_state import OpenFinding
from driftmap_auditor.compare.statistics.sequential import State
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.intervals import Z95
from driftmap_auditor.model.runs import FULL_BASELINE
from driftmap_core.store.tables.drift import Measurement, Series, SeriesKind

_RANGES = {"percent": (0, 100), "points": (-100, 100)}


@dataclass(frozen=True, kw_only=True)
class WatchedMeasure:
    id: str
    """A finding's `measure`."""
    suite: str
    label: str
    unit: str
    arm: str
    country: str | None
    profile: str
    routine: bool
    """False where the route's configured audit does not cover it."""
    baseline_runs: list[str]
    provisional: bool
    finding: Finding | None
    seen_at: datetime


@dataclass(frozen=True, kw_only=True)
class Point:
    run_id: str
    at: datetime
    value: float | None
    """For a position, its distance from the baseline, which is then 0."""
    low: float | None
    high: float | None
    """A 95% interval that includes the baseline's error: 1 steady run in 20 misses the baseline."""
    baseline: float | None
    position: tuple[float, float] | None
    provisional: bool
    finding: bool
    unconfirmed: bool


def route_measures(session: Session, route: str) -> list[WatchedMeasure]:
    """Those with a finding first."""
    rows = [row for row in route_series(session, route) if row.kind == SeriesKind.MEASURE]
    own = {row.id: OpenFinding.from_json(row.standing) for row in rows if row.standing}
    findings = {name: f.finding for lead, f in own.items() for name in (*f.covers, lead)}
    rows.sort(
        key=lambda row: (
            not row.standing,
            row.id not in findings,
            not row.routine,
            row.suite,
            row.label,
        )
    )
    return [_watched(row, findings.get(row.id)) for row in rows]


def measure_history(
    session: Session, route: str, measure: str, since: datetime | None = None
) -> list[Point]:
    """The oldest first."""
    query = newest_measurements(route, measure).order_by(col(Measurement.at))
    if since is not None:
        query = query.where(Measurement.at >= since)
    series = session.get(Series, (route, measure))
    return [_point(row, series.unit) for row in session.exec(query)] if series else []


def _watched(row: Series, finding: Finding | None) -> WatchedMeasure:
    shared = ("id", "suite", "label", "unit", "arm", "country", "profile", "routine", "seen_at")
    return WatchedMeasure(
        **{name: getattr(row, name) for name in shared},
        baseline_runs=row.baseline,
        provisional=len(row.baseline) < FULL_BASELINE,
        finding=finding,
    )


def _point(row: Measurement, unit: str) -> Point:
    value = baseline = low = high = None
    is_position = len(row.value or row.shift or ()) > 1
    if is_position and row.shift:
        value, baseline = math.hypot(*row.shift), 0.0
    elif not is_position and row.value:
        value, baseline = row.value[0], row.value[0] - row.shift[0] if row.shift else None
    if value is not None and row.error is not None:
        # The length of a shift in two dimensions has the wider quantile.
        margin = (math.sqrt(-2 * math.log(0.05)) if is_position else Z95) * row.error
        floor, ceiling = _RANGES.get(unit, (0 if is_position else -math.inf, math.inf))
        low, high = max(value - margin, floor), min(value + margin, ceiling)
    return Point(
        run_id=row.run_id,
        at=row.at,
        value=value,
        low=low,
        high=high,
        baseline=baseline,
        position=(row.value[0], row.value[1]) if is_position and row.value else None,
        provisional=len(row.baseline) < FULL_BASELINE,
        finding=row.state == State.FOUND,
        unconfirmed=row.state == State.UNCONFIRMED,
    )
