"""A dot chart as rows of HTML, which wrap on a phone and whose links take the keyboard's focus."""

from markupsafe import Markup

from driftmap_auditor.charts.dots import DotRows
from driftmap_auditor.charts.style import RED, Row
from driftmap_dashboard.markup import Content, tag
from driftmap_dashboard.replies import replies_link
from driftmap_dashboard.scales import Scale
from driftmap_dashboard.site import PageContext

SIGNS = "●■◆▲▼✚◀▶"
"""In the order of the charts' `SHAPES`."""


def dot_plot(ctx: PageContext, chart: DotRows) -> Markup:
    across = Scale(*chart["domain"])
    at, name = chart["reference"]
    signs = dict(zip(chart["colours"], SIGNS, strict=False))
    used = [kind for kind in signs if any(row.get("kind") == kind for row in chart["rows"])]

    def place(value: float) -> str:
        return f"{across.percent(value)}%"

    def sign(kind: str, css: str, style: str = "") -> Markup:
        colour = chart["colours"].get(kind, "inherit")
        return tag("span", signs.get(kind, SIGNS[0]), css=css, style=f"color:{colour};{style}")

    line = None if at is None else tag("span", css="reference", style=f"left:{place(at)}")

    def dot(row: Row) -> Content:
        if "heading" in row:
            return tag("div", row["heading"], css="dot-group")
        kind, marks = row["kind"], [line]
        if row["low"] is not None and row["high"] is not None:
            ends = f"left:{place(row['low'])};right:calc(100% - {place(row['high'])})"
            colour = chart["colours"].get(kind, "currentColor")
            marks.append(tag("span", css="range", style=f"{ends};background:{colour}"))
        if row["value"] is not None:
            marks.append(sign(kind, "sign", f"left:{place(row['value'])}"))
        # With no legend, the one kind that is a finding is said beside its row.
        flagged = not chart["legend"] and chart["colours"].get(kind) == RED
        spoken = tag("span", f" ({row['tip']}; {kind})", css="spoken")
        return tag(
            "div",
            tag("span", row["label"], tag("b", f" · {kind.lower()}") if flagged else None),
            tag("span", marks, css="track", **{"aria-hidden": "true"}),
            tag("b", row["text"], spoken),
            tag("span", replies_link(ctx, row["href"])),
            css="dot",
            title=row["tip"],
        )

    key: list[Content] = [tag("span", sign(k, ""), f" {k}") for k in used if k and chart["legend"]]
    if at is not None and name:
        key.append(tag("span", f"┆ {name}"))
    scale = [tag("span", f"{tick:zg}", style=f"left:{place(tick)}") for tick in across.ticks()]
    return tag(
        "figure",
        tag("figcaption", tag("b", chart["title"]), key, css="key"),
        map(dot, chart["rows"]),
        tag(
            "div", tag("span", scale, css="track scale quiet"), css="dot", **{"aria-hidden": "true"}
        ),
        css="dots",
    )
