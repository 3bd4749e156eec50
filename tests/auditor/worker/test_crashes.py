"""Killing an audit, and stopping its database."""

import multiprocessing
import os
import random
import signal
import time

import pytest
import sqlalchemy as sa
from sqlmodel import select

from driftmap_auditor.ask import Endpoint, ProxiedBot
from driftmap_auditor.evidence.store_check import verify_store
from driftmap_auditor.pipeline.audit import Auditor, BusyError
from driftmap_auditor.plan.audits import Request
from driftmap_core.settings import load_settings
from driftmap_core.store import Store
from driftmap_core.store.tables.runs import ProbeRow, Result
from tests.auditor.worker.deployment import KEY, gauge
from tests.support.postgres import Postgres
from tests.support.processes import free_port, wait_for

KILLS = 20
# The last kills fall within the final transaction, just after it has written to each of these.
FINAL_WRITES = ("results", "series", "chain")
MOST_ASKED_AGAIN = 200


def auditor_for(path):
    settings = load_settings(path)
    endpoint = Endpoint(settings.proxy_url, KEY)
    return Auditor(settings, Store.open(settings.database), lambda b: ProxiedBot(endpoint, b))


def carry_out(path, run_id, fatal_table):
    """What `audit --resume` and the worker do."""

    @sa.event.listens_for(sa.Engine, "after_cursor_execute")
    def die(connection, cursor, statement, *_):
        if statement.startswith(f"INSERT INTO {fatal_table} "):
            os.kill(os.getpid(), signal.SIGKILL)

    while True:
        try:
            return auditor_for(path).carry_out(run_id)
        except BusyError:  # PostgreSQL has yet to notice that the last holder died
            time.sleep(0.05)


def answers(site):
    """By probe, the id of the reply, which the bot never gives twice."""
    columns = (ProbeRow.question_id, ProbeRow.repeat, ProbeRow.response_id)
    with site.store.session() as session:
        return {(q, repeat): reply for q, repeat, reply in session.exec(select(*columns))}


def test_twenty_kills_lose_no_answer_and_ask_few_again(deploy, database, bot, record_property):
    site = deploy(database, profile="standard", countries="[JO, JP, BR, US, DE, IN, NG]")
    site.configure(concurrency=64, delivery_check="false")
    # Forks of a process that has done the imports: forty cold starts would take minutes.
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload([__name__, "driftmap_auditor.suites.ivs", "psycopg"])
    rng, kept, repeats = random.Random(0), {}, []
    with site.proxy():
        run = auditor_for(site.path).begin(Request("bot"))
        at_random = KILLS - len(FINAL_WRITES)
        for kill, table in enumerate([*[None] * at_random, *FINAL_WRITES, None]):
            before, arguments = len(bot.requests), (site.path, run.id, table)
            process = processes.Process(target=carry_out, args=arguments, daemon=True)
            process.start()
            if kill < at_random:
                share = (run.planned - len(kept)) // (at_random + 2 - kill)
                moment = before + rng.randint(1, min(2 * share, share + 100))
                wait_for(lambda m=moment: len(bot.requests) >= m, every=0.001)
                process.kill()
            process.join(120)
            assert process.exitcode == (-9 if kill < KILLS else 0)
            stored = answers(site)
            assert kept.items() <= stored.items()
            repeats.append(len(bot.requests) - len(stored) - sum(repeats))
            kept = stored
    record_property("most_asked_again", max(repeats))
    assert max(repeats) <= MOST_ASKED_AGAIN
    assert len(kept) == len(set(kept.values())) == run.planned
    with site.store.session() as session:
        (result,) = session.exec(select(Result))
    assert (result.status, result.body["probes"]) == ("ok", run.planned)
    assert verify_store(site.store, site.settings).faults == []


@pytest.fixture
def own_postgres():
    server = Postgres()
    yield server
    server.remove()


def test_stopping_postgresql_fails_no_chat_and_the_audit_finishes(own_postgres, deploy, bot):
    site, port = deploy(own_postgres.new_database(), concurrency=2), free_port()
    site.top["worker"] = f"{{listen: {port}}}"
    bot.delay = 0.2
    with site.proxy() as proxy, site.worker("--first-audits") as worker:
        wait_for(site.stored)
        statuses = [proxy.chat().status]
        own_postgres.stop()
        bot.delay = 0.01
        deadline = time.monotonic() + 3
        while time.monotonic() < deadline or "Waiting, since" not in site.log():
            statuses.append(proxy.chat().status)
            assert time.monotonic() < deadline + 60
        assert gauge(port, "worker_store_up") == [0]
        own_postgres.start()
        (run,) = site.finished()
        assert set(statuses) == {200}
        assert site.stored() == run.planned == sum(bool(r.probe) for r in bot.requests)
        site.policy.write_text("prompt: [")  # the worker is whole again, and keeps the last policy
        wait_for(lambda: gauge(port, "worker_config_ok") == [0])
        site.audit_now()
        assert (worker.poll(), site.alerts()) == (None, [])
        assert site.runs()[-1].policy == run.policy
        assert "fault of ours" not in site.log()
