"""A store that is full or locked pages once, and resolves."""

import sqlite3
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from driftmap_auditor.store.runs import save_text
from driftmap_auditor.worker import heartbeats
from driftmap_auditor.worker.config import ConfigReloader
from driftmap_auditor.worker.exposition import Exposition
from driftmap_auditor.worker.heartbeats import HeartbeatWriter
from driftmap_auditor.worker.outages import OutageAlerter
from driftmap_core.store import StoreUnavailableError, database


@pytest.fixture
def worker(deploy, receiver, monkeypatch):
    """The tasks that watch the store, on a clock that `run` advances a second at a time."""
    clock = SimpleNamespace(at=0, monotonic=lambda: clock.at)
    monkeypatch.setattr(heartbeats, "time", clock)
    monkeypatch.setattr(database, "time", clock)
    monkeypatch.setattr(database, "BUSY_SECONDS", 0)
    site = deploy()
    pagerduty = f"{{pagerduty: key, events_url: '{receiver.url}/pagerduty'}}"
    site.top["alerts"] = f"[{{webhook: '{receiver.url}/hook'}}, {pagerduty}]"
    site.configure()
    heartbeat = HeartbeatWriter(site.store, "us")
    alerter = OutageAlerter(lambda: site.settings, lambda: heartbeat.store_fault, clock.monotonic)
    metrics = Exposition(site.store, ConfigReloader(site.path), lambda: not heartbeat.store_fault)

    def run(seconds, *writes):
        """Returns the gauge that the shipped rule reads."""
        for _ in range(seconds):
            clock.at += 1
            for write in heartbeat.beat, *writes:
                with suppress(StoreUnavailableError):
                    write()
            alerter.poll()
        return float(metrics.text().partition(b"\ndriftmap_worker_store_up ")[2].split()[0])

    return SimpleNamespace(site=site, run=run, heartbeat=heartbeat)


def test_a_full_disk_pages_once_though_heartbeats_still_fit(worker, receiver):
    store, limit = worker.site.store, SimpleNamespace(pages=2**30)

    @sa.event.listens_for(store.engine, "checkout")
    def limit_size(connection, *_):
        connection.execute(f"PRAGMA max_page_count = {limit.pages}")

    def save_a_reply():
        with store.transaction() as session:
            save_text(session, "x" * 100_000)

    assert worker.run(2) == 1
    limit.pages = 1
    assert (worker.run(120, save_a_reply), worker.heartbeat.fresh) == (0, True)
    (opened,) = receiver.taken("/hook")
    assert opened["type"] == "alert.opened" and "disk is full" in opened["data"]["summary"]

    limit.pages = 2**30
    assert worker.run(60, save_a_reply) == 1
    _, resolved = receiver.taken("/hook")
    assert (resolved["type"], resolved["data"]["id"]) == ("alert.resolved", opened["data"]["id"])
    trigger, resolve = receiver.taken("/pagerduty")
    assert (trigger["payload"]["severity"], resolve["event_action"]) == ("critical", "resolve")
    assert trigger["dedup_key"] == resolve["dedup_key"]


@pytest.mark.parametrize(("seconds", "types"), [(20, []), (60, ["opened", "resolved"])])
def test_a_lock_pages_if_it_lasts_even_a_receiver_that_was_down(worker, receiver, seconds, types):
    receiver.status = lambda _: 503
    with closing(sqlite3.connect(worker.site.store.url.database)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        assert worker.run(seconds) == 0
    assert worker.run(20) == 1
    receiver.status = lambda _: 200
    worker.run(60)
    assert [each["type"] for each in receiver.taken("/hook")] == [f"alert.{t}" for t in types]
