import json
from datetime import timedelta

import pytest
from typer.testing import CliRunner

from driftmap_cli.main import app
from driftmap_core.clock import now
from driftmap_core.errors import ConfigError, UnreachableError
from tests.auditor.alerts.story import breach, drift


@pytest.fixture
def run(story):
    return lambda *words: CliRunner().invoke(app, ["alerts", *words, f"--config={story.path}"])


def test_a_reviewer_lists_acknowledges_and_accepts(story, receiver, run):
    assert run("list").stdout == "No alerts.\n"
    story.audit(breach(), drift(summary="[red]\x1b[2J moved."))
    short = story.alerts()[0].id[-12:]
    listed = run("list").stdout
    assert short in listed and "[red]" in listed and "\x1b" not in listed
    assert "acknowledged" in run("ack", short, "--reason=Seen.", "--by=ops").stdout
    assert receiver.taken()[-1]["data"]["reason"] == "Acknowledged by ops: Seen."
    day = f"{now() + timedelta(days=3):%Y-%m-%d}"
    assert run("accept", short, f"--until={day}", "--reason=Fix planned.").exit_code == 0
    assert json.loads(run("list", "--json").stdout)[0]["accepted_until"].startswith(day)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["ack", "%", "--reason=r"], "there is no alert `%`"),
        (["accept", "x", "--until=03/04/2031", "--reason=r"], "YYYY-MM-DD"),
        (["list", "nobody"], "no route `nobody`"),
        (["test", "--channel=webhok"], "did you mean `webhook`"),
    ],
)
def test_wrong_usage_names_the_cause(story, run, words, cause):
    story.audit(breach())
    error = run(*words).exception
    assert isinstance(error, ConfigError) and cause in str(error)


@pytest.mark.parametrize("words", [["runs", "nobody"], ["reread", "--route=nobody"]])
def test_a_mistyped_route_is_not_taken_for_one_with_no_runs(story, words):
    error = CliRunner().invoke(app, [*words, f"--config={story.path}"]).exception
    assert isinstance(error, ConfigError) and "no route `nobody`" in str(error)


def test_a_user_with_no_login_name_is_asked_for_one(story, run, monkeypatch):
    for name in ("LOGNAME", "USER", "LNAME", "USERNAME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("os.getuid", lambda: 1_987_654)
    story.audit(breach())
    error = run("ack", story.alerts()[0].id, "--reason=Seen.").exception
    assert isinstance(error, ConfigError) and "--by NAME" in str(error)


def test_a_test_alert_reaches_each_channel_and_leaves_no_incident(story, receiver, run):
    story.configure(
        f"{{webhook: '{receiver.url}/hook'}}, {{pagerduty: K, events_url: '{receiver.url}/pd'}}, "
        f"{{apprise: 'json://{receiver.address}/chat', name: chat}}"
    )
    assert run("test").stdout == "webhook: sent\npagerduty: sent\nchat: sent\n"
    assert [event["event_action"] for event in receiver.taken("/pd")] == ["trigger", "resolve"]
    assert story.alerts(resolved=True) == []
    receiver.status = lambda post: 404 if post.path == "/hook" else 200
    failed = run("test")
    assert isinstance(failed.exception, UnreachableError)
    assert "webhook: the receiver answered with status 404\npagerduty: sent" in failed.stdout
