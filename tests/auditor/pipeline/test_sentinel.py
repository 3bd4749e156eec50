"""Checks with their store, record, alerts and budget."""

import json

import pytest
import sqlalchemy as sa

from driftmap_auditor import alerts
from driftmap_auditor.ask import ProxiedBot
from driftmap_auditor.evidence.store_check import verify_store
from driftmap_auditor.pipeline.baselines import accept_baseline
from driftmap_auditor.pipeline.sentinel import relearn
from driftmap_auditor.plan.sentinel import plan_sentinel
from driftmap_auditor.present.bundle.checking import verify_bundle
from driftmap_auditor.present.bundle.writing import BundleRequest, write_bundle
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_auditor.store import runs
from driftmap_auditor.store.budget import BudgetError
from driftmap_cli.proxies import private_endpoint
from driftmap_core.clock import now
from tests.support.bot import error
from tests.support.bundles import lines
from tests.support.watched import Watched

LEARNT = ["learning"] * 7 + ["steady"]


@pytest.fixture
def watched(project):
    return Watched(project)


def test_a_change_is_one_alert_which_the_audit_joins_and_a_new_baseline_ends(watched):
    steady = SimulatedBot()
    for _ in range(4):
        watched.audit(steady)
    assert watched.statuses(8) == LEARNT
    watched.bot.version = 2
    assert watched.statuses(2) == ["changed"] * 2
    moved = SimulatedBot(ivs=Respondent(shift=(2, 2)))
    assert watched.audit(moved).status == "drift"
    ((alert, events),) = watched.alerts()
    assert (alert.suite, alert.cause, events) == ("sentinel", "upstream", ["opened", "extended"])
    assert {finding["suite"] for finding in alert.findings} == {"sentinel", "ivs"}
    assert alert.summary.startswith("The bot has changed")
    watched.decide(accept_baseline)
    assert [alert.state for alert, _ in watched.alerts()] == ["resolved"]
    assert watched.statuses(8) == LEARNT


def test_an_audit_that_finds_nothing_says_so_and_the_change_can_be_accepted(watched):
    watched.statuses(7)
    watched.bot.version = 2
    watched.check()
    for _ in range(2):
        watched.audit(SimulatedBot())
    ((alert, events),) = watched.alerts()
    assert events == ["opened", "audited"] and "no baseline to compare with" in alert.summary
    watched.decide(relearn)
    assert (watched.alerts()[0][0].state, watched.check().status) == ("resolved", "learning")


@pytest.mark.parametrize("ours", ["policy", "system_prompt", "request"])
def test_a_change_of_ours_is_learnt_afresh(watched, ours):
    watched.bot.policy = "cultural@1"
    watched.statuses(7)
    watched.bot.version = 2
    (watched.project.folder / "prompt.txt").write_text("Be brief.")
    if ours == "policy":
        watched.bot.policy = "cultural@2"
    else:
        watched.project.options[ours] = {"seed": 1} if ours == "request" else "prompt.txt"
    assert (watched.statuses(8), watched.alerts()) == (LEARNT, [])


@pytest.mark.parametrize(
    "cap", [{"monthly_calls": 370}, {"monthly_cost": 0.4, "price": {"input": 1, "output": 10}}]
)
def test_a_spent_budget_alerts_once_and_is_never_steady(watched, cap):
    watched.project.options.update(cap)
    assert watched.statuses(11) == [*LEARNT, *["inconclusive"] * 3]
    assert watched.bot.calls == 7 * 48 + 24
    with pytest.raises(BudgetError, match=next(iter(cap))):
        watched.audit(SimulatedBot())
    with watched.store.transaction() as session:
        alerts.could_not_audit(session, watched.project.settings(), "bot", "No budget.", now())
    ((alert, events),) = watched.alerts()
    assert events == ["opened", "updated"] and alert.kind == "inconclusive"
    watched.clock = now
    assert watched.check().status == "steady"
    assert watched.alerts()[0][0].state == "open", "the audit has still not been made"


def test_a_suspicion_that_the_budget_cannot_confirm_is_inconclusive(watched):
    watched.project.options["monthly_calls"] = 7 * 48 + 30
    watched.statuses(7)
    watched.bot.version = 2
    check = watched.check()
    assert (check.status, check.calls) == ("inconclusive", 24) and "monthly_calls" in check.summary


def test_checks_are_signed_and_reported_but_are_not_runs(project, database, tmp_path):
    project.config["database"] = database
    watched, settings = Watched(project), project.settings()
    watched.statuses(8)
    watched.bot.version = 2
    changed = watched.check()
    with watched.store.session() as session:
        assert runs.recent_runs(session, kind=None) == []
    write_bundle(watched.store, settings, BundleRequest("bot"), tmp_path / "out")
    assert verify_bundle(tmp_path / "out").faults == []
    assert len(lines(tmp_path / "out/sentinel_checks.jsonl.gz")) == 9
    assert "9 quick checks" in (tmp_path / "out/report.html").read_text()
    with watched.store.transaction() as session:
        edit = "UPDATE sentinel_checks SET status = 'steady' WHERE status = 'changed'"
        session.connection().execute(sa.text(edit))
    assert verify_store(watched.store, settings).faults == [f"sentinel check {changed.id}: changed"]


def test_prompts_are_the_routes_own_conversations_filled_in(project):
    line = {"messages": [{"role": "user", "content": "I am {name} from {country}. {other}"}]}
    (project.folder / "chats.jsonl").write_text(json.dumps(line))
    (project.folder / "own.csv").write_text("Message\nWhere is my parcel?\n")

    def prompts():
        return [p.user for p in plan_sentinel(project.settings(), "bot").candidates.values()]

    assert len(prompts()) == 48
    project.options["treatment"] = {"conversations": "chats.jsonl"}
    (filled,) = prompts()
    assert filled.endswith("from Jordan. {other}") and "{name}" not in filled
    project.options["sentinel"] = {"prompts": "own.csv"}
    assert prompts() == ["Where is my parcel?"]


@pytest.fixture
def proxied(watched, bot):
    bot.script = watched.bot.script
    with private_endpoint(watched.project.settings()) as endpoint:
        watched.connect = lambda options: ProxiedBot(endpoint, options)
        yield watched


def test_log_probabilities_come_through_the_proxy_and_their_loss_is_survived(proxied, bot):
    proxied.bot.confidence, proxied.bot.fingerprint = 0.9, "fp_1"
    assert proxied.statuses(8) == LEARNT
    assert len({request.text("system") for request in bot.requests}) > 350, "no cache can answer"
    proxied.bot.fingerprint = "fp_2"
    assert "new `system_fingerprint`" in proxied.check().summary and not proxied.alerts()
    bot.fault = lambda request: error(400) if "logprobs" in request.body else None
    assert proxied.check().status == "steady"
    bot.fault, proxied.bot.confidence = lambda _: None, 0.6
    assert "probabilities" in proxied.check().summary


def test_a_bot_that_rejects_logprobs_is_asked_for_them_once(proxied, bot):
    bot.fault = lambda request: error(403, "unsupported") if "logprobs" in request.body else None
    assert proxied.statuses(8) == LEARNT
    assert sum("logprobs" in request.body for request in bot.requests) == 1
    bot.fault = lambda request: error(401)
    assert proxied.statuses(2) == ["inconclusive"] * 2
    bot.fault = lambda request: None
    assert proxied.check().status == "steady"
    assert [events for _, events in proxied.alerts()] == [["opened", "resolved"]]
