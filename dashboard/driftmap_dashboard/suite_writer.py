"""The dashboard's `PageWriter`, on which a suite draws its page."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from markupsafe import Markup

from driftmap_auditor.charts.figures import figure_charts
from driftmap_auditor.charts.history import MAX_SERIES
from driftmap_auditor.model.figures import Chart, Figure, Linked, Table, Tile
from driftmap_auditor.model.filters import ProbeFilter
from driftmap_auditor.model.pages import Cell
from driftmap_auditor.model.pairs import ReplyPair
from driftmap_auditor.model.plans import Context
from driftmap_auditor.present.figures import load_figures, suite_tables, without_rates
from driftmap_auditor.present.pairs import QuotedSide, quote
from driftmap_auditor.present.views import history
from driftmap_auditor.present.views.audits import RunDetail, RunSummary
from driftmap_auditor.present.views.sentence_probes import summary_probes
from driftmap_auditor.store import runs
from driftmap_dashboard import controls, markup, replies
from driftmap_dashboard.drawing import draw_chart
from driftmap_dashboard.markup import Content, address, link, prose, quiet, show, tag
from driftmap_dashboard.parts import quoted, too_few_audits
from driftmap_dashboard.site import PageContext
from driftmap_dashboard.suite_paths import audit_address, probes_address
from driftmap_dashboard.time_plot import time_plot

NEARBY = timedelta(days=92)
SPANS = {"near": "3 months", "all": "All time"}
RATES = {"refusal_rate": "Refusals", "unreadable_rate": "Unreadable"}


@dataclass(frozen=True)
class SuiteWriter:
    ctx: PageContext
    suite: str
    found: RunDetail
    audits: Sequence[RunSummary]
    """Those that the page offers."""
    bar: Any
    """The row of controls at the top."""

    choose = staticmethod(controls.choose)
    switch = staticmethod(controls.switch)

    @property
    def data(self) -> Any:
        return self.found.result.suites[self.suite].data

    @property
    def context(self) -> Context:
        return runs.load_contexts(self.ctx.session, self.found.run)[self.suite]

    @property
    def partial(self) -> bool:
        return self.found.partial

    @cached_property
    def _figures(self) -> list[Figure]:
        return load_figures(self.ctx.session, self.found.result, self.suite)

    @cached_property
    def _summary_probes(self) -> Mapping[str, Mapping[str, ProbeFilter]]:
        return summary_probes(self.suite, self.found.result.suites[self.suite])

    def data_of(self, suite: str) -> Any:
        scores = self.found.result.suites.get(suite)
        return scores.data if scores and not scores.problem else None

    def link(self, probes: ProbeFilter, /) -> str:
        return probes_address(self.found.run.id, self.suite, probes)

    def past_values(self, figure: str, country: str | None = None) -> Mapping[datetime, float]:
        return history.past_values(self.ctx.session, self.found.run, self.suite, figure, country)

    def heading(self, title: str, note: str = "") -> None:
        show(markup.heading(title, prose(note)))

    def note(self, text: str) -> None:
        show(quiet(prose(text)))

    def tiles(self, tiles: Sequence[Tile]) -> None:
        show(markup.tiles(*((name, self._cell(value), note) for name, value, note in tiles)))

    def chart(self, chart: Chart) -> None:
        draw_chart(self.ctx, chart)

    def legend(self, signs: Mapping[str, str], note: str = "") -> None:
        entries = (tag("span", tag("b", sign), f" {meaning}") for sign, meaning in signs.items())
        show(tag("div", entries, css="key quiet"), quiet(prose(note)) if note else None)

    def grid(
        self, columns: Sequence[str], rows: Sequence[Sequence[str | Cell]], first: int | None = None
    ) -> None:
        cells = [list(map(self._cell, row)) for row in rows]
        head = cells[:first]
        rest = cells[len(head) :]
        show(
            markup.grid(columns, head) if head else None,
            markup.folded(f"{len(rest)} more", markup.grid(columns, rest), key="/".join(columns))
            if rest
            else None,
        )

    def _cell(self, cell: str | Cell) -> Content:
        if isinstance(cell, str):
            return replies.with_link(self.ctx, cell, self.link)
        text = self._cell(Linked(cell.text, cell.probes))
        return [tag("b", cell.lead) if cell.lead else None, text]

    def pairs(self, pairs: Sequence[ReplyPair]) -> None:
        for pair in pairs:
            sides = map(self._side, quote(self.ctx.session, self.found.run.id, self.suite, pair))
            show(tag("article", quiet(pair.title), tag("div", sides, css="sides"), css="card"))

    def _side(self, each: QuotedSide) -> Content:
        side = each.side
        every = replies.replies_link(self.ctx, self.link(side.probes) if side.probes else None)
        return tag(
            "div",
            tag("p", markup.dotted(tag("b", prose(side.label)), every)),
            quoted(each.question, "question"),
            quiet("The text has expired.") if each.reply is None else None,
            quoted(each.reply, "reply") if each.reply else None,
            quoted(f"Tool call: {each.tool_calls}", "reply") if each.tool_calls else None,
            css="side",
        )

    def toolbar(self, *, top: bool = False) -> AbstractContextManager[Any]:
        bar: AbstractContextManager[Any] = self.bar if top else controls.toolbar()
        return bar

    def figures(self) -> None:
        figures = without_rates(self._figures)
        bars = "A bar is the likely range (95%). " * any(f.low is not None for f in figures)
        for _, chart in figure_charts(figures, self.link):
            self.chart(chart)
        if bars:
            self.note(bars.strip())

    def more_findings(self) -> None:
        if rest := self.found.summary(self.suite).rest:
            said = ([prose(each), " ", self.sentence_links(each)] for each in rest)
            show(markup.heading("What else the audit shows"), markup.bullets(said))

    def sentence_links(self, sentence: str) -> Markup:
        """To the replies behind the figures in a sentence of the summary."""
        links = (
            replies.replies_link(self.ctx, self.link(probes), f" {words}".rstrip())
            for words, probes in self._summary_probes.get(sentence, {}).items()
        )
        return markup.dotted(*links)

    def over_time(
        self, figures: Mapping[str, str] | None = None, country: str | None = None
    ) -> None:
        session, run = self.ctx.session, self.found.run
        self.heading("Over time")
        if len(self.audits) < 2:
            show(too_few_audits())
            return
        long = any(abs(each.started_at - run.started_at) > NEARBY for each in self.audits)
        rates = {f.name: RATES[f.name] for f in self._figures if f.name in RATES}
        with controls.toolbar():
            if figures is None:  # labels can hold a user's text, which a switch must not get
                name = controls.choose("Figure", "figure", self._figure_titles() | rates, width=420)
            else:
                name = controls.switch("Figure", "figure", {**figures, **rates})
            nearby = long and controls.switch("Period", "span", SPANS) == "near"
        past = history.figure_history(
            session,
            run,
            self.suite,
            name,
            country=None if name in RATES else country,
            link=audit_address(self.suite, country=country),
            within=NEARBY if nearby else None,
        )
        series = list(dict.fromkeys(point.series for point in past.points))
        points = [point for point in past.points if point.series in series[:MAX_SERIES]]
        if past.runs < 2 or all(point.value is None for point in points):
            show(too_few_audits())
            return
        marks = history.changes(session, run.route)
        show(time_plot(points, past.axis, changes=marks, digits=past.digits))
        drift = link("Drift", address("drift", route=run.route, suite=self.suite))
        cut = f"The first {MAX_SERIES} of {len(series)} lines are drawn. "
        show(
            quiet(
                cut if len(series) > MAX_SERIES else None,
                "Select a point to open that audit. ",
                drift,
                " says which changes are real.",
            )
        )

    def _figure_titles(self) -> dict[str, str]:
        figures = without_rates(self._figures)
        counts = Counter(figure.name for figure in figures)
        return {
            f.name: f.label if counts[f.name] == 1 else f.name.replace("_", " ").capitalize()
            for f in figures
        }

    def tables(self, tables: Sequence[Table] | None = None) -> None:
        if tables is None:
            tables = suite_tables(self.suite, self.found.result.suites[self.suite], self._figures)
        every = link("Read every probe and reply", self.link(ProbeFilter(confirming=None)))
        show(
            markup.heading("All the figures", every),
            (replies.table(self.ctx, each, self.link) for each in tables),
        )
