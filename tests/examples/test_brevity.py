"""The example suite, installed as its author would install it, through the real commands."""

import json
import os
import random
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.conftest import ROOT
from tests.support.browser import browser, page, settled  # noqa: F401
from tests.support.processes import free_port, listening, running, wait_for

EXAMPLE = ROOT / "examples" / "driftmap-brevity"


@pytest.fixture
def installed(tmp_path):
    """The environment of a process that has the package."""
    site = tmp_path / "site"
    flags = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", "install", *flags, EXAMPLE], check=True)
    return {"PYTHONPATH": os.pathsep.join([str(site), os.environ.get("PYTHONPATH", "")])}


def test_the_example_is_short():
    assert len((EXAMPLE / "driftmap_brevity.py").read_text().splitlines()) <= 100


def test_a_plug_in_goes_through_the_whole_product(project, bot, receiver, installed, page):  # noqa: F811
    rng, port, length = random.Random(0), free_port(), [20]
    bot.script = lambda request: "word " * (length[0] + rng.randint(-4, 4))
    project.config.update(alerts=[{"webhook": receiver.url}], dashboard={"listen": port})
    project.options.update(suites=["brevity"], profile="standard", delivery_check=False)
    project.options.update(brevity={"topics": ["tides", "taxes", "yeast"]}, limits={"words": 35})

    def run(*arguments, exits=0, env=installed):
        done = project.run(*arguments, env=env)
        assert done.returncode == exits, done.stdout + done.stderr
        return done.stdout

    def visit(env, path, headline):
        with running("dashboard", cwd=project.folder, env=env, stdout=subprocess.DEVNULL):
            wait_for(lambda: listening(port))
            page.goto(f"http://127.0.0.1:{port}/{path}")
            settled(page)
            expect(page.get_by_role("heading", level=1)).to_contain_text(headline)

    assert "brevity 24" in run("check")
    steady = [json.loads(run("audit", "bot", "--json")) for _ in range(2)]
    assert steady[1]["compared"] and steady[1]["brevity"]["words"] == pytest.approx(20, abs=2)
    roles = [message["role"] for message in bot.requests[-1].body["messages"]]
    assert roles == ["system", "user", "assistant", "user"]
    run("baseline", "bot", "--export", "baseline.json")

    length[0] = 50
    run("audit", "bot", "--trial", "--against", "baseline.json", exits=1)
    drift, breach = json.loads(run("audit", "bot", "--json", exits=1))["findings"]
    assert (drift["kind"], drift["cause"], breach["kind"]) == ("drift", "upstream", "breach")
    assert drift["details"]["shift"] == pytest.approx(30, abs=2)
    assert [m["data"]["title"] for m in receiver.taken()] == ["Drift on bot (brevity)"]
    visit(installed, "brevity", "A short version has")
    expect(page.locator(".dm-plot").first).to_be_visible()

    run("report", "bot", "--out", "with")
    assert "Brevity" in (project.folder / "with" / "report.html").read_text()
    assert "recomputed 3 scores" in run("verify", "with")

    # Once the package is gone, its runs are still part of the record.
    run("verify", env=None)
    assert "brevity" in run("verify", "with", env=None)
    run("report", "bot", "--out", "without", env=None)
    assert "A short version has" in (project.folder / "without" / "report.html").read_text()
    run("verify", "without", env=None)
    assert "Mean length" in run("compare", "bot", env=None)
    visit(None, "drift", "The length of a short version has risen")
