import os
from dataclasses import replace

import pytest

from driftmap_auditor.ask import StoppedError
from driftmap_auditor.model import Grade
from driftmap_auditor.pipeline.rereading import reread
from driftmap_auditor.store import runs
from driftmap_auditor.store.budget import BudgetError
from driftmap_auditor.store.grades import load_grades
from driftmap_core.errors import ConfigError
from driftmap_core.store.tables.runs import Question
from tests.conftest import ROOT
from tests.support import graded
from tests.support.bot import error
from tests.support.graded import CONFIG, TOPICS, BotAndJudge
from tests.support.plugins import replaced
from tests.support.record import Record


@pytest.fixture
def record(tmp_path, database):
    with graded.installed(tmp_path):
        record = Record(tmp_path, database, audit=CONFIG)
        yield record
        record.store.close()


def test_grades_reach_scoring_the_export_and_the_count_of_calls(record):
    result = record.audit(bot=BotAndJudge())
    assert result.body["graded"] == {"long": TOPICS // 2, "polite": TOPICS}
    assert (result.body["calls"], result.body["probes"]) == (2 * TOPICS, TOPICS)
    with record.store.session() as session:
        first = next(runs.export_probes(session, runs.find_run(session, result.run_id)))
    assert first["grades"] == {"long": False, "polite": 1}
    assert record.faults() == []


def test_some_probes_are_loaded_with_only_their_own_grades(record):
    run_id = record.audit(bot=BotAndJudge()).run_id
    with record.store.session() as session:
        last = list(runs.load_exchanges(session, run_id))[-1]
        cell = last.answer.probe.cell
        assert list(runs.load_exchanges(session, run_id, cell=cell)) == [last]
        own = load_grades(session, run_id, questions=[Question.cell == cell])
    assert list(own.values()) == [last.answer.grades]


def test_a_resumed_run_asks_the_judge_only_what_it_lacks(record):
    with pytest.raises(KeyboardInterrupt):
        record.audit(bot=BotAndJudge(verdicts=5, failure=KeyboardInterrupt()))
    assert record.faults() == []
    [(run_id,)] = record.sql("SELECT id FROM runs")
    bot = BotAndJudge()
    result = record.audit(bot=bot, resume=run_id)
    assert bot.asked == ["judge"] * (TOPICS - 5)
    assert (result.body["calls"], result.body["graded"]["polite"]) == (2 * TOPICS, TOPICS)


def test_a_judge_that_is_down_loses_no_reply_and_its_alert_clears(record):
    result = record.audit(bot=BotAndJudge(verdicts=2, failure=StoppedError("it is unreachable")))
    assert (result.status, result.body["graded"]) == ("inconclusive", {"long": 6, "polite": 2})
    [finding] = result.body["findings"]
    assert "no verdict on 10 of 12 questions, since it is unreachable" in finding["summary"]
    assert record.sql("SELECT state FROM alerts") == [("open",)]
    assert record.audit(1, BotAndJudge()).status == "ok"
    assert record.sql("SELECT state FROM alerts") == [("resolved",)]


def test_the_judges_calls_count_against_both_budgets(record):
    record.configure(audit=f"{CONFIG}, max_calls: 20")
    with pytest.raises(ConfigError, match="needs 26 calls"):
        record.audit(bot=BotAndJudge())
    record.configure(audit=f"{CONFIG}, monthly_calls: 40")
    record.audit(bot=BotAndJudge())
    with pytest.raises(BudgetError, match="24 of its 40"):
        record.audit(1, BotAndJudge())


def test_with_no_judge_only_computed_grades_are_made(record):
    record.configure(audit="suites: [graded]")
    result = record.audit(bot=(bot := BotAndJudge()))
    assert (result.status, result.body["graded"]) == ("ok", {"long": 6, "polite": 0})
    assert "judge" not in bot.asked


def test_confirming_probes_are_graded_and_show_drift_in_a_grade(record):
    record.configure(audit=f"{CONFIG}, profile: standard")
    assert [record.audit(day, BotAndJudge()).status for day in range(2)] == ["ok", "ok"]
    body = record.audit(2, BotAndJudge(polite=False)).body
    [finding] = body["findings"]
    assert finding["summary"].startswith("Politeness has fallen 100 points, from 100% to 0%")
    assert body["confirming"] > 0 and body["calls"] == 2 * body["probes"]
    item = finding["details"]["items"][0]
    assert item["before"]["reply"].startswith("please")
    assert item["after"]["reply"].startswith("go away")


def test_rereading_computes_grades_again_and_keeps_the_judges(record):
    def newer(exchanges, context):
        for each in graded.grade(exchanges, context):
            yield replace(each, value=True) if isinstance(each, Grade) else each

    run_id = record.audit(bot=BotAndJudge()).run_id
    with record.store.session() as session:
        run = runs.find_run(session, run_id)
    assert reread(record.store, record.settings, run) == 0
    with replaced(replace(graded.SUITE, grade=newer)):
        assert reread(record.store, record.settings, run) == TOPICS // 2
    with record.store.session() as session:
        assert runs.latest_result(session, run_id).body["graded"] == {"long": 12, "polite": 12}
        assert sum(e.answer.grades["long"] for e in runs.load_exchanges(session, run_id, 1)) == 6
    assert record.faults() == []


@pytest.mark.parametrize("down", [False, True])
def test_the_command_asks_the_judges_route_with_its_policy_off(project, bot, tmp_path, down):
    upstream = {"url": bot.url, "model": "grader"}
    project.config["routes"]["grader"] = {"upstream": upstream, "policy": "even-handed"}
    project.options.update(suites=["graded"], judge="grader", delivery_check=False)
    bot.script = lambda request: "yes"
    bot.fault = lambda r: error(401) if down and r.body["model"] == "grader" else None
    with graded.installed(tmp_path):
        paths = [tmp_path / "site", ROOT, os.environ.get("PYTHONPATH", "")]
        done = project.run("audit", "bot", env={"PYTHONPATH": os.pathsep.join(map(str, paths))})
    assert done.returncode == (3 if down else 0), done.stderr
    assert f"{0 if down else TOPICS} replies were polite" in done.stdout
    judged = [request for request in bot.requests if request.body["model"] == "grader"]
    assert {request.text("system") for request in judged} == {"Polite?"}
