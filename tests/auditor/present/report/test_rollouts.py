from datetime import timedelta

from driftmap_auditor.evidence import chain
from driftmap_auditor.present.bundle.checking import verify_bundle
from driftmap_core.store.tables.decisions import Decision
from tests.support.bundles import lines, words, write
from tests.support.record import START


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
