from dataclasses import replace

from driftmap_auditor.model.probes import UNREADABLE
from driftmap_auditor.pipeline.rereading import reread
from driftmap_auditor.plan.audits import Request
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.store import runs
from driftmap_auditor.suites import ivs
from tests.support.plugins import replaced


def test_a_newer_reader_adds_a_revision_and_makes_no_call(project, database):
    project.config["database"] = database
    today, bot = ivs.SUITE, SimulatedBot()

    def older(probe, text):
        return UNREADABLE if probe.item == "F063" else today.read(probe, text)

    auditor = project.simulated(bot)
    with replaced(replace(today, read=older, reader_version=0)):
        first = auditor.carry_out(auditor.begin(Request("bot", ["ivs"])).id)
    assert first.body["ivs"][0]["x"] is None
    with auditor.store.session() as session:
        run = runs.find_run(session, first.run_id)

    assert reread(auditor.store, auditor.settings, run) == 6
    assert reread(auditor.store, auditor.settings, run) == 0
    with auditor.store.session() as session:
        second = runs.latest_result(session, run.id)
        outcomes = [
            {e.answer.outcome for e in runs.load_exchanges(session, run.id, revision)}
            for revision in (1, 2)
        ]
    assert outcomes == [{"answered", "unreadable"}, {"answered"}]
    assert (second.revision, second.body["calls"]) == (2, first.body["calls"])
    assert second.body["ivs"][0]["x"] is not None
    assert project.run("verify").returncode == 0
