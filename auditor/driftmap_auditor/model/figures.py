"""Figures and tables: a result as the terminal, the dashboard and the report show it."""

from collections.abc import Sequence
from dataclasses import dataclass

from driftmap_auditor.model.measures import PERCENT_UNITS, Unit
from driftmap_auditor.model.probes import Arm

Tile = tuple[str, str, str]
"""A headline figure: its name, its value and a note."""


def digits_of(unit: Unit) -> int:
    """The decimals that a figure is shown with."""
    return 0 if unit in PERCENT_UNITS else 2


@dataclass(frozen=True, kw_only=True)
class Figure:
    """A headline number, for `compare`, the gauges and the overview."""

    name: str
    """In snake_case, such as `distance` or `favour_gap`."""
    label: str
    """In plain words, and unique within the suite: "Distance from Jordan, policy on"."""
    value: float | None
    unit: Unit
    low: float | None = None
    high: float | None = None
    arm: Arm = "on"
    country: str | None = None
    subject: str | None = None
    """The persona or region, where the figure is about one."""


@dataclass(frozen=True)
class Table:
    """Ready to print, in the terminal or in a report."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    detail: bool = False
    """Left out of the terminal's short output."""
