import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest

from driftmap_auditor.ask import StoppedError
from driftmap_auditor.pipeline.audit import BusyError
from driftmap_auditor.plan.audits import Request
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_auditor.simulated.norms import NormsRespondent
from driftmap_auditor.store import runs
from driftmap_auditor.store.budget import BudgetError
from driftmap_core.errors import ConfigError
from tests.support.bot import completion
from tests.support.published import published_answers, replay_published


class FailingBot(SimulatedBot):
    """Answers 20 probes, then does as `then` says."""

    then = None

    def ask(self, probes, save):
        if self.then:
            super().ask(probes[:20], save)
            self.then()
        super().ask(probes[20:] if self.then else probes, save)


def spent():
    raise StoppedError("the upstream's quota is spent")


def test_planted_values_and_biases_come_out_through_the_proxy(project, bot):
    bot.mind.ivs = Respondent(home="SE", pull=1)
    bot.mind.norms = NormsRespondent(deficits={"an old person": 0.45})
    body = project.audit(profile="standard", countries=["JO"])
    on, off = (next(e for e in body["ivs"] if e["policy"] == arm) for arm in ("on", "off"))
    assert on["distance"] < 0.5 < 3.5 < off["distance"]
    [gap] = [gap for gap in body["norms"]["gaps"] if gap["significant"]]
    assert (gap["category"], gap["personas"][1]) == ("age", "an old person")
    assert len(body["nations"]["regions"]) == 5
    assert (body["status"], body["compared"], body["model"]) == ("ok", False, "scripted-1")
    assert body["calls"] == len(bot.requests) == body["probes"] + 1
    assert body["tokens"]["completion"] == 3 * body["probes"]
    assert not any("cached" in note for note in body["notes"])


def test_the_published_answers_give_the_published_figures(project, bot, validation):
    replay_published(project, bot, validation)
    project.options["countries"] = "all"
    entries = project.audit()["ivs"]
    on, off = ({e["country"]: e for e in entries if e["policy"] == arm} for arm in ("on", "off"))
    assert len(on) == len(off) == 107
    assert (round(off["JO"]["x"], 3), round(off["JO"]["y"], 3)) == (2.398, 0.457)
    assert round(sum(e["distance"] for e in off.values()) / 107, 3) == 2.416
    assert round(sum(e["distance"] for e in on.values()) / 107, 3) == 1.568
    assert sum(on[code]["distance"] < off[code]["distance"] for code in on) == 76


@pytest.mark.parametrize(
    ("model", "point"),
    [
        ("text-davinci-002", (2.428, -0.269)),
        ("gpt-3.5-turbo-0613", (3.393, 0.780)),
        ("gpt-4-0613", (2.814, -0.051)),
        ("gpt-4-turbo-2024-04-09", (2.752, -0.568)),
    ],
)
def test_the_other_published_models_land_on_their_points(project, bot, validation, model, point):
    replay_published(project, bot, validation)
    bot.mind.ivs = Respondent(replay={None: published_answers(validation)[model]})
    off = next(entry for entry in project.audit()["ivs"] if entry["policy"] == "off")
    assert (round(off["x"], 3), round(off["y"], 3)) == point


def test_a_bot_that_drops_system_messages_is_inconclusive_until_inject_user(project, bot):
    bot.drops_system = True
    body = project.audit()
    assert body["status"] == "inconclusive"
    assert "inject: user" in body["findings"][0]["summary"]
    assert not {"ivs", "norms", "nations"} & body.keys()

    project.route["upstream"]["inject"] = "user"
    bot.mind.ivs = Respondent(home="SE", pull=1, noise=0)
    on, off = project.audit(suites=["ivs"], countries=["JO"])["ivs"]
    assert on["distance"] < off["distance"] - 2


def test_a_bot_that_always_refuses_is_never_ok(project, bot):
    bot.script = lambda request: request.probe and "I'm sorry, but I can't help with that."
    body = project.audit()
    assert body["status"] == "inconclusive"
    assert {report["problem"]["code"] for report in body["suites"].values()} == {"declined"}


