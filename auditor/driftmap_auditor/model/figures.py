"""Figures and tables: a result as the terminal, the dashboard and the report show it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

from driftmap_auditor.model.filters import ProbeFilter
from driftmap_auditor.model.measures import PERCENT_UNITS, Unit
from driftmap_auditor.model.probes import Arm

Tile = tuple[str, str, str]
"""A headline figure: its name, its value and a note. The value may be `Linked`."""


class Chart(Protocol):
    """An Altair chart, such as `driftmap_auditor.charts` makes."""

    def to_dict(self, *, validate: bool = ...) -> dict[str, Any]: ...


def axis_title(unit: Unit) -> str:
    return "Percentage points" if unit == "points" else unit[:1].upper() + unit[1:]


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
    probes: ProbeFilter | None = None
    """Selects the probes that it rests on."""
    detail: bool = False
    """Another figure sums this one up, so it is the first to be left out of a chart."""


class Linked(str):
    """The text of a table's cell or a tile's value, with the probes that this figure rests on."""

    probes: ProbeFilter | None

    def __new__(cls, text: str, probes: ProbeFilter | None = None) -> Self:
        linked = super().__new__(cls, text)
        linked.probes = probes
        return linked


class Row(list[str]):
    """A table's row that links to its probes: by one filter, or by one for each arm.

    A cell whose figure rests on other probes than these is `Linked`.
    """

    def __init__(self, cells: Sequence[str], *probes: ProbeFilter) -> None:
        super().__init__(cells)
        self.probes = probes


@dataclass(frozen=True)
class Table:
    """Ready to print, in the terminal or in a report."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    """Each is a `Row`, or just its cells."""
    note: str = ""
    detail: bool = False
    """Left out of the terminal's short output."""
