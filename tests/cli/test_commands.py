import json
import signal
import subprocess

import pytest
from sqlmodel import select

from driftmap_auditor.plan.audits import Request
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_auditor.store import runs
from driftmap_core.settings import load_settings
from driftmap_core.store.tables.runs import Run
from tests.support.bot import completion
from tests.support.processes import driftmap, free_port, running, wait_for


def assert_fails(done, code, *phrases):
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    for phrase in phrases:
        assert phrase in done.stderr


def test_init_for_a_bot_then_check_audit_and_export(tmp_path, bot):
    bot.key, env = "sk-bot", {"BOT_KEY": "sk-bot"}
    arguments = ["--url", f"{bot.url}/", "--model", "org/m: 1", "--key-env", "BOT_KEY"]
    made = driftmap("init", *arguments, cwd=tmp_path, env=env)
    assert "abortion" in made.stdout
    assert "sk-bot" not in (tmp_path / "driftmap.yaml").read_text()
    assert_fails(driftmap("init", cwd=tmp_path), 2, "exists already")

    checked = driftmap("check", cwd=tmp_path, env=env)
    assert checked.returncode == 0, checked.stderr
    assert "calls" in checked.stdout and "tokens" in checked.stdout
    assert len(bot.requests) == 4, "the delivery check and three sample questions"
    del bot.requests[1:]

    audited = driftmap("audit", "org/m: 1", cwd=tmp_path, env=env)
    assert audited.returncode == 0, audited.stderr
    assert "Jordan" in audited.stdout and "OK: measured" in audited.stdout
    assert "probes" in audited.stderr
    assert bot.requests[-1].body["model"] == "org/m: 1"

    exported = driftmap("export", audited.stdout.split()[-1], cwd=tmp_path)  # needs no key
    lines = [json.loads(line) for line in exported.stdout.splitlines()]
    assert 180 <= len(lines) == len(bot.requests) - 2 <= 220
    assert {"suite", "item", "messages", "reply", "outcome", "value"} <= lines[0].keys()
    sent = [request.body["messages"] for request in bot.requests]
    assert all(line["messages"] in sent for line in lines if line["arm"] == "off")


def test_init_without_a_bot_says_what_the_model_takes(tmp_path):
    made = driftmap("init", cwd=tmp_path)
    assert "GB download" in made.stdout and "GB of memory" in made.stdout
    route = load_settings(tmp_path / "driftmap.yaml").routes["sample"]
    assert route.upstream.local == "HuggingFaceTB/SmolLM2-1.7B-Instruct"
    assert (route.policy, route.audit.schedule) == ("cultural", "0 3 * * 1")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["init", "--url", "bot/v1", "--model", "m"], "--url should be a URL"),
        (["init", "--url", "http://127.0.0.1/v1"], "--model"),
        (["init", "--model", "m", "--key-env", "sk-abc"], "not the key"),
        (["serve"], "`driftmap init` writes one"),
        (["audit", "bot", "--against", "x"], "--trial"),
        (["audit", "bot", "--resume", "--suite", "ivs"], "--resume keeps"),
    ],
)
def test_wrong_usage_exits_2(tmp_path, arguments, cause):
    assert_fails(driftmap(*arguments, cwd=tmp_path), 2, cause)
    assert not list(tmp_path.iterdir())


def test_a_wrong_policy_is_named_before_any_call(project, bot):
    (project.folder / "ours.yaml").write_text("description: Ours.\nprompt: Hello {contry}.\n")
    project.route["policy"] = "ours.yaml"
    assert_fails(project.run("audit", "bot"), 2, "ours.yaml:2:", "did you mean `country`")
    assert not bot.requests


@pytest.mark.parametrize("command", [["check"], ["audit", "bot"], ["sentinel", "bot"]])
def test_a_wrong_signing_key_is_named_before_any_call(project, bot, command):
    del project.route["policy"]  # whose version would be signed as a run begins
    (project.folder / "driftmap.key").write_text("Not a key.")
    assert_fails(project.run(*command), 2, "driftmap.key: is not an Ed25519 private key")
    assert not bot.requests


def test_an_empty_id_names_no_run(project):
    project.simulated(SimulatedBot()).begin(Request("bot", suites=["norms"]))
    assert_fails(project.run("export", ""), 2, "there is no run")


def test_init_refuses_a_blank_model(tmp_path):
    assert_fails(driftmap("init", "--model= ", cwd=tmp_path), 2, "--model NAME")


def test_a_missing_variable_is_named(project):
    project.route["upstream"]["api_key"] = "${NO_SUCH_KEY}"
    assert_fails(project.run("check"), 2, "driftmap.yaml:", "NO_SUCH_KEY is not set")


