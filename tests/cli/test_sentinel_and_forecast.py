"""`sentinel`, and what `check` and `init` say of cost."""

import pytest

from driftmap_core.settings import load_settings
from tests.support.bot import error
from tests.support.processes import driftmap
from tests.support.watched import Watched


def test_the_sentinel_exits_by_status_and_alerts(project, bot, receiver):
    project.config["alerts"] = [{"webhook": receiver.url, "secret": "whsec_c2VjcmV0"}]
    watched = Watched(project)
    watched.bot.model, bot.script = "scripted-1", watched.bot.script
    watched.statuses(7)
    steady = project.json("sentinel", "bot")
    assert (steady["status"], steady["calls"], len(bot.requests)) == ("steady", 24, 24)
    watched.bot.version = 2
    changed = project.run("sentinel", "bot")
    assert changed.returncode == 1 and "CHANGED" in changed.stdout and "Before" in changed.stdout
    assert [m["data"]["title"] for m in receiver.taken()] == ["The model changed on bot"]
    assert project.run("sentinel", "bot", "--accept", "--reason", "Planned").returncode == 0
    bot.fault = lambda _: error(401)
    assert project.json("sentinel", "bot", exits=3)["status"] == "inconclusive"
    assert receiver.types() == ["opened", "resolved", "opened"]


def test_the_forecast_counts_a_prompt_that_only_the_bot_knows(project, bot):
    project.options.update(suites=["ivs"], schedule="0 3 * * *", price={"input": 2, "output": 8})
    project.options["sentinel"] = {"schedule": "0 * * * *"}
    answer = bot._reply
    bot._reply = lambda request, heard: (
        answer(request, heard)
        | {"usage": {"prompt_tokens": 3000 + len(heard) // 4, "completion_tokens": 3}}
    )
    monthly = project.json("check")["routes"]["bot"]["monthly"]
    audits, audit = monthly["parts"]["audits"], project.audit()
    assert audits["calls"] == pytest.approx(audit["calls"] * 365 / 12, rel=0.03)
    assert audits["input_tokens"] == pytest.approx(audit["tokens"]["prompt"] * 365 / 12, rel=0.05)
    assert monthly["calls"] - audits["calls"] == pytest.approx(24 * 730, rel=0.11)
    tokens = 2 * monthly["input_tokens"] + 8 * monthly["output_tokens"]
    assert monthly["cost"] == pytest.approx(tokens / 1e6, rel=1e-4)


def test_the_forecast_follows_a_tokenizer_that_takes_fewer_tokens(project, bot):
    bot.system_prompt = "Answer questions about travel insurance briefly. " * 300
    (project.folder / "prompt.txt").write_text(bot.system_prompt)
    project.options.update(suites=["ivs"], schedule="0 3 * * *", system_prompt="prompt.txt")
    answer = bot._reply
    bot._reply = lambda request, heard: (
        answer(request, heard) | {"usage": {"prompt_tokens": len(heard) // 5}}
    )
    audits = project.json("check")["routes"]["bot"]["monthly"]["parts"]["audits"]
    counted = project.audit()["tokens"]["prompt"] * 365 / 12
    assert audits["input_tokens"] == pytest.approx(counted, rel=0.05)


def test_a_schedule_that_the_budget_cannot_pay_for_is_named(project):
    project.options.update(profile="standard", schedule="0 * * * *", monthly_calls=10_000)
    done = project.run("check")
    assert done.returncode == 0 and "The cost is unknown" in done.stdout
    assert "Warning: `monthly_calls` (10,000 calls) cannot pay for the schedule" in done.stdout


def test_a_client_key_that_is_not_set_is_named(project):
    project.config["keys"] = {"web": "${UNSET_WEB_KEY}"}
    done = project.run("check")
    assert done.returncode == 2 and "UNSET_WEB_KEY" in done.stderr and "valid" not in done.stdout


def test_a_proxy_url_without_v1_is_named(project, bot):
    project.config |= {"proxy_url": bot.url.removesuffix("/v1"), "audit_key": "a-key"}
    done = project.run("check")
    assert done.returncode == 2 and "`proxy_url` should end in /v1" in done.stderr


def test_init_writes_an_hourly_sentinel_and_a_weekly_audit_and_says_what_they_cost(tmp_path):
    done = driftmap("init", "--model", "gpt-4o", "--key-env", "UNSET_KEY", cwd=tmp_path)
    audit = load_settings(tmp_path / "driftmap.yaml").routes["gpt-4o"].audit
    assert (audit.profile, audit.first_profile) == ("standard", "starter")
    per_year = [s.slots_per_year for s in (audit.sentinel_slots, audit.baseline_slots)]
    assert [*per_year, audit.audit_slots.slots_per_year // 52] == [8760, 365, 1]
    assert "A month: about" in done.stdout and "USD" in done.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["driftmap.yaml"]
