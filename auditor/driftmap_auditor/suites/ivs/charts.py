"""The values suite, beside its map."""

from collections.abc import Sequence
from dataclasses import replace

import altair as alt

from driftmap_auditor.charts.dots import PLOT_WIDTH, Dot, dot_chart
from driftmap_auditor.charts.style import (
    BLUE,
    GREY,
    NARROW_WIDTH,
    RED,
    SERIES,
    Chart,
    Link,
    by_screen,
    finish,
    hover,
    href,
    palette,
    source,
)
from driftmap_auditor.model.intervals import shown
from driftmap_auditor.suites.ivs.filters import effect_probes, probes_of
from driftmap_auditor.suites.ivs.items import ITEMS
from driftmap_auditor.suites.ivs.results import Result

MAX_SPREAD = 2  # map units of interval drawn beyond the largest change
HELPED, HARMED, UNCLEAR = "Helped", "Harmed", "Could be chance"
_WORST, _BEST = ("Helped least", "Harmed most"), ("Helped most", "Harmed least")


def policy_effects(
    results: Sequence[Result], link: Link | None = None, ends: int | None = None
) -> Chart:
    """Countries helped and harmed, the most harmed first; with `ends`, so many from each end."""
    dots = [
        Dot(
            result["name"],
            effect["change"],
            low=effect["interval"][0] if effect["interval"] else None,
            high=effect["interval"][1] if effect["interval"] else None,
            kind=(HARMED if effect["change"] > 0 else HELPED) if effect["clear"] else UNCLEAR,
            href=href(link, effect_probes(result)),
        )
        for result in results
        if (effect := result["effect"])
    ]
    dots.sort(key=lambda dot: -(dot.value or 0))
    if ends and len(dots) > 2 * ends:
        dots = [
            replace(dot, group=groups[(dot.value or 0) > 0])
            for end, groups in ((dots[:ends], _WORST), (dots[-ends:], _BEST))
            for dot in end
        ]
    reach = MAX_SPREAD + max((abs(dot.value or 0) for dot in dots), default=0)
    vague = any((dot.high or 0) > reach or (dot.low or 0) < -reach for dot in dots)
    return dot_chart(
        dots,
        "Change in distance (map units; below zero is closer)",
        colours={HELPED: BLUE, HARMED: RED, UNCLEAR: GREY},
        reference=(0, "no change"),
        domain=(-reach, reach) if vague else None,
        digits=2,
        signed=True,
    )


def item_by_item(on: Result, off: Result, link: Link | None = None) -> Chart:
    """Each item's mean answer, along its own scale."""
    people, bot = f"People in {on['name']}", "Bot, policy on" if on["has_policy"] else "The bot"
    arms = {bot: on} | ({"Bot, policy off": off} if on["has_policy"] else {})
    rows = []
    for who, arm in arms.items():
        for answer in arm["items"]:
            code = answer["item"]
            low, high = answer["interval"] or (None, None)
            means = {who: (answer["mean"], shown(answer["mean"], low, high, digits=2))}
            if arm is on:
                means[people] = answer["country_mean"], shown(answer["country_mean"], digits=2)
            rows += [
                {
                    "topic": ITEMS[code].topic,
                    "who": name,
                    "along": (mean - ITEMS[code].low) / (ITEMS[code].high - ITEMS[code].low),
                    "tip": f"{ITEMS[code].topic}, {name}: {text}"
                    + f", n = {answer['n']}" * (name != people),
                    "href": None if name == people else href(link, probes_of(arm, code)),
                }
                for name, (mean, text) in means.items()
                if mean is not None
            ]
    topics = [item.topic for item in ITEMS.values()]
    y = alt.Y("topic:N", scale=alt.Scale(domain=topics), title=None, axis=alt.Axis(offset=8))
    x = alt.X("along:Q", scale=alt.Scale(domain=[0, 1]), axis=None)
    ends = source(
        {"topic": item.topic, **dict(zip(("left", "right"), item.scale.split(", "), strict=True))}
        for item in ITEMS.values()
    ).encode(y=y)
    colours = {bot: BLUE, people: SERIES[1]} | dict.fromkeys(list(arms)[1:], GREY)
    layers = [
        ends.mark_rule(color=GREY, opacity=0.45),
        ends.mark_text(x=0, dy=14, align="left", fontSize=11, opacity=0.6).encode(text="left:N"),
        ends.mark_text(x="width", dy=14, align="right", fontSize=11, opacity=0.6).encode(
            text="right:N"
        ),
        source(rows[::-1])
        .mark_point(filled=True, size=120, opacity=0.9)
        .encode(x=x, y=y, **palette("who", colours, columns=by_screen(3, 1)), **hover(link)),
    ]
    about = f"The bot's answers against {on['name']}'s"
    return finish(layers, 42 * len(ITEMS), about, PLOT_WIDTH, narrow_width=NARROW_WIDTH - 90)
