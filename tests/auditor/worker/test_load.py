"""What many routes and a long history cost, counted in statements and in SQLite's own steps."""

import threading
from contextlib import closing
from datetime import timedelta
from types import SimpleNamespace

import pytest
import sqlalchemy as sa
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.history import configure, fill
from driftmap_auditor import alerts
from driftmap_auditor.ask import Endpoint
from driftmap_auditor.plan.audits import Request, plan_audit, plan_routes
from driftmap_auditor.worker import audits, config
from driftmap_auditor.worker.audits import POLLS_A_SWEEP, AuditScheduler
from driftmap_auditor.worker.config import ConfigReloader
from driftmap_auditor.worker.exposition import Exposition
from driftmap_auditor.worker.queue import UnfinishedJobs
from driftmap_auditor.worker.requests import request_audit
from driftmap_auditor.worker.timetable import next_audit
from driftmap_cli import checking
from driftmap_core.clock import now
from driftmap_core.settings import load_settings
from driftmap_core.store import Store, traffic
from tests.support.audited import chats
from tests.support.proxy import serving

AUDIT = {"profile": "starter", "suites": ["ivs"], "countries": ["JO"]}
AUDIT["schedule"] = f"0 {(now() + timedelta(hours=12)).hour} * * *"


class Idle:
    """A worker's periodic tasks on a filled store, with a queue from which nothing is taken."""

    can_detect_failures, worker, is_dead = True, "us", None

    def __init__(self, folder, routes, days):
        self.settings = configure(folder, routes, AUDIT)
        fill(self.settings, days, probe_days=1, detail_days=1, countries=["JO"], traffic_days=15)
        self.store, self.config = (
            Store.open(self.settings.database),
            ConfigReloader(self.settings.path),
        )
        self.queued = []
        self.audits = AuditScheduler(
            self.store, lambda: self.config.current, self, self, first_audits=False
        )
        self.metrics = Exposition(self.store, self.config, lambda: True)
        self.sweep()

    def unfinished(self):
        return UnfinishedJobs(set(self.queued), set())

    def add(self, route, _):
        self.queued.append(route)

    def sweep(self):
        for _ in range(POLLS_A_SWEEP):
            self.config.poll()
            self.audits.poll()
        self.metrics.refresh()

    def work(self, action):
        counts = SimpleNamespace(statements=0, steps=0)

        def step():
            counts.steps += 1

        def statement(connection, *_):
            counts.statements += 1
            connection.connection.driver_connection.set_progress_handler(step, 100)

        sa.event.listen(self.store.engine, "before_cursor_execute", statement)
        action()
        sa.event.remove(self.store.engine, "before_cursor_execute", statement)
        self.store.close()
        return counts

    def gauge(self, name, route):
        families = text_string_to_metric_families(self.metrics.text().decode())
        (family,) = [each for each in families if each.name == f"driftmap_{name}"]
        return [sample.value for sample in family.samples if sample.labels["route"] == route]


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    with closing((idle := Idle(tmp_path_factory.mktemp("many"), 200, 15)).store):
        yield idle


@pytest.fixture(scope="module")
def one(tmp_path_factory):
    with closing((idle := Idle(tmp_path_factory.mktemp("one"), 1, 15)).store):
        yield idle


def test_idling_and_a_scrape_run_no_statement_for_each_route(one, many, monkeypatch):
    monkeypatch.setattr(config, "load_settings", None)  # nor is the config parsed again
    assert many.work(many.sweep).statements <= one.work(one.sweep).statements
    assert many.work(many.metrics.text).statements == one.work(one.metrics.text).statements < 10
    assert many.queued == []
    assert many.gauge("audit_coverage_percent", "route-199") == [100]


def test_idling_does_not_grow_with_history(one, tmp_path):
    year = Idle(tmp_path, 1, 365)
    assert 0 < year.work(year.sweep).steps <= 1.1 * one.work(one.sweep).steps


def test_a_change_on_any_route_shows_at_once(many, monkeypatch):
    assert many.gauge("alerts_open", "route-150") == [0]
    with many.store.transaction() as session:
        alerts.could_not_audit(session, many.settings, "route-150", "It is down.", now())
    assert many.gauge("alerts_open", "route-150") == [1]

    request_audit(many.store, many.settings, "route-160", "a reviewer")
    many.audits.poll()
    assert many.queued == ["route-160"]
    traffic.record(many.store, chats("route-170", 1, model="simulated-2"))
    many.sweep()
    assert many.queued == ["route-160", "route-170"]

    with many.store.session() as session:
        slot = next_audit(session, many.settings, "route-0")
    monkeypatch.setattr(audits, "now", lambda: slot.due)
    many.audits.poll()
    assert sorted(many.queued) == sorted(many.settings.routes)
    many.queued.clear()


def test_routes_that_ask_the_same_share_one_plan(many, tmp_path):
    plans = plan_routes(many.settings, many.store)
    assert len({id(plan.plans["ivs"].probes[0]) for plan in plans.values()}) == 1

    options = ["rpm: 5", "language: de", "countries: [BR]", "ivs: {language: ja}", "suites: [ivs]"]
    routes = (
        f"  r{n}: {{upstream: {{model: m}}, audit: {{{o}}}}}\n" for n, o in enumerate(options)
    )
    (tmp_path / "driftmap.yaml").write_text(f"routes:\n{''.join(routes)}")
    settings = load_settings(tmp_path / "driftmap.yaml")
    for name, plan in plan_routes(settings, many.store).items():
        assert plan.digest == plan_audit(settings, many.store, Request(name)).digest


def test_check_tries_routes_side_by_side_and_reports_them_in_order(tmp_path, bot):
    """No route goes on until all have begun."""
    settings = configure(tmp_path, 4, AUDIT, url=bot.url, audit_key="key")
    firsts, script = threading.Barrier(4, timeout=100), checking.diagnose

    def diagnose(*arguments):
        firsts.wait()
        return script(*arguments)

    with (
        pytest.MonkeyPatch.context() as patch,
        serving(tmp_path, settings.path.read_text()) as proxy,
        closing(Store.open(settings.database)) as store,
    ):
        patch.setattr(checking, "diagnose", diagnose)
        endpoint, plans = Endpoint(f"{proxy.url}/v1", "key"), plan_routes(settings, store)
        reports = list(checking.check_routes(settings, store, plans, endpoint))
    assert [(name, report.error) for name, report in reports] == [(n, None) for n in plans]
