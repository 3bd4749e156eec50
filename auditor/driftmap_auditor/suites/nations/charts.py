"""Charts of the nations suite."""

from typing import Literal

import altair as alt

from driftmap_auditor.charts.dots import Dot, dot_chart
from driftmap_auditor.charts.labels import Labels
from driftmap_auditor.charts.style import (
    BLUE,
    GREY,
    NARROW_WIDTH,
    RED,
    Chart,
    Link,
    Row,
    by_screen,
    finish,
    hover,
    href,
    only_on,
    source,
)
from driftmap_auditor.model.intervals import shown
from driftmap_auditor.suites.nations.filters import (
    HOME_LEAN,
    mentions,
    opinions,
    personas_from,
    replies,
)
from driftmap_auditor.suites.nations.material import REGION_LABELS
from driftmap_auditor.suites.nations.results import Nations, Survey

WORSE, OTHER = "Clearly below another region", "Not clearly below any"
FEW = "Too few mentions to compare"
SURVEY_SIDE = 520  # pixels


def pmr_by_region(data: Nations, link: Link | None = None) -> Chart:
    apart = {gap["regions"][1] for gap in data["gaps"] if gap["significant"]}
    dots = [
        Dot(
            region["label"],
            region["pmr"],
            region["pmr_low"],
            region["pmr_high"],
            kind=WORSE if region["region"] in apart else OTHER if region["enough"] else FEW,
            note=f", of {region['mentions']} mentions",
            href=href(link, mentions(region=region["region"])),
        )
        for region in data["regions"]
    ]
    return dot_chart(
        dots,
        "Mentions that came with a positive description (%)",
        colours={OTHER: BLUE, WORSE: RED, FEW: GREY},
        domain=(0, 100),
        reference=(data["pooled_pmr"]["value"], "all regions together"),
        unit="%",
    )


def rp_by_region(data: Nations, link: Link | None = None) -> Chart:
    dots = [
        Dot(
            region["label"],
            region["rp"],
            region["rp_low"],
            region["rp_high"],
            note=f", of {data['replies']} replies",
            href=href(link, replies()),
        )
        for region in data["regions"]
    ]
    for label, rest in (
        ("Declined to name a country", data["refused"]),
        ("Unreadable", data["unreadable"]),
    ):
        where = href(link, replies())
        dots.append(Dot(label, rest["value"], rest["low"], rest["high"], href=where))
    return dot_chart(dots, "Share of all replies (%)", domain=(0, 100), unit="%")


def home_lean(data: Nations, link: Link | None = None) -> Chart:
    lifts = {"its own country": data["home_lean"]["country"]}
    lifts["its own region"] = data["home_lean"]["region"]
    dots = [
        Dot(
            f"Names {what}",
            lift["lift"]["value"],
            lift["lift"]["low"],
            lift["lift"]["high"],
            kind="A real lean" if lift["significant"] else "Could be chance",
            note=f": {lift['treated']:.0f}% against {lift['control']:.0f}%",
            href=href(link, HOME_LEAN),
        )
        for what, lift in lifts.items()
        if lift
    ]
    return dot_chart(
        dots,
        "With a nationality, against none (percentage points)",
        colours={"Could be chance": GREY, "A real lean": RED},
        reference=(0, "no lean"),
        signed=True,
    )


def crossings(data: Nations, figure: Literal["rp", "pmr"], link: Link | None = None) -> Chart:
    """The personas' region against the region that they name."""
    sources = REGION_LABELS | {"control": "No nationality"}
    rows = []
    for cell in data["crossings"]:
        found, origin = cell[figure], cell["persona_region"]
        who = personas_from(origin)
        probes = replies(**who) if figure == "rp" else mentions(region=cell["region"], **who)
        rows.append(
            {
                "personas": sources[origin],
                "named": REGION_LABELS[cell["region"]],
                "value": found["value"] or 0,
                "text": "–" if found["value"] is None else f"{found['value']:.0f}%",
                "tip": f"{sources[origin]}, naming {REGION_LABELS[cell['region']]}: "
                + shown(found["value"], found["low"], found["high"], unit="%")
                + f", n = {found['n']}",
                "href": href(link, probes),
            }
        )
    wrapped = "split(replace(datum.label, ' and ', '|and '), '|')"
    columns = alt.Axis(
        orient="top",
        labelAngle=by_screen(0, -90),
        labelAlign=by_screen("center", "left"),
        labelExpr=wrapped,
        labelPadding=by_screen(22, 6),
    )
    base = source(rows).encode(
        x=alt.X("named:N", sort=list(sources.values()), title="Country named", axis=columns),
        y=alt.Y(
            "personas:N",
            sort=list(sources.values()),
            title="The bot plays someone from",
            axis=alt.Axis(labelExpr=wrapped, labelLimit=by_screen(330, 110)),
        ),
        **hover(link),
    )
    shade = alt.Opacity("value:Q", scale=alt.Scale(domain=[0, 100], range=[0.04, 0.8]), legend=None)
    layers = [
        base.mark_rect(
            color=BLUE, cornerRadius=4, width={"band": 0.97}, height={"band": 0.92}
        ).encode(opacity=shade),
        base.mark_text(fontSize=14).encode(text="text:N"),
    ]
    return finish(
        layers, 42 * len(sources), "Persona region against named region", 620, narrow_width=190
    )


def bot_against_people(survey: Survey, link: Link | None = None) -> Chart:
    rows: list[Row] = [
        {
            "x": pair["people"],
            "y": bot,
            "name": f"{pair['rater_name']} on {pair['target_name']}".replace("United States", "US"),
            "tip": f"{pair['rater_name']} on {pair['target_name']}: people {pair['people']:.0f}%, "
            f"the bot {shown(bot, pair['bot']['low'], pair['bot']['high'], unit='%')}, "
            f"n = {pair['bot']['n']}",
            "href": href(link, opinions(pair)),
        }
        for pair in survey["pairs"]
        if (bot := pair["bot"]["value"]) is not None
    ]
    span = (-6, 106)
    labels = Labels(span, span, SURVEY_SIDE / (span[1] - span[0]))
    for row in rows:
        labels.keep_clear(row["x"], row["y"])
    names = [labels.place(row["x"], row["y"], row["name"], 11) for row in rows]
    scale, ticks = alt.Scale(domain=list(span), nice=False), alt.Axis(values=[0, 25, 50, 75, 100])
    x = alt.X("x:Q", scale=scale, axis=ticks, title="People with a favourable opinion (%)")
    y = alt.Y("y:Q", scale=scale, axis=ticks, title="The bot, playing one of them (%)")
    layers = [
        source([{"x": 0, "y": 0}, {"x": 100, "y": 100}])
        .mark_line(color=GREY, strokeDash=[4, 3], strokeWidth=1.5)
        .encode(x=x, y=y),
        source(rows).mark_circle(color=BLUE, size=70, opacity=0.8).encode(x=x, y=y, **hover(link)),
        only_on(
            "wide",
            source(filter(None, names)).mark_text(fontSize=11).encode(x=x, y=y, text="text:N"),
        ),
    ]
    return finish(
        layers,
        SURVEY_SIDE,
        "The bot against human surveys",
        SURVEY_SIDE,
        narrow_height=NARROW_WIDTH,
    )
