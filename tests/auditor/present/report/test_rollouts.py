from datetime import timedelta

from driftmap_auditor.evidence import chain
from driftmap_auditor.pipeline.halting import resume
from driftmap_auditor.present.bundle.checking import verify_bundle
from driftmap_auditor.present.bundle.writing import BundleRequest, write_bundle
from driftmap_core.store.tables.decisions import Decision
from tests.support.bundles import lines, words, write
from tests.support.record import START
from tests.support.rollouts import Refusing, RollingOut


def decide(record, day, kind, candidate, reason):
    decision = Decision(
        route="bot",
        kind=kind,
        subject=candidate.partition("@")[2],
        decided_by="a reviewer",
        reason=reason,
        decided_at=START + timedelta(days=day),
        details={"candidate": candidate, "run": None},
    )
    with record.store.transaction() as session:
        chain.append(session, record.settings, decision)


def test_it_shows_the_period_s_halts_and_resumptions_and_any_halt_that_still_stood(record):
    decide(record, 2, "halt", "ended@1", "Long over.")
    decide(record, 3, "resume", "ended@1", "Long over.")
    decide(record, 4, "halt", "standing@2", "Complaints from <b>Japan</b>.")
    decide(record, 11, "halt", "new@3", "A hunch.")
    decide(record, 12, "resume", "renamed@3", "The hunch was wrong.")
    decide(record, 21, "resume", "standing@2", "Too late.")
    text = words(page := write(record, 10, 20))
    assert "A rollout of a new policy was halted once." in text
    assert "standing@2 (halted) No audit measured it in this period." in text
    assert "(before the period) Halted a reviewer Complaints from <b>Japan</b>." in text
    assert "renamed@3 No audit" in text and "Resumed a reviewer The hunch was wrong." in text
    assert "Long over." not in text and "Too late." not in text
    kinds = [decision["kind"] for decision in lines(page.parent / "decisions.jsonl")]
    assert kinds == ["acknowledge", "halt", "halt", "resume"]
    assert verify_bundle(page.parent).faults == []


def test_a_candidate_that_halted_itself_is_reported_and_its_run_verifies(project, tmp_path):
    rolling, out = RollingOut(project), tmp_path / "out"
    rolling.bots["rollout"] = Refusing("NG")
    verdict = rolling.audit()["rollout"]
    assert verdict["halted"]
    rolling.decide(resume, "bot")
    manifest = write_bundle(project.store(), project.settings(), BundleRequest("bot"), out)
    assert (manifest["audits"], manifest["runs"]) == (1, 2)
    assert (out / f"runs/{verdict['run']}/probes.jsonl.gz").is_file()
    assert verify_bundle(out).faults == []
    text = words(out / "report.html")
    assert "The bot had 1 audit," in text and f"The last said: {verdict['summary']}" in text
    assert "Halted driftmap" in text and "Resumed a b" in text
    assert "“The user lives in {country}.”" in text
