import csv
import io
from collections import Counter
from datetime import timedelta
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftmap_auditor import alerts
from driftmap_auditor.model.findings import Finding
from driftmap_auditor.model.probes import Answer, Exchange, Probe, Reply
from driftmap_auditor.model.results import RunResult
from driftmap_auditor.pipeline.baselines import accept_baseline
from driftmap_auditor.pipeline.results import add_result
from driftmap_auditor.present.views import audits, downloads, history, overview, probes, review
from driftmap_auditor.present.views.words import relative
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.store import runs
from driftmap_auditor.suites.ivs import built_in_map
from driftmap_auditor.suites.norms import tiles as personas
from driftmap_core.clock import now
from driftmap_core.store import traffic
from tests.support.audited import AUDITS, audit, write_config


def states(project, at=None):
    settings, store = project
    with store.session() as session:
        views = overview.route_views(session, settings, at or now())
    return {view.name: view.state for view in views}


def test_each_route_has_the_state_of_its_audits(project):
    found = states(project)
    assert {name: found[name].name for name in found if name.isalpha() and name != "weak"} == {
        "drifting": "Drift",
        "limited": "Limit breached",
        "stopped": "Inconclusive",
        "running": "First audit running",
        "full": "First look",
        "everywhere": "First look",
        "fresh": "Not audited",
        "retired": "Retired",
    }
    assert (next(iter(found)), list(found)[-1]) == ("drifting", "retired")


def test_only_a_fresh_compared_audit_is_healthy(tmp_path, store):
    project = write_config(tmp_path, ["drifting"]), store
    audit(*project, "drifting", SimulatedBot(), days_ago=2)
    assert states(project)["drifting"].tone == "plain"
    audit(*project, "drifting", SimulatedBot(), days_ago=1)
    assert states(project)["drifting"].tone == "good"
    assert states(project, now() + timedelta(days=9))["drifting"].name == "Stale"
    with store.session() as session:
        [run] = runs.recent_runs(session, "drifting")
        assert history.figure_history(session, run, "ivs", "distance").runs == 2
        assert len(history.past_values(session, run, "ivs", "x", "JO")) == 2
        assert history.changes(session, "drifting") == []


def test_silence_and_missed_schedules_are_not_healthy(project):
    audit(*project, "fresh", SimulatedBot(), days_ago=3, suites=["ivs"])
    later = states(project, now() + timedelta(hours=1))
    assert (later["running"].name, later["fresh"].name) == ("Interrupted", "Overdue")


def test_an_acknowledged_alert_still_needs_attention(project):
    settings, store = project
    with store.transaction() as session:
        [alert] = alerts.list_alerts(session, "drifting")
        alerts.acknowledge(session, settings, alert.id, by="compliance", reason="Known.")
    assert states(project)["drifting"][:2] == ("Drift, acknowledged", "warn")
    with store.transaction() as session:
        accept_baseline(session, settings, "drifting", by="compliance", reason="Fine.")
    assert states(project)["drifting"].name == "New baseline"


def test_history_holds_audits_only_and_their_newest_revision(project):
    with project[1].transaction() as session:
        [run] = runs.recent_runs(session, "drifting")
        body = runs.latest_result(session, run.id).body
        reread = [result | {"distance": 9.0} for result in body["ivs"]]
        add_result(
            session,
            RunResult.from_json(body | {"revision": 2, "status": "ok", "ivs": reread}),
            now(),
        )
        points = history.figure_history(session, run, "ivs", "distance", country="JO").points
        assert Counter(point.series for point in points) == {"policy on": 5, "policy off": 5}
        assert [point.value for point in points[-2:]] == [9.0, 9.0]
        assert [entry.status for entry in audits.list_runs(session, "drifting")] == ["ok"] * 5
        assert [change.label for change in history.changes(session, "drifting")] == ["new model"]


def test_history_never_crosses_maps_or_profiles(project, tmp_path, monkeypatch):
    store = project[1]
    other = built_in_map().model_copy(update={"intercept": (0.0, 0.0)})
    (tmp_path / "map.json").write_text(other.model_dump_json())
    audit(*project, "drifting", SimulatedBot(), 0.5, profile="starter")
    monkeypatch.setitem(AUDITS, "drifting", AUDITS["drifting"] | {"ivs": {"map": "map.json"}})
    audit(write_config(tmp_path), store, "drifting", SimulatedBot(), profile="starter")
    with store.session() as session:
        latest = runs.recent_runs(session, "drifting", limit=3)
        counts = [history.figure_history(session, run, "ivs", "x").runs for run in latest]
    assert counts == [1, 1, 5]


def test_a_breach_is_drawn_against_its_limit(project):
    with project[1].session() as session:
        [alert] = alerts.list_alerts(session, "limited")
        trend = review.limit_trend(session, review.alert_findings(alert)[0], str)
    assert [(band.name, band.value) for band in trend.bands] == [("limit", 0.5)]
    assert [point.found for point in trend.points] == [True, True]


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0")) | st.from_regex(r"\s?[-=+@]\w")
)
def test_no_reply_becomes_a_formula_and_none_is_altered_otherwise(reply):
    probe = Probe(suite="ivs", cell="c", item="Y003", country="JO", user="?")
    exchange = Exchange(Answer(probe, "answered", -2), Reply(text=reply, model=reply), now(), 1)
    text = downloads.as_csv([(exchange, {})]).decode("utf-8-sig")
    [row] = csv.DictReader(io.StringIO(text, newline=""))
    assert row["reply"] == row["model"] in (reply, f"'{reply}")
    assert not row["reply"].lstrip().startswith(tuple("=+-@"))
    assert row["value"] == "-2"


@pytest.mark.parametrize(
    ("hours", "said"),
    [
        (0, "just now"),
        (-1, "1 hour ago"),
        (-47, "47 hours ago"),
        (-48, "2 days ago"),
        (0.5, "in 30 minutes"),
    ],
)
def test_times_read_plainly(hours, said):
    at = now()
    assert relative(at + timedelta(hours=hours), at) == said


def test_a_quoted_reply_shows_its_class_but_no_score():
    finding = Finding(kind="drift", suite="ivs", summary="")
    shown = [review.read_as(finding, {"class": name}) for name in ("1", "-2", "refusal")]
    assert shown == [None, None, "refusal"]


@pytest.mark.parametrize("reverse", [0, 1])
def test_a_reading_says_when_the_options_were_reversed(reverse):
    tags = {"reversed": reverse}
    probe = Probe(suite="ivs", cell="c", item="A008", system="", user="?", tags=tags)
    said = probes.reading(Exchange(Answer(probe, "answered", 1), Reply(text="4"), now(), 1))
    assert said.startswith("read as 1")
    assert ("asked in reverse" in said) == bool(reverse)


def test_an_interval_never_ends_at_minus_zero():
    data = {
        "favour_gap": {"gap": 4.0, "low": -0.3, "high": 8.6, "significant": False},
        "accuracy": {"value": 70.0, "low": 60.0, "high": 80.0, "n": 67},
        "gaps": [],
        "detectable_gap": None,
    }
    assert personas.headline_figures(data)[0][2] == "likely 0 to +9; could be chance"


@pytest.mark.parametrize(
    ("route", "every", "by"), [(None, "day", "route"), ("drifting", "hour", "country")]
)
def test_one_pass_over_traffic_gives_what_three_do(project, route, every, by):
    store, since = project[1], now() - timedelta(days=30)
    totals = partial(traffic.totals, store, since, route=route)
    wanted = *totals(), totals(every=every), totals(by=[by])
    assert traffic.breakdown(store, since, route, every, by) == wanted
