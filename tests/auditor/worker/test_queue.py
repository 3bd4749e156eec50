from datetime import timedelta

import pytest
import sqlalchemy as sa
from dbos import DBOS

from driftmap_auditor.worker import queue as queues
from driftmap_auditor.worker.heartbeats import HeartbeatWriter
from driftmap_core.clock import now
from tests.support.processes import wait_for


@pytest.fixture
def site(deploy):
    yield deploy()
    DBOS.destroy(destroy_registry=True)


def test_a_claimed_turn_that_never_started_blocks_its_route_only_for_a_while(site, monkeypatch):
    turns, slot = [], now().replace(microsecond=0)
    queue = queues.Queue(site.store, "us", lambda *turn: turns.append(turn))
    queue.add("*", slot)
    wait_for(lambda: turns == [("*", slot)] and not queue.unfinished().routes)
    with site.store.transaction() as session:
        session.connection().execute(sa.text("UPDATE workflow_status SET status = 'PENDING'"))
    queue.cancel_stalled()
    assert queue.unfinished().routes == {"*"}
    queue.cancel_stalled()
    queue.add("*", slot)
    wait_for(lambda: len(turns) == 2 and not queue.unfinished().routes)

    queue.prune()
    assert len(DBOS.list_workflows()) == 2
    monkeypatch.setattr(queues, "KEEP_FINISHED", timedelta(seconds=-1))
    queue.prune()
    assert DBOS.list_workflows() == []


def test_a_worker_is_dead_once_it_has_let_go(store):
    ours, theirs = HeartbeatWriter(store, "us"), HeartbeatWriter(store, "them")
    with store.lock("worker them"):
        theirs.beat()
        assert not ours.is_dead("them")
        theirs.deregister()
    assert ours.is_dead("them")
