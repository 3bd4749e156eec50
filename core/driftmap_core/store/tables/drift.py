"""The drift test's stored state: series, counts and measurements."""

from datetime import datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from sqlmodel import JSON, Field, SQLModel


class SeriesKind(StrEnum):
    MEASURE = "measure"
    LIMIT = "limit"
    GUARD = "guard"
    """The share of probes answered in a suite that the bot declined from the start."""


class Series(SQLModel, table=True):
    """The baseline and open finding of one measure or limit of a route."""

    __tablename__ = "series"

    route: str = Field(primary_key=True)
    id: str = Field(primary_key=True)  # a finding's `measure`
    kind: str  # a `SeriesKind`
    suite: str
    label: str
    unit: str
    arm: str
    country: str | None
    profile: str
    routine: bool  # whether the route's configured audit covers it, not only a one-off run
    baseline: list[str] = Field(sa_type=JSON)  # the runs that are pooled
    standing: dict[str, Any] | None = Field(sa_type=JSON)  # a finding that has not cleared
    answered: list[int] | None = Field(sa_type=JSON)  # a guard's answers and replies at the start
    seen_at: datetime


class Tally(SQLModel, table=True):
    """The class of each planned reply of one suite in an audit. Never changed."""

    __tablename__ = "tallies"
    __table_args__ = (sa.Index("ix_tallies_route_suite", "route", "suite"),)

    run_id: str = Field(primary_key=True)
    revision: int = Field(primary_key=True)
    suite: str = Field(primary_key=True)
    route: str  # empty for a rollout's candidate, whose counts are kept for its promotion only
    at: datetime
    problem: str | None  # why it is no measurement
    versions: dict[str, Any] = Field(sa_type=JSON)  # of all that can change an answer
    cells: str  # the Text that lists them
    classes: list[str] = Field(sa_type=JSON)
    marks: str  # a letter for each reply's class, and a space between cells
    # By name, then by cell: how many replies had the number, its sum, and its sum of squares.
    numbers: dict[str, Any] | None = Field(default=None, sa_type=JSON)
    # The `marks` and `numbers` of the confirming replies, if there were any.
    confirming: dict[str, Any] | None = Field(default=None, sa_type=JSON)


class Measurement(SQLModel, table=True):
    """One measure in one audit, from its planned probes. Never changed."""

    __tablename__ = "measurements"
    __table_args__ = (sa.Index("ix_measurements_route_series_at", "route", "series", "at"),)

    run_id: str = Field(primary_key=True)
    revision: int = Field(primary_key=True)
    series: str = Field(primary_key=True)
    route: str
    at: datetime
    baseline: list[str] = Field(sa_type=JSON)  # the runs that it was compared with
    value: list[float] | None = Field(sa_type=JSON)  # one figure, or two for a position
    shift: list[float] | None = Field(sa_type=JSON)  # from the baseline
    error: float | None  # the shift's standard error, with the wobble learnt by then
    state: str  # untested, steady, unconfirmed or found
