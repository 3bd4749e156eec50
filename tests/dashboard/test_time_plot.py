"""Where a chart over time puts its marks."""

import re
from base64 import b64decode
from datetime import UTC, datetime, timedelta

import pytest

from driftmap_auditor.charts import Band, Change, Point
from driftmap_dashboard.time_plot import time_plot
from tests.support.audited import MARKUP

DAYS = [datetime(2026, 3, 1, tzinfo=UTC) + timedelta(days=n) for n in range(365)]


def paths(plot):
    svg = b64decode(re.search(r"base64,([^)]*)", plot)[1]).decode()
    return re.findall(r'd="([^"]*)"', svg)


def test_a_finding_and_a_baseline_stand_level_with_their_values():
    points = [Point(DAYS[0], 20), Point(DAYS[5], 40), Point(DAYS[10], 60, found=True)]
    plot = time_plot(points, "Percent", bands=[Band(DAYS[0], DAYS[10], 40)])
    levels = {
        value: top for top, value in re.findall(r'top:([\d.]+)%" class="dm-level">(\d+)', plot)
    }
    assert float(levels["60"]) < float(levels["40"]) == 50 < float(levels["20"])
    assert f'left:98.39%;top:{levels["60"]}%" class="dm-found"' in plot
    assert f"M1.61 {levels['40']}H98.39" in paths(plot)
    assert f"M1.61 {levels['20']} 50.0 50.0 98.39 {levels['60']}" in paths(plot)


def test_a_line_breaks_at_an_audit_with_no_value():
    values = [1, 2, None, 3, 4]
    plot = time_plot([Point(at, value) for at, value in zip(DAYS, values, strict=False)], "")
    assert len([path for path in paths(plot) if re.fullmatch(r"M(\S+ ){3}[\d.]+", path)]) == 2


@pytest.mark.parametrize(("audits", "stops"), [(1, 1), (12, 12), (365, 1)])
def test_every_audit_is_a_link_and_a_year_is_one_stop_of_the_keyboard(audits, stops):
    points = [Point(at, 5, 4, 6, href=f"./map?run={at:%j}") for at in DAYS[:audits]]
    plot = time_plot(points, "Percent")
    assert len(set(re.findall(r'href="([^"]*)"', plot))) == audits
    assert plot.count('tabindex="0"') == stops
    assert 'aria-label="1 Mar 2026: 5 (4 to 6)"' in plot
    assert sum(map(float, re.findall(r"width:([\d.]+)%", plot))) == pytest.approx(100, abs=0.2)


def test_names_are_text():
    points = [Point(at, 1, series=name) for at in DAYS[:2] for name in (MARKUP, "other")]
    plot = time_plot(points, MARKUP, changes=[Change(DAYS[1], MARKUP, MARKUP)])
    assert "<img" not in plot and plot.count("&lt;img") == 6
