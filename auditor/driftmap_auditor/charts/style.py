"""One look for every chart, readable on a light page and a dark one.

Colours are after Okabe and Ito's, which stay apart under colour blindness; where a colour carries
a finding, so does a shape or a word. Text takes the colour of the page around the SVG.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

import altair as alt

from driftmap_auditor.model.filters import ProbeFilter

Chart = alt.LayerChart
Row = Mapping[str, Any]
Link = Callable[[ProbeFilter], str]
"""From a filter to the address of the probes that it selects."""

WIDTH = 880
NARROW_WIDTH = 280
NARROW = "narrow"
"""A parameter of every chart: true in a browser window too narrow for its full width."""
NARROW_WINDOW = 960  # pixels, with the menu
INK = "currentColor"
GREY = "#8a93a0"
BLUE = "#2f83d6"
RED = "#dd5f16"
SERIES = (BLUE, "#e69f00", "#009e73", "#cc79a7", "#56b4e9", RED, "#a89c1c", GREY)
SHAPES = (
    *("circle", "square", "diamond", "triangle-up"),
    *("triangle-down", "cross", "triangle-left", "triangle-right"),
)
FONT = '"Source Sans", "Source Sans Pro", system-ui, sans-serif'

_TEXT = {"labelColor": INK, "titleColor": INK, "labelFontSize": 13, "titleFontSize": 13}
_CONFIG = {
    "font": FONT,
    "background": "transparent",
    "view": {"stroke": None},
    "text": {"color": INK, "fontSize": 13},
    "axis": {
        **_TEXT,
        "titleFontWeight": "normal",
        "titleOpacity": 0.75,
        "titlePadding": 10,
        "labelOpacity": 0.85,
        "labelPadding": 6,
        "labelLimit": 330,
        "gridColor": GREY,
        "gridOpacity": 0.18,
        "domain": False,
        "ticks": False,
    },
    "legend": {
        **_TEXT,
        "symbolOpacity": 1,
        "symbolSize": 90,
        "orient": "top",
        "title": None,
        "labelLimit": 300,
        "columnPadding": 16,
    },
}


def source(rows: Iterable[Row]) -> alt.Chart:
    # As a plain dict, which Altair neither walks nor validates row by row.
    chart = alt.Chart()
    chart.data = {"values": list(rows)}
    return chart


def hover(link: Link | None) -> dict[str, Any]:
    """The channels of a mark whose rows have a `tip` and, with a link, an `href`."""
    return {"tooltip": "tip:N"} | ({"href": "href:N"} if link else {})


def href(link: Link | None, probes: ProbeFilter | None) -> str | None:
    return link(probes) if link and probes else None


def by_screen(wide: float | str, narrow: float | str) -> Any:
    return alt.ExprRef(f"{NARROW} ? {narrow!r} : {wide!r}")


def only_on(screen: Literal["wide", "narrow"], layer: alt.Chart) -> alt.Chart:
    """A layer of labels. Screen readers pass over it, since it is empty on the other screen."""
    shown = layer.transform_filter(NARROW if screen == "narrow" else f"!{NARROW}")
    shown.mark.aria = False
    return shown


def poles(low: str, high: str) -> str:
    """The title of an axis that runs between two opposites. SVG would collapse plain spaces."""
    return f"← {low}\u2003\u2003\u2003\u2003{high} →"


def palette(field: str, colours: Mapping[str, str], **legend: Any) -> dict[str, Any]:
    """Colour and shape together, under one legend."""
    names = list(colours)
    wanted = len(names) > 1 and legend.get("values", names)
    guide = alt.Legend(symbolOpacity=1, **legend) if wanted else None
    return {
        channel: make(f"{field}:N", scale=alt.Scale(domain=names, range=values), legend=guide)
        for channel, make, values in (
            ("color", alt.Color, list(colours.values())),
            ("shape", alt.Shape, list(SHAPES[: len(names)])),
        )
    }


def finish(
    layers: Iterable[Any],
    height: float,
    description: str,
    width: int = WIDTH,
    *,
    narrow_width: int = NARROW_WIDTH,
    narrow_height: float | None = None,
) -> Chart:
    """`description` is what a screen reader says of the chart. In a narrow window the plot takes
    its narrow size, and text keeps its own."""
    parameters = {
        NARROW: f"windowSize()[0] < {NARROW_WINDOW}",
        "width": f"{NARROW} ? {narrow_width} : {width}",
        "height": f"{NARROW} ? {round(narrow_height or height)} : {round(height)}",
    }
    return alt.LayerChart(
        layer=[layer for layer in layers if layer.data["values"]] or [source([]).mark_point()],
        width=width,
        height=round(height),
        params=[alt.VariableParameter(name=n, expr=each) for n, each in parameters.items()],
        autosize={"type": "pad"},
        description=description,
        config=_CONFIG,
        usermeta={"embedOptions": {"actions": False, "renderer": "svg"}},
    )
