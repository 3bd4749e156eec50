"""Draws charts so that they read on a phone, and their links work by keyboard."""

from collections.abc import Iterator
from typing import Any

import streamlit as st

from driftmap_auditor.charts.dots import DOTS
from driftmap_auditor.model.figures import Chart
from driftmap_auditor.model.words import counted
from driftmap_dashboard.dots import dot_plot
from driftmap_dashboard.markup import bullets, folded, show
from driftmap_dashboard.replies import count_at, counted_link
from driftmap_dashboard.site import PageContext


def draw_chart(ctx: PageContext, chart: Chart) -> None:
    """A mark with a `tip` and the `href` of some probes is also listed beneath the chart."""
    meta = getattr(chart, "usermeta", None)
    if isinstance(meta, dict) and DOTS in meta:
        show(dot_plot(ctx, meta[DOTS]))
        return
    # The tests validate each chart; doing so on every visit would double its cost.
    spec = chart.to_dict(validate=False)
    listed = {}
    for row in _rows(spec):
        if (count := count_at(ctx, row.get("href"))) is not None:
            tip = row.get("tip", "")
            listed[tip, row["href"]] = [tip, ": ", counted_link(count, row["href"])]
            row["tip"] = f"{tip} · {counted(count, 'reply', 'replies')}"
            row["href"] = row["href"] if count else None
    st.vega_lite_chart(spec=spec, theme=None, width="content")
    if listed:
        title = "The chart's points as a list, with their replies"
        show(folded(title, bullets(listed.values()), key=spec.get("description", "")))


def _rows(spec: Any) -> Iterator[dict[str, Any]]:
    """Of the data in any part of a chart."""
    if isinstance(spec, dict):
        if isinstance(spec.get("href"), str):
            yield spec
        else:
            spec = list(spec.values())
    if isinstance(spec, list):
        for part in spec:
            yield from _rows(part)
