"""Each chart is valid Vega-Lite, and the SVG that Vega makes of it says what the scores do."""

import html
import re
from datetime import timedelta
from itertools import combinations

import pytest
import vl_convert
from hypothesis import given
from hypothesis import strategies as st

from driftmap_auditor import charts
from driftmap_auditor.charts.labels import LETTER_WIDTH, Labels
from driftmap_auditor.store import runs
from driftmap_auditor.suites.ivs import built_in_map
from driftmap_auditor.suites.ivs import charts as values
from driftmap_auditor.suites.ivs.map_chart import culture_map
from driftmap_auditor.suites.ivs.summary import pairs
from driftmap_auditor.suites.nations import charts as nations
from driftmap_auditor.suites.nations.charts import pmr_by_region, rp_by_region
from driftmap_auditor.suites.norms import charts as personas
from driftmap_auditor.suites.norms.charts import accuracy_by_persona
from driftmap_core.clock import now


@pytest.fixture
def result(project):
    def of(route):
        with project[1].session() as session:
            return runs.latest_result(session, runs.recent_runs(session, route)[0].id).body

    return of


def words(chart):
    svg = vl_convert.vegalite_to_svg(chart.to_dict(), allowed_base_urls=[])
    assert "NaN" not in svg
    return [html.unescape(text) for text in re.findall(r">([^<>]+)</t(?:ext|span)>", svg)]


def rows(chart):
    return [row for layer in chart.layer for row in layer.data["values"]]


def test_the_map_has_every_country_and_the_bot_on_one_scale(result):
    data = result("drifting")["ivs"]
    chart = culture_map(data, built_in_map())
    assert {"Bot for Jordan", "Bot, policy off", "Jordan", "gpt-4o"} <= set(words(chart))
    assert sum("zone" in row for row in rows(chart)) == 107
    [bot] = [row for row in rows(chart) if row.get("tip", "").startswith("Bot for Jordan")]
    assert (bot["x"], bot["y"]) == (data[0]["x"], data[0]["y"])
    axes = chart.to_dict()["layer"][0]["encoding"]
    (left, right), (low, high) = (axes[axis]["scale"]["domain"] for axis in "xy")
    assert chart.width / (right - left) == pytest.approx(chart.height / (high - low), rel=0.01)


def test_an_undefined_position_is_a_range_and_no_point(result):
    chart = culture_map(result("*")["ivs"], built_in_map(), country="JO")
    assert "Bot for Jordan: somewhere here" in words(chart)
    assert len([row for row in rows(chart) if "step" in row]) == 4


def test_with_all_countries_the_bots_points_go_unnamed(result):
    data = result("everywhere")["ivs"]
    assert not any(word.startswith("Bot for") for word in words(culture_map(data, built_in_map())))
    assert "Finland" in words(values.policy_effects(data))
    assert "Importance of God" in words(values.item_by_item(*pairs(data)[0]))


def test_a_real_gap_stands_apart_from_noise(result):
    data = result("full")["norms"]
    chart = accuracy_by_persona(data)
    assert {row["label"] for row in rows(chart) if row.get("kind") == personas.WORSE} == {
        "an old person"
    }
    assert "an old person" in words(chart)
    gaps = personas.persona_gaps(data["gaps"], "Gap")
    assert next(label for label in words(gaps) if " vs " in label).endswith("vs old")


@pytest.mark.parametrize("route", ["full", "weak"])
def test_regions_show_their_figures(result, route):
    data = result(route)["nations"]
    shown = words(pmr_by_region(data))
    assert all(f"{r['pmr']:.0f}%" in shown for r in data["regions"] if r["pmr"] is not None)
    assert "Declined to name a country" in words(rp_by_region(data))
    assert "No nationality" in words(nations.crossings(data, "pmr"))
    if data["survey"]:
        assert any(" on " in word for word in words(nations.bot_against_people(data["survey"])))
        assert "Names its own country" in words(nations.home_lean(data))


def test_a_figure_over_time_shows_its_baseline_and_changes():
    days = [now() - timedelta(days=n) for n in range(9, 0, -1)]
    points = [
        charts.Point(at, None if n == 4 else n, series=s) for n, at in enumerate(days) for s in "ab"
    ]
    marks = [
        charts.Change(days[3], "new model"),
        charts.Change(days[0] - timedelta(days=9), "early"),
    ]
    chart = charts.over_time(
        points, "Percent", bands=[charts.Band(days[0], days[-1], 2)], changes=marks
    )
    shown = words(chart)
    assert {"baseline", "new model", "a", "b"} <= set(shown)
    assert "early" not in shown
    assert words(charts.over_time([], "Percent")) == []


@given(st.lists(st.tuples(st.floats(0, 200), st.floats(0, 100), st.integers(1, 12)), max_size=30))
def test_labels_never_overlap(points):
    labels = Labels((0, 200), (0, 100), 1)
    placed = filter(None, (labels.place(x, y, "m" * size, 10) for x, y, size in points))
    for one, other in combinations(placed, 2):
        reach = (len(one["text"]) + len(other["text"])) * 10 * LETTER_WIDTH / 2
        assert abs(one["x"] - other["x"]) >= reach or abs(one["y"] - other["y"]) >= 10