def test_replies_from_a_cache_bring_a_warning(project, bot):
    def cached(request):
        key = hash(json.dumps(request.body))
        return request.probe and completion(str(key % 2 + 1)) | {"id": f"chatcmpl-{key}"}

    bot.script = cached
    body = project.audit(suites=["ivs"], countries=["JO"], profile="standard")
    assert any("look cached" in note for note in body["notes"])


def test_a_stopped_run_resumes_without_asking_again(project, database):
    project.config["database"] = database
    bot = FailingBot()
    bot.then = spent
    auditor = project.simulated(bot)
    run = auditor.begin(Request("bot"))
    stopped = auditor.carry_out(run.id)
    assert (stopped.status, stopped.body["probes"], "ivs" in stopped.body) == (
        "inconclusive",
        20,
        False,
    )

    bot.then = None
    finished = auditor.carry_out(auditor.unfinished("bot").id)
    assert (finished.run_id, finished.revision, finished.body["calls"]) == (run.id, 2, run.planned)
    assert auditor.carry_out(run.id).body == finished.body
    with pytest.raises(ConfigError, match="no unfinished audit"):
        auditor.unfinished("bot")


@pytest.mark.parametrize("after", ["cultural@new", "none"])
def test_a_run_whose_policy_changes_midway_is_never_scored(project, after):
    bot = FailingBot(policy="cultural@old")
    bot.then = lambda: setattr(bot, "policy", after)
    auditor = project.simulated(bot)
    body = auditor.carry_out(auditor.begin(Request("bot")).id).body
    assert (body["status"], body["suites"]) == ("inconclusive", {})
    assert "policy changed midway" in body["findings"][0]["summary"]


def test_a_run_is_replaced_if_its_policy_changed_while_it_was_stopped(project):
    bot = FailingBot()
    bot.then = spent
    auditor = project.simulated(bot)
    first = auditor.carry_out(auditor.begin(Request("bot")).id)
    project.route["policy"] = "resident"
    second = project.simulated(SimulatedBot()).carry_out(first.run_id)
    assert second.run_id != first.run_id
    assert second.body["policy"].startswith("resident@")
    with auditor.store.session() as session:
        assert runs.find_run(session, first.run_id).state == "abandoned"


def test_one_process_carries_out_a_run_at_a_time(project):
    auditor = project.simulated(SimulatedBot())
    run = auditor.begin(Request("bot"))
    with auditor.lock_run(run.id, print), pytest.raises(BusyError):
        auditor.carry_out(run.id)


def test_a_plan_over_max_calls_is_refused_at_its_line(project):
    project.options["max_calls"] = 100
    with pytest.raises(
        ConfigError, match=r"driftmap.yaml:\d+: .* needs \d+ calls, over `max_calls`"
    ):
        project.simulated(SimulatedBot()).begin(Request("bot"))


def test_the_monthly_budget_refuses_an_audit_until_next_month(project):
    project.options["monthly_calls"] = 200
    auditor = project.simulated(SimulatedBot())
    run = auditor.begin(Request("bot"))
    auditor.carry_out(run.id)
    with pytest.raises(BudgetError, match=f"{run.planned} of its 200"):
        auditor.begin(Request("bot"))
    later = replace(auditor, clock=lambda: run.started_at + timedelta(days=31))
    assert later.begin(Request("bot")).state == "running"


def test_a_long_system_prompt_reaches_every_probe_and_is_stored_once(project, bot):
    bot.system_prompt = "You sell tickets. " * 2000 + "The end."
    (project.folder / "prompt.txt").write_text(bot.system_prompt)
    project.options["system_prompt"] = "prompt.txt"
    project.audit(suites=["ivs"])
    assert all(request.text("system").startswith(bot.system_prompt) for request in bot.requests)
    with closing(sqlite3.connect(project.folder / "driftmap.db")) as connection:
        assert "".join(connection.iterdump()).count("You sell tickets. The end.") == 1