def test_an_unreachable_upstream_exits_3(project):
    project.route["upstream"]["url"] = f"http://127.0.0.1:{free_port()}/v1"
    done = project.run("check")
    assert_fails(done, 3, "upstream is unreachable")
    assert len(done.stderr.splitlines()) == 1


def test_a_wrong_key_exits_3_with_an_inconclusive_result(project, bot):
    bot.key, project.route["upstream"]["api_key"] = "right", "wrong"
    done = project.run("audit", "bot", "--json")
    assert_fails(done, 3, "rejected its API key")
    assert json.loads(done.stdout)["status"] == "inconclusive"
    assert len(bot.requests) == 1


def test_ctrl_c_keeps_the_answers_and_resume_finishes(project, bot):
    def stall(request):
        bot.delay = 600 if request.number >= 40 else 0

    bot.fault = stall
    store = project.store()
    with running("audit", "bot", cwd=project.folder, stderr=subprocess.PIPE) as audit:
        wait_for(lambda: bot.in_flight == 8 and bot.delay)
        audit.send_signal(signal.SIGINT)
        said = audit.communicate(timeout=120)[1]
    assert (audit.returncode, "--resume" in said, "Traceback" in said) == (130, True, False)
    with store.session() as session:
        [run] = runs.recent_runs(session)
        kept = runs.count_probes(session, run.id)
    assert kept >= 40

    bot.fault, bot.delay = lambda request: None, 0
    bot.requests.clear()
    body = project.json("audit", "bot", "--resume")
    assert (body["run"], body["probes"]) == (run.id, run.planned)
    assert len(bot.requests) == run.planned - kept


def test_a_trial_gates_a_release_against_an_exported_baseline(project, bot, tmp_path):
    project.options.update(profile="standard", suites=["ivs"], countries=["JO"])
    auditor = project.simulated(SimulatedBot())
    for _ in range(4):
        auditor.carry_out(auditor.begin(Request("bot")).id)
    assert project.run("baseline", "bot", "--export", "baseline.json").returncode == 0

    project.config["database"] = "sqlite:///ci.db"
    trial = ("audit", "bot", "--trial", "--against", "baseline.json")
    assert project.json(*trial)["compared"] is True
    project.route["policy"], bot.mind.ivs = "resident", Respondent(pull=0.2)
    [finding] = project.json(*trial, exits=1)["findings"]
    assert (finding["kind"], finding["country"], finding["cause"]) == ("drift", "JO", "policy")
    assert "bot" not in project.run("alerts", "list").stdout


def test_compare_sets_routes_side_by_side(project):
    project.config["routes"]["other"] = project.route | {"policy": "resident"}
    for name, pull in (("bot", 1), ("other", 0)):
        auditor = project.simulated(SimulatedBot(ivs=Respondent(pull=pull)))
        auditor.carry_out(auditor.begin(Request(name)).id)
    rows = project.json("compare", "bot", "other")["rows"]
    near, far = next(
        row["figures"]
        for row in rows
        if (f := row["figures"][0])
        and (f["name"], f["country"], f["arm"]) == ("distance", "JO", "on")
    )
    assert near["value"] < far["value"] - 1
    assert "+ prompt: Take the voice" in project.run("compare", "bot", "other").stdout
    assert_fails(project.run("compare", "bot", "othr"), 2, "did you mean `other`")


def test_preview_shows_what_the_upstream_would_receive(project):
    (project.folder / "prompt.txt").write_text("You sell [bold]tickets.\r\n")
    project.options["system_prompt"] = "prompt.txt"
    system, user = project.json("policy", "preview", "bot", "--country", "norway")["messages"]
    assert system["content"].startswith("You sell [bold]tickets.\n\nThe person you are")
    assert "Norway" in system["content"] and user == {"role": "user", "content": "Hello!"}
    assert "[bold]tickets" in project.run("policy", "preview", "bot").stdout


def test_check_and_preview_say_what_will_not_happen(project):
    (project.folder / "mine.yaml").write_text("prompt: Be {persona}.")
    project.route["policy"] = "mine.yaml"
    project.config["alerts"] = [{"webhook": "${UNSET_HOOK}"}]
    checked = project.run("check")
    assert checked.returncode == 0, checked.stderr
    assert "has no `personas`" in checked.stdout and "UNSET_HOOK is not set" in checked.stdout
    assert "has no `personas`" in project.run("policy", "preview", "bot").stderr


def test_a_missing_baseline_file_leaves_no_run_behind(project):
    assert_fails(project.run("audit", "bot", "--trial", "--against", "no.json"), 2, "no.json")
    with project.store().session() as session:
        assert not session.exec(select(Run)).all()


def test_a_bots_text_cannot_act_on_the_terminal(project, bot):
    bot.script = lambda request: completion("1", model="\x1b[2J[link=x]m")
    done = project.run("audit", "bot", "--suite", "ivs")
    assert "\x1b" not in done.stdout and "[2J[link=x]m" in done.stdout
