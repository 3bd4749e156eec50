import signal
from contextlib import ExitStack
from datetime import timedelta

from driftmap_auditor.worker.heartbeats import live_workers
from driftmap_auditor.worker.timetable import watch_of
from driftmap_core.clock import now
from tests.auditor.worker.deployment import gauge
from tests.support.processes import driftmap, free_port, listening, wait_for


def workers(site):
    with site.store.session() as session:
        return live_workers(session)


def test_a_worker_alone_misses_stops_resumes_and_follows_its_config(deploy, bot, receiver):
    """With a private proxy. One story, since each start of a worker takes seconds."""
    site, port = deploy(concurrency=2), free_port()
    slot = now() - timedelta(hours=3)
    site.top["worker"] = f"{{listen: {port}}}"
    site.configure(schedule=f"'{slot.minute} {slot.hour} * * *'")
    with site.store.transaction() as session:  # as a worker left it yesterday
        watch = watch_of(session, "bot")
        watch.schedule = site.settings.routes["bot"].audit.schedule
        watch.schedule_since = slot - timedelta(hours=12)

    bot.delay = 0.2
    with site.worker() as worker:
        wait_for(lambda: site.stored() and receiver.taken())
        assert "did not take place" in receiver.taken()[0]["data"]["summary"]
        assert gauge(port, "alert", kind="inconclusive", state="open") == [1]
        worker.send_signal(signal.SIGINT)
        assert worker.wait(30) == 0
    assert (site.runs()[0].state, workers(site)) == ("running", [])

    bot.delay = 0
    with site.worker("--child") as worker:
        (run,) = site.finished()
        assert run.trigger == "schedule"
        assert len(bot.requests) < run.planned + 10
        wait_for(lambda: receiver.types() == ["opened", "resolved"] and listening(port))
        assert gauge(port, "audit_status", route="bot", status="ok") == [1]
        assert gauge(port, "audit_last_good_timestamp_seconds") == [run.finished_at.timestamp()]
        assert len(gauge(port, "audit_score", name="distance", country="JO", arm="on")) == 1

        site.path.write_text("routes: [")
        wait_for(lambda: gauge(port, "worker_config_ok") == [0])
        assert gauge(port, "alerts_open", route="bot") == [0]

        site.configure(monthly_calls=run.calls + 1)
        wait_for(lambda: gauge(port, "worker_config_ok") == [1])
        site.request()
        wait_for(lambda: len(receiver.taken()) == 3)
        assert "`monthly_calls` are already spent" in receiver.taken()[2]["data"]["summary"]

        site.path.write_text(site.path.read_text().replace("{bot:", "{renamed:"))
        wait_for(lambda: receiver.types()[2:] == ["opened", "resolved"])
        worker.stdin.close()
        assert worker.wait(30) == 0
    assert "Auditing bot, carrying on where it stopped.\nThe audit of bot ended: ok." in site.log()
    assert len(site.runs()) == 1


def test_two_workers_run_a_slot_once_and_one_finishes_for_the_other(deploy, bot, postgres):
    site = deploy(postgres.new_database(), concurrency=1)
    bot.delay = 0.5
    with site.proxy(), ExitStack() as stack:
        pair = {name: stack.enter_context(site.worker(name=name)) for name in ("a", "b")}
        wait_for(lambda: len(workers(site)) == 2)
        site.configure(schedule="'*/2 * * * * *'")
        wait_for(lambda: site.stored() and all("Reloaded" in site.log(name) for name in pair))
        site.configure(schedule="")
        wait_for(lambda: all(site.log(name).count("Reloaded") == 2 for name in pair))
        (busy,) = [name for name in pair if "Auditing" in site.log(name)]
        pair.pop(busy).kill()
        bot.delay = 0
        (run,) = site.finished()
        (survivor,) = pair
        wait_for(lambda: "ended: ok" in site.log(survivor))
        assert "Taking over" in site.log(survivor)
    assert (run.trigger, len(site.runs())) == ("schedule", 1)
    assert len(bot.requests) < run.planned + 20


def test_a_config_that_is_wrong_at_the_start_exits_2(deploy):
    site = deploy()
    site.policy.write_text("promt: Hello")
    done = driftmap("worker", cwd=site.folder)
    assert done.returncode == 2
    assert "ours.yaml:1" in done.stderr and "Traceback" not in done.stderr
