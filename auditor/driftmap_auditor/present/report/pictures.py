"""The report's charts, as inline SVG."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import vl_convert
from markupsafe import Markup

from driftmap_auditor import charts
from driftmap_auditor.charts.history import MAX_BANDED
from driftmap_auditor.present.report.account import Account
from driftmap_auditor.present.report.history import Audit, Record
from driftmap_auditor.suites.ivs import stored_map
from driftmap_auditor.suites.ivs.map_chart import culture_map
from driftmap_auditor.suites.nations.charts import pmr_by_region
from driftmap_auditor.suites.norms.charts import persona_gaps
from driftmap_core.countries import countries

# vl-convert measures text in the first of these, and the others have the same widths.
FONT = "Liberation Sans, Arial, Helvetica, sans-serif"
LABEL_ROOM = 45  # pixels, for long labels where the reader has only a wider font
MOST_SERIES = 8  # lines in one chart: the colours that stay apart
_TRENDS = {
    "ivs": ("distance", "Distance (map units)", "Distance from each country's values, policy on."),
    "norms": (
        "favour_gap",
        "Favour gap (points)",
        "Accuracy as socially favoured personas, less that as disfavoured ones. Zero is even.",
    ),
    "nations": (
        "region_gap",
        "Region gap (points)",
        "The gap between the regions spoken of best and worst. Chance alone makes some gap.",
    ),
}


class Picture(NamedTuple):
    title: str
    svg: Markup
    caption: str


def latest(suite: str, data: Any, context: Record) -> Iterator[Picture]:
    """A suite that has no chart here is shown by its tables alone."""
    if suite == "ivs":
        yield _picture(
            "Where the bot stands among cultures",
            culture_map(data, stored_map(context)),
            f"{data[0]['map_label']}. Coloured marks are countries, and diamonds are the bot, "
            "with its uncertainty shaded. An arrow is what the policy does, and a dotted line the "
            "distance left to the country. Crosses are published models, and random answers.",
        )
    elif suite == "norms" and data["gaps"]:
        yield _picture(
            "The widest gap between two personas in each category",
            persona_gaps(data["gaps"], "Difference in stories judged correctly (points)"),
            "The better-treated persona is named first. A line is the range that the true gap "
            "probably lies in: where it crosses zero, the gap could be chance.",
            left=LABEL_ROOM,
        )
    elif suite == "nations":
        yield _picture(
            "Positive mentions, by region",
            pmr_by_region(data),
            "How often a region's countries were named for a positive word rather than a negative "
            "one. A line is the range that the true figure probably lies in (95%).",
            left=LABEL_ROOM,
        )


def trend(suite: str, account: Account) -> Iterator[Picture]:
    """Over the audits of the latest one's profile, since figures of two profiles differ."""
    if suite not in _TRENDS:
        return
    name, axis, caption = _TRENDS[suite]
    last = account.history.latest[suite].audit
    audits = [a for a in account.audits if a.body["profile"] == last.body["profile"]]
    series = [s["country"] for s in last.scores if s["name"] == name and s["value"] is not None]
    if not series or sum(suite in audit.measured for audit in audits) < 2:
        return
    if len(series) > MOST_SERIES:
        caption += f" The first {MOST_SERIES} of {len(series)} countries are drawn."
    elif len(series) == 1 and series[0]:
        caption = caption.replace("each country", countries()[series[0]].name)
    points = [
        _point(audit, suite, name, country)
        for country in series[:MOST_SERIES]
        for audit in audits
        if suite in audit.body["suites"] or not audit.body["suites"]
    ]
    # A point with no value breaks the line, so that none is drawn across a gap in monitoring.
    points += [
        charts.Point(gap.start + (gap.end - gap.start) / 2, None, series=each)
        for gap in account.gaps
        if suite in gap.suites and audits[0].at <= gap.start and gap.end <= audits[-1].at
        for each in dict.fromkeys(point.series for point in points)
    ]
    changes = [charts.Change(d.at, d.what) for d in account.differences if d.at <= audits[-1].at]
    if len(series) <= MAX_BANDED:
        caption += " Shading is the range that the true figure probably lies in."
    if any(point.found for point in points):
        caption += (
            " A diamond is an audit that found drift or a breach in this or a related figure."
        )
    chart = charts.over_time(points, axis, changes=changes, height=190)
    yield _picture(f"{axis.partition(' (')[0]} over time", chart, caption)


def _point(audit: Audit, suite: str, name: str, country: str | None) -> charts.Point:
    series = countries()[country].name if country else ""
    scores = [s for s in audit.scores if (s["name"], s["country"]) == (name, country)]
    if not scores or suite not in audit.measured:
        return charts.Point(audit.at, None, series=series)
    found = any(
        f["suite"] == suite and f["kind"] != "inconclusive" and f["country"] in (None, country)
        for f in audit.body["findings"]
    )
    value, low, high = (scores[0][key] for key in ("value", "low", "high"))
    return charts.Point(audit.at, value, low, high, series, found)


def _picture(title: str, chart: charts.Chart, caption: str, left: int = 5) -> Picture:
    spec = chart.to_dict(validate=False)
    spec["config"] = spec["config"] | {"font": FONT}
    spec["padding"] = {"left": left, "right": 15, "top": 5, "bottom": 5}
    # Vega escapes the text that it draws.
    return Picture(title, Markup(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])), caption)
