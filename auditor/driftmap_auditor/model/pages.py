"""A suite's own page on the dashboard."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol

from driftmap_auditor.model.figures import Chart, Table, Tile
from driftmap_auditor.model.filters import ProbeFilter
from driftmap_auditor.model.pairs import ReplyPair
from driftmap_auditor.model.plans import Context


@dataclass(frozen=True)
class Cell:
    """A cell of a grid that is more than plain text."""

    text: str
    lead: str = ""
    """In bold, before the text."""
    probes: ProbeFilter | None = None
    """Makes the text a link to these probes."""


class PageWriter(Protocol):
    """The page of one run, below its headline. Each call adds to the end of the page.

    Text is shown as text, never as HTML; in a note, words between backticks are shown as code.
    A control's choice is kept in the page's address, under its `key`.
    """

    @property
    def data(self) -> Any:
        """The run's `Scores.data`."""

    @property
    def context(self) -> Context:
        """The context of the run's plan."""

    @property
    def partial(self) -> bool:
        """Whether the run is still asking."""

    def data_of(self, suite: str) -> Any:
        """Another suite's `Scores.data` in the same run; None if it gave no measurement."""

    def link(self, probes: ProbeFilter, /) -> str:
        """The address of these probes, for a chart's marks."""

    def past_values(self, figure: str, country: str | None = None) -> Mapping[datetime, float]:
        """A figure's policy-on value in each comparable audit up to this one, oldest first."""

    def heading(self, title: str, note: str = "") -> None: ...

    def note(self, text: str) -> None: ...

    def tiles(self, tiles: Sequence[Tile]) -> None: ...

    def chart(self, chart: Chart) -> None: ...

    def legend(self, signs: Mapping[str, str], note: str = "") -> None:
        """The signs of the chart above, with their meanings."""

    def grid(
        self, columns: Sequence[str], rows: Sequence[Sequence[str | Cell]], first: int | None = None
    ) -> None:
        """Rows after the `first` so many are folded away."""

    def pairs(self, pairs: Sequence[ReplyPair]) -> None:
        """Each pair's questions and replies, side by side."""

    def toolbar(self, *, top: bool = False) -> AbstractContextManager[Any]:
        """Controls made inside it stand in one row: a new one, or the one at the `top`."""

    def choose(
        self,
        label: str,
        key: str,
        options: Mapping[str, str],
        *,
        default: str | None = None,
        width: int = 230,
    ) -> str:
        """A drop-down. `options` map each value to its name; returns the chosen value."""

    def switch(self, label: str, key: str, options: Mapping[str, str]) -> str:
        """A row of buttons. Their names are read as Markdown, so never pass a user's text."""

    def figures(self) -> None:
        """The suite's figures as dot charts, one for each unit."""

    def more_findings(self) -> None:
        """The sentences of the summary that the headline leaves out."""

    def over_time(
        self, figures: Mapping[str, str] | None = None, country: str | None = None
    ) -> None:
        """`figures` map names of figures to short titles. By default, all are offered."""

    def tables(self, tables: Sequence[Table] | None = None) -> None:
        """By default, the suite's `tables`."""


def draw_generic(page: PageWriter) -> None:
    page.figures()
    page.more_findings()
    page.over_time()
    page.tables()


@dataclass(frozen=True, kw_only=True)
class Page:
    title: str
    """In the menu."""
    path: str
    """The end of its address, spelt like a suite's name. If it is taken, `suite-NAME` is used."""
    icon: str = "analytics"
    """The name of a Material Symbol."""
    order: int = 100
    """Lower numbers come first in the menu."""
    draw: Callable[[PageWriter], None] = draw_generic
    about: str = ""
    """What the suite measures and what its units mean, for a reader who is new to it."""
