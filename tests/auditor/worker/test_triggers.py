"""When a route needs an audit. Runs are made in this process, with a clock that the test sets."""

import threading
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta

import pytest

from driftmap_auditor.ask import StoppedError
from driftmap_auditor.pipeline.audit import Auditor
from driftmap_auditor.plan.audits import Request
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.worker.config import Config, ConfigReloader
from driftmap_auditor.worker.jobs import audit_if_due
from driftmap_auditor.worker.reminders import check_deadlines
from driftmap_auditor.worker.requests import pending_request
from driftmap_auditor.worker.timetable import next_audit, schedule_name, watch_of
from driftmap_auditor.worker.triggers import RouteCheck
from driftmap_core.clock import now
from driftmap_core.errors import UnreachableError
from driftmap_core.store import traffic
from tests.auditor.worker.deployment import POLICY

NOON = (now() - timedelta(days=30)).replace(hour=12, minute=0, second=0, microsecond=0)


def at(hours):
    return NOON + timedelta(hours=hours)


def route_check(site, hours=None, loaded=-1, **options):
    config = replace(Config.load(site.path), settings=site.settings, loaded_at=at(loaded))
    when = now() if hours is None else at(hours)
    return RouteCheck(
        store=site.store, config=config, route="bot", at=when, slots_until=when, **options
    )


def audit(site, hours, trigger="schedule", bot=None, finish=True):
    connect = lambda _: bot or SimulatedBot()  # noqa: E731
    auditor = Auditor(site.settings, site.store, connect, clock=lambda: at(hours))
    run = auditor.begin(Request("bot", trigger=trigger))
    if finish:
        auditor.carry_out(run.id)
    return run


def chat(site, hours, model):
    traffic.record(
        site.store, [traffic.Row(at(hours), "bot", *[""] * 3, model, "", 1, 1, 9, 9, 200)]
    )


def test_a_first_audit_happens_only_when_asked_for_and_once(deploy):
    site = deploy()
    assert route_check(site, 0).trigger() is None
    assert route_check(site, 0, first_audits=True).trigger() == "first"
    audit(site, 0, "first")
    assert route_check(site, 1, first_audits=True).trigger() is None


def test_a_slot_is_due_then_overdue_and_missed_slots_cost_one_audit(deploy):
    site = deploy(schedule="'0 15 * * *'")
    with site.store.transaction() as session:
        watch = watch_of(session, "bot")
        watch.schedule, watch.schedule_since = "0 15 * * *", at(0)
    assert [route_check(site, hours).trigger() for hours in (2.9, 3)] == [None, "schedule"]
    for hours, alerts in ((3.9, 0), (4.1, 1), (80, 1)):
        check_deadlines(site.store, site.settings, "bot", at(hours))
        assert [alert.events for alert in site.alerts()] == [1] * alerts
    audit(site, 80)
    assert (route_check(site, 81).trigger(), site.alerts()) == (None, [])
    with site.store.session() as session:
        slot = next_audit(session, site.settings, "bot", at(81))
    assert (slot.due, slot.overdue) == (at(99), False)


def test_a_changed_policy_waits_out_the_cooldown(deploy):
    site = deploy(cooldown_hours=6)
    audit(site, 0)
    site.policy.write_text(f"# A comment is no change.\n{POLICY}")
    assert route_check(site, 1).trigger() is None
    site.policy.write_text(f"{POLICY} One.")
    assert route_check(site, 1).trigger() == "policy"
    audit(site, 1, "policy")
    site.policy.write_text(f"{POLICY} Two.")
    assert [route_check(site, hours).trigger() for hours in (6.9, 7.1)] == [None, "policy"]


def test_a_proxy_that_keeps_an_older_policy_sets_off_one_audit_not_many(deploy):
    site, stale = deploy(cooldown_hours=0), SimulatedBot(policy="ours@old")
    audit(site, 0, bot=stale)
    assert route_check(site, 1).trigger() == "policy"
    with site.store.transaction() as session:
        watch_of(session, "bot").changes = route_check(site, 1).changes(session)
    audit(site, 1, "policy", stale)
    assert route_check(site, 2).trigger() is None


