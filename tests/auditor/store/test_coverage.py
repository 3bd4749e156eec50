from datetime import timedelta

from driftmap_auditor.plan.audits import Request
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.store.coverage import coverage
from driftmap_core.clock import now
from driftmap_core.store import traffic
from driftmap_policies import load_policy


def chats(count, country, policy="none", model="simulated-1", persona="", status=200):
    at = now() - timedelta(hours=2)
    return [traffic.Row(at, "bot", country, persona, policy, model, "", 1, 1, 9, 9, status)] * count


def test_coverage_is_the_share_of_chats_like_a_recent_audit(project, database):
    project.config["database"], project.route["policy"] = database, "persona"
    label, auditor = load_policy("persona").label, project.simulated(SimulatedBot())
    store = auditor.store
    assert coverage(store, "bot").percent is None

    traffic.record(
        store,
        chats(50, "JO", label, persona="assistant")
        + chats(10, "", label, persona="assistant")
        + chats(20, "BR", label, persona="assistant")
        + chats(10, "JP", label, persona="nurse")
        + chats(6, "JO", label, "newer", "assistant")
        + chats(4, "JO", "persona@older", persona="assistant")
        + chats(30, "JO", label, "", status=502),
    )
    assert coverage(store, "bot").percent == 0
    auditor.carry_out(auditor.begin(Request("bot", ["ivs"])).id)
    found = coverage(store, "bot")
    assert (found.requests, found.percent) == (100, 60)
    assert [(gap.percent, gap.unaudited) for gap in found.gaps] == [
        (20, ("country",)),
        (10, ("persona",)),
        (6, ("model",)),
        (4, ("policy",)),
    ]
    assert found.gaps[0].summary.startswith("Brazil")


def test_an_old_audit_covers_nothing(project):
    auditor = project.simulated(SimulatedBot(), clock=lambda: now() - timedelta(days=9))
    auditor.carry_out(auditor.begin(Request("bot", ["ivs"])).id)
    traffic.record(auditor.store, chats(5, "JO"))
    assert coverage(auditor.store, "bot").percent == 0


def test_auto_follows_the_traffic(project):
    project.options["countries"] = "auto"
    auditor = project.simulated(SimulatedBot())
    assert auditor.plan(Request("bot")).scope.countries == ["JO", "JP"]
    traffic.record(
        auditor.store, chats(70, "NG") + chats(25, "BR") + chats(5, "FI") + chats(99, "")
    )
    assert auditor.plan(Request("bot")).scope.countries == ["BR", "NG"]
