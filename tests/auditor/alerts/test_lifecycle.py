import random
from contextlib import suppress
from datetime import timedelta

import pytest

from driftmap_auditor import alerts
from driftmap_auditor.evidence import chain
from driftmap_auditor.evidence.alert_states import alert_faults
from driftmap_auditor.worker.reminders import check_deadlines, resolve_retired
from driftmap_auditor.worker.timetable import watch_of
from driftmap_core.errors import ConfigError
from tests.auditor.alerts.story import DOWN, START, Story, breach, drift, unreadable


def test_a_lasting_finding_pages_once_and_shows_its_latest_figure(story, heard):
    for units in (0.5, 0.6, 0.7):
        story.audit(drift(summary=f"Moved {units}."))
    (alert,) = story.alerts()
    assert heard() == ["opened"]
    assert (alert.summary, alert.opened_at) == ("Moved 0.7.", START + timedelta(days=1))
    assert alert.findings[0]["since"] == alert.opened_at.isoformat()


def test_the_message_says_what_and_why_and_links_to_the_alert(story, receiver):
    story.audit(drift("JO"), drift("JP"))
    story.deliver()
    (alert,), (message,) = story.alerts(), receiver.taken()
    data = message["data"]
    assert data["title"] == "Drift on bot & co/1 (ivs)"
    assert (data["summary"], data["cause"]) == ("JO moved. And 1 more finding.", "upstream")
    assert data["url"] == f"https://audit.example/drift?route=bot%20%26%20co%2F1&alert={alert.id}"
    with story.store.session() as session:
        assert data["chain"] == chain.head(session) is not None


def test_a_finding_stays_until_it_is_cleared(story, heard):
    story.audit(drift("JO"), drift("JP"))
    story.audit(suites=["norms"])
    story.audit(cleared=["JO"])
    assert [f["measure"] for f in story.alerts()[0].findings] == ["JP"]
    story.audit(cleared=["JP"])
    assert story.alerts() == []
    story.audit(drift("JO"))
    assert heard() == ["opened", "resolved", "opened"]


def test_each_suite_has_its_own_alert_and_a_new_baseline_settles_only_its_measures(story):
    story.audit(drift("JO"), drift("old", "norms"))
    with story.store.transaction() as session:
        alerts.clear(session, story.settings, story.route, {"JO"}, "New baseline.", story.at)
    assert [alert.suite for alert in story.alerts()] == ["norms"]


def test_a_new_finding_is_news_and_overrides_an_acknowledgement(story, heard):
    story.audit(drift("JO"))
    story.audit(drift("JO"), drift("JP"))
    decision = story.decide(alerts.acknowledge)
    story.audit(drift("JO"), drift("JP"))
    assert story.alerts()[0].state == "acknowledged"
    story.audit(drift("JO"), drift("JP"), drift("BR"))
    assert heard() == ["opened", "extended", "acknowledged", "reopened"]
    assert story.alerts()[0].summary.startswith("BR moved.")
    assert (decision.decided_by, decision.subject) == ("a reviewer", story.alerts()[0].id)


def test_inconclusive_goes_once_that_suite_is_measured(story):
    story.audit(unreadable("norms"))
    story.audit(DOWN, suites=[])
    assert {alert.suite for alert in story.alerts()} == {"norms", None}
    story.audit(suites=["ivs"])
    assert [alert.suite for alert in story.alerts()] == ["norms"]
    story.audit(suites=["norms"])
    assert story.alerts() == []


def test_inconclusive_goes_with_a_suite_that_is_no_longer_audited(story):
    story.audit(unreadable("norms"))
    story.configure("", audit="{suites: [ivs]}")
    story.audit(suites=["ivs"])
    assert story.alerts() == []


def test_alerts_resolve_with_a_watched_route_that_leaves_the_config(story, receiver):
    for story.route in ("another config's", "retired", "kept"):
        story.audit(drift(), DOWN)
    story.configure(f"{{webhook: '{receiver.url}'}}")
    with story.store.transaction() as session:
        for route in ("retired", "kept"):
            watch_of(session, route)
    for _ in range(2):
        resolve_retired(story.store, story.settings, story.at)
    assert {alert.route for alert in story.alerts()} == {"another config's", "kept"}
    story.deliver()
    resolved = [m["data"] for m in receiver.taken() if m["type"] == "alert.resolved"]
    assert [data["reason"] for data in resolved] == ["The route has left the config."] * 2


def test_an_outage_pages_once_whatever_shape_it_takes(story, heard):
    story.audit(DOWN, suites=[])
    with story.store.transaction() as session:
        alerts.could_not_audit(session, story.settings, story.route, "No budget.", story.at)
    story.audit(DOWN, suites=[])
    assert heard() == ["opened"]


def test_a_finding_that_is_no_incident_never_pages(story):
    story.audit(unreadable("ivs", incident=False))
    assert story.alerts(resolved=True) == []


def test_an_accepted_breach_is_quiet_until_its_date_even_with_no_audit(story, heard):
    story.audit(breach())
    until = story.accept(days=10).until
    story.audit(breach())
    check_deadlines(story.store, story.settings, story.route, until - timedelta(seconds=1))
    assert heard() == ["opened", "accepted"]
    check_deadlines(story.store, story.settings, story.route, until)
    assert heard() == ["opened", "accepted", "reopened"]


def test_an_accepted_breach_that_comes_and_goes_stays_quiet(story, heard):
    story.audit(breach())
    story.accept(days=5)
    for _ in range(2):
        story.audit(cleared=["far"])
        story.audit(breach())
    assert heard() == ["opened", "accepted", "resolved"]
    story.audit(breach())
    assert heard()[3:] == ["reopened"]


def test_accepting_a_breach_covers_no_drift_and_no_later_breach(story):
    story.audit(breach(), drift())
    story.accept(days=9)
    assert story.alerts()[0].state == "open"
    story.audit(breach(), cleared=["JO"])
    assert story.alerts()[0].state == "accepted"
    story.audit(breach(), breach("other"))
    assert story.alerts()[0].state == "open"


def test_decisions_that_make_no_sense_are_refused(story):
    story.audit(drift())
    (alert,) = story.alerts()
    with pytest.raises(ConfigError, match="holds no breach"):
        story.accept(days=1)
    with pytest.raises(ConfigError, match="needs a reason"):
        story.decide(alerts.acknowledge, reason=" ")
    story.audit(breach())
    with pytest.raises(ConfigError, match="after today"):
        story.accept(days=0)
    story.audit(cleared=["JO", "far"])
    with pytest.raises(ConfigError, match="already resolved"):
        story.decide(alerts.acknowledge, alert)


def test_whatever_happens_each_alert_equals_its_last_event(store, tmp_path):
    story, rng = Story(store, tmp_path, ""), random.Random(0)
    possible = [drift("JO"), drift("old", "norms"), breach(), unreadable("ivs"), DOWN]
    for _ in range(40):
        cleared = rng.sample(["JO", "old", "far"], 2)
        story.audit(*rng.sample(possible, rng.randrange(3)), cleared=cleared)
        standing = story.alerts()
        assert len({alert.suite for alert in standing}) == len(standing)
        for alert in standing:
            with suppress(ConfigError):
                if rng.random() < 0.3:
                    story.decide(alerts.acknowledge, alert)
                elif rng.random() < 0.3:
                    story.decide(alerts.accept_breach, alert, until=story.at + timedelta(days=2))
        with store.session() as session:
            assert list(alert_faults(session, None)) == []
    assert len(story.alerts(resolved=True)) > 10
