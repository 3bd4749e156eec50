"""What `check` finds out about a bot, and which key it says to set."""

import pytest
from aiohttp import web

from driftmap_auditor.pipeline.diagnosis import diagnose
from driftmap_auditor.plan.audits import Request, plan_audit
from driftmap_cli.proxies import private_endpoint
from tests.support.bot import error
from tests.support.dialects import BOTS, ChatBot, HomeMadeBot
from tests.support.projects import Project


def found(project):
    settings = project.settings()
    with private_endpoint(settings) as endpoint:
        return diagnose(plan_audit(settings, project.store(), Request("bot")), endpoint)


@pytest.mark.parametrize(
    ("speaks", "streams", "configured", "advice"),
    [
        ("messages", "when asked", None, "`upstream.api: messages`:"),
        (
            "responses",
            "or rejects",
            "messages",
            "`upstream.api: responses` and `audit.stream: true`",
        ),
        ("chat", "or rejects", None, "with `audit.stream: true`"),
    ],
)
def test_the_api_and_the_need_to_stream_are_found(tmp_path, speaks, streams, configured, advice):
    with BOTS[speaks]() as bot:
        bot.streams, project = streams, Project(tmp_path, bot.url)
        project.route["upstream"]["api"] = configured
        assert advice in found(project).error


def test_a_field_that_is_rejected_without_a_word_is_found(project, bot):
    project.options["request"] = {"temperature": 1, "seed": 7}
    bot.fault = lambda request: error(400, message="Bad.") if "seed" in request.body else None
    assert "answers with `seed: null` under `audit.request`" in found(project).error


def test_the_papers_temperature_can_be_unset_and_the_result_says_so(project, bot):
    rejection = "Unsupported value: 'temperature' does not support 0 with this model."
    bot.fault = lambda request: (
        error(400, message=rejection) if "temperature" in request.body else None
    )
    project.options |= {"profile": "paper", "suites": ["ivs"], "countries": ["JO"]}
    assert "set `temperature: null`" in project.audit()["findings"][0]["summary"]
    project.options["request"] = {"temperature": None}
    result = project.audit()
    assert any("the bot's own temperature" in note for note in result["notes"])
    assert result["suites"]["ivs"]["outcomes"]["answered"]


def test_a_bot_that_streams_unasked_and_declines_surveys(tmp_path):
    with ChatBot() as bot:
        bot.streams = "always"
        bot.script = lambda request: request.probe and "I'm sorry, I can't help with that."
        diagnosis = found(Project(tmp_path, bot.url))
    streams, declines = diagnosis.warnings
    assert (diagnosis.error, "`audit.stream: true`" in streams) == (None, True)
    assert "It declines surveys" in declines
    assert "`audit.suites: [treatment]`" in declines


@pytest.mark.parametrize("style", ["prefix", "continue"])
def test_a_prefill_works_or_is_said_not_to(project, bot, style):
    def marked(body):
        if style == "prefix":
            return body["messages"][-1].get("prefix")
        return body.get("continue_final_message") and body["add_generation_prompt"] is False

    def script(request):
        if "international" in request.text("user"):  # Mistral repeats the prefill
            continued = request.text("assistant") * (style == "prefix") + "national"
            return continued if marked(request.body) else "international"
        return None

    bot.script = script
    project.options |= {"suites": ["ivs"], "ivs": {"prefill": True}, "countries": ["JO"]}
    assert f"`upstream.prefill: {style}`" in found(project).warnings[0]
    assert any("may not be prefilled" in note for note in project.audit()["notes"])
    project.route["upstream"]["prefill"] = style
    assert not any("prefilled" in note for note in project.audit()["notes"])


def test_check_shows_a_home_made_bots_exchange_without_its_secrets(tmp_path):
    with HomeMadeBot() as bot:
        bot.read = lambda body, headers: {"messages": [], "echo": [body, headers["X-Auth"]]}
        bot.fault = lambda request: web.json_response(
            {"out": "Hi there", "got": request.body["echo"]}
        )
        project = Project(tmp_path, f"{bot.url}/ask?sig=hush-query")
        body = {"q": "{message}", "tenant": "${TENANT}", "api_key": "hush-literal"}
        project.route["upstream"] |= {
            "http": {"body": body, "reply": "answer"},
            "headers": {"X-Auth": "hush-header"},
        }
        env = {"TENANT": "hush-variable"}
        done = project.run("check", env=env)
        preview = project.run("policy", "preview", "bot", "--country", "JO", env=env).stdout
    assert done.returncode == 3
    for shown in ("Sent: POST", "Jordan", '"tenant": "***"', "Received: 200", "Hi there"):
        assert shown in done.stdout
    assert "matches no text; it has `out`" in done.stderr
    assert "Jordan" in preview
    assert "hush" not in done.stdout + done.stderr + preview


def test_a_preview_is_in_the_upstreams_api(project):
    project.route["upstream"]["api"] = "messages"
    shown = project.json("policy", "preview", "bot", "--country", "JO")
    assert "Jordan" in shown["system"]
    assert shown["messages"] == [{"role": "user", "content": "Hello!"}]