def test_only_a_model_name_that_is_new_sets_off_an_audit(deploy):
    site = deploy()
    chat(site, -30, "a-long-running-canary")
    audit(site, 0)
    for model in ("simulated-1", "a-long-running-canary", ""):
        chat(site, 2, model)
    assert route_check(site, 3).trigger() is None
    chat(site, 3, "simulated-2")
    assert route_check(site, 3).trigger() == "model"
    audit(site, 3, "model", SimulatedBot(model="simulated-2"))
    assert route_check(site, 24).trigger() is None


def test_an_interrupted_run_is_resumed_once_nobody_holds_it(deploy):
    site = deploy()
    run = audit(site, 0, "manual", finish=False)
    assert route_check(site, 0.001).trigger() is None
    with site.store.lock(f"run {run.id}"):
        assert route_check(site, 1).trigger() is None
    assert route_check(site, 1).trigger() == "resume"


def test_a_stopped_run_is_retried_after_a_while_or_once_the_config_is_touched(deploy):
    class Down(SimulatedBot):
        def check_delivery(self):
            raise StoppedError("the upstream is unreachable")

    site = deploy()
    audit(site, 0, bot=Down())
    assert [route_check(site, hours).trigger() for hours in (0.2, 0.3, 25)] == [
        None,
        "resume",
        None,
    ]
    assert route_check(site, 0.1, loaded=0.05).trigger() == "resume"


@pytest.mark.parametrize(
    ("fault", "said"),
    [(UnreachableError("no proxy"), "could not run: no proxy."), (KeyError("key"), "of its own")],
)
def test_an_audit_that_cannot_begin_alerts_and_is_not_tried_in_a_loop(deploy, fault, said):
    @contextmanager
    def open_endpoint(*_):
        raise fault
        yield

    site = deploy()
    assert site.request().id == site.request().id
    audit_if_due(route_check(site), open_endpoint, threading.Event())
    (alert,) = site.alerts()
    assert alert.kind == "inconclusive" and said in alert.summary
    assert route_check(site, first_audits=True).trigger() is None
    with site.store.session() as session:
        assert pending_request(session, "bot") is None


def test_a_broken_policy_leaves_the_last_good_one(deploy):
    site = deploy()
    reloader = ConfigReloader(site.path)
    first = reloader.current

    def after(text):
        site.policy.write_text(text)
        reloader.poll()
        assert reloader.current is first, "one poll may have seen half a file"
        reloader.poll()
        return reloader.current

    assert after(POLICY) is after("prompt: [") is first
    assert "ours.yaml:" in reloader.error
    assert after(f"{POLICY} More.").label("bot") != first.label("bot")
    assert reloader.error is None


def test_a_policy_that_has_lost_its_ending_must_rest_before_it_is_used(deploy, monkeypatch):
    site = deploy()
    site.policy.write_text(f"{POLICY} More.")
    reloader = ConfigReloader(site.path)
    first = reloader.current
    site.policy.write_text(POLICY)
    for seconds, kept in (3600, True), (0, False):
        monkeypatch.setattr("driftmap_auditor.worker.config.SETTLE_SECONDS", seconds)
        reloader.poll(), reloader.poll()
        assert (reloader.current is first) == kept


def test_a_renamed_model_is_audited_once_with_no_cooldown(deploy):
    site = deploy(cooldown_hours=0)
    audit(site, 0)
    for model in ("simulated-1", *["simulated-2"] * 3):
        chat(site, 0.2, model)
    assert route_check(site, 0.3).trigger() == "model"
    audit(site, 0.3, "model", SimulatedBot(model="simulated-2"))
    assert route_check(site, 0.4).trigger() is None


def test_the_baseline_is_filled_daily_and_then_the_schedule_is_weekly(deploy):
    site = deploy(schedule="'0 3 * * 1'", baseline_schedule="'0 3 * * *'", timezone="Asia/Tokyo")
    with site.store.transaction() as session:
        watch = watch_of(session, "bot")
        watch.schedule = schedule_name(site.settings.routes["bot"].audit.audit_slots)
        watch.schedule_since = at(0)
    made = []
    for hours in range(6, 24 * 18, 24):  # 18:00 UTC
        assert route_check(site, hours - 0.1).trigger() is None
        if trigger := route_check(site, hours).trigger():
            made.append(audit(site, hours, trigger).started_at)
    assert made[:4] == [at(6 + 24 * day) for day in range(4)]
    assert [each.weekday() for each in made[4:]] == [6, 6], "Sunday in UTC is Monday in Tokyo"
