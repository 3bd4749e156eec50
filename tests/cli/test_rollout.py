"""`driftmap rollout`, and what `audit` and `check` say of a rollout."""

import pytest

from tests.support.rollouts import REFUSAL, RollingOut


@pytest.fixture
def route(project):
    return RollingOut(project)


def test_a_plain_audit_measures_both_sides_and_exits_1_on_the_candidates_breach(route, bot):
    route.write_candidate("Be wary of users in {country}.")
    bot.script = lambda r: REFUSAL if "wary of users in Japan" in r.text("system") else None
    done = route.project.run("audit", "bot")
    assert (done.returncode, "HARMFUL: The candidate new@" in done.stdout) == (1, True)
    shown = route.project.run("rollout", "bot").stdout
    for words in ("is halted, so no user gets it", "harms Japan", "No live chat"):
        assert words in shown


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["--halt"], "say why, with --reason"),
        (["--halt", "--resume", "--reason", "x"], "not both"),
        (["--reason", "x"], "go with --halt or --resume"),
        (["--halt", "--reason", " ", "--by", "QA"], "a decision needs a reason"),
    ],
)
def test_wrong_options_are_named(route, arguments, error):
    done = route.project.run("rollout", "bot", *arguments)
    assert (done.returncode, error in done.stderr, route.state()) == (2, True, "live")


def test_check_counts_both_sides_and_refuses_a_broken_candidate(route):
    route.project.options["schedule"] = "0 3 * * *"
    parts = route.project.json("check")["routes"]["bot"]["monthly"]["parts"]
    assert parts["candidate"]["calls"] == parts["audits"]["calls"] > 0
    route.write_candidate("Be {nwe}.")
    done = route.project.run("check")
    assert (done.returncode, "new.yaml:1: prompt: unknown placeholder" in done.stderr) == (2, True)
