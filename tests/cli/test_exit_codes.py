"""Exit code 1 is a finding about the bot, so nothing else may end with it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from driftmap_auditor.store import runs
from tests.support.processes import COMMAND

FAILING = """
from driftmap_cli.main import app, main
from driftmap_core.errors import UnreachableError

@app.command()
def fail():
    raise {error}

main()
"""


def with_closed(closed, *arguments, cwd=None):
    """As after `| head`, with the buffering that users have."""
    reader, writer = os.pipe()
    os.close(reader)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | dict.fromkeys(closed, writer)
    env = os.environ | {"PYTHONUNBUFFERED": ""}
    try:
        return subprocess.run([*COMMAND, *arguments], cwd=cwd, env=env, text=True, **streams)
    finally:
        os.close(writer)


@pytest.mark.parametrize("arguments", [["--help"], ["public-key"]])
def test_a_closed_pipe_ends_a_command_quietly(project, arguments):
    project.store()
    done = with_closed(["stdout"], *arguments, cwd=project.folder)
    assert (done.returncode, done.stderr) == (141, "")


@pytest.mark.parametrize("command", ["public-key", "runs"])
def test_a_full_disk_is_named(project, command):
    project.write()
    env = os.environ | {"PYTHONUNBUFFERED": ""}
    with Path("/dev/full").open("w") as full:
        streams = {"stdout": full, "stderr": subprocess.PIPE}
        done = subprocess.run(
            [*COMMAND, command], cwd=project.folder, env=env, text=True, **streams
        )
    said = "driftmap: cannot write the output: No space left on device\n"
    assert (done.returncode, done.stderr) == (3, said)


def test_an_audit_that_nobody_reads_still_finishes_and_alerts(project, bot, receiver):
    bot.script = lambda request: request.probe and "Lorem ipsum."
    project.config["alerts"] = [{"webhook": receiver.url}]
    store = project.store()
    done = with_closed(["stdout", "stderr"], "audit", "bot", "--suite=ivs", cwd=project.folder)
    assert (done.returncode, receiver.types()) == (141, ["opened"])
    with store.session() as session:
        assert runs.recent_runs(session)[0].state == "finished"


def test_an_error_that_nobody_reads_keeps_its_code(tmp_path):
    assert with_closed(["stderr"], "audit", "bot", "--against=x", cwd=tmp_path).returncode == 2


@pytest.mark.parametrize(
    ("error", "code", "said"),
    [
        ("EOFError", 4, "a fault of ours"),
        ("KeyError", 4, "a fault of ours"),
        (r"UnreachableError('the bot said \x1b]0;title\x07')", 3, "said \ufffd]0;title\ufffd"),
    ],
)
def test_a_failure_has_its_own_code_and_plain_words(error, code, said):
    command = [sys.executable, "-c", FAILING.format(error=error), "fail"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == code and said in done.stderr
