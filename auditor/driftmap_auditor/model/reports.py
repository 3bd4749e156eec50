"""A suite's own section of the evidence report."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from driftmap_auditor.model.figures import Chart
from driftmap_auditor.model.pairs import ReplyPair
from driftmap_auditor.model.plans import Context


@dataclass(frozen=True)
class Picture:
    title: str
    chart: Chart
    caption: str
    long_labels: bool = False
    """Adds a left margin, for a reader whose font is wider than ours."""


@dataclass(frozen=True, kw_only=True)
class Trend:
    """The figure that is drawn over the report's period, with the policy on."""

    figure: str
    """Its `name`. Each figure of that name is a line."""
    title: str
    unit: str = ""
    """The axis reads "TITLE (UNIT)". Without it, the axis names the figure's unit."""
    caption: str
    """Where there is one country, its name replaces the words "each country"."""


@dataclass(frozen=True, kw_only=True)
class ReportSection:
    """The suite's summary and tables are always shown."""

    pictures: Callable[[Any, Context], Iterable[Picture]] | None = None
    """From `Scores.data` and the plan's context. None draws the figures as dot charts."""
    pairs: Callable[[Any], Sequence[ReplyPair]] = lambda _: ()
    """From `Scores.data`, replies to quote side by side."""
    trend: Trend | None = None
    """None follows the first figure."""
    methods: str = ""
    """Its paragraph under Methods."""
    limitations: Sequence[str] = ()
    """Its points under Limitations."""
