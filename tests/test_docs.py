"""The manual is current, and its examples run."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from docs.generate import commands, pages
from driftmap_auditor.plan.audits import Request
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_core.settings import Route, load_settings
from driftmap_policies import load_policy
from tests.support.bot import GREETING
from tests.support.processes import driftmap, free_port, listening, running, wait_for

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def command_lines(page):
    lines = "".join(blocks(page, "(?:sh|console)")).replace("\\\n", " ").splitlines()
    found = (re.match(r"(?:\$ )?driftmap ([^>|]*)", line) for line in lines)
    return [shlex.split(line[1], comments=True) for line in found if line]


@pytest.mark.parametrize("name", ["config.md", "commands.md"])
def test_the_references_are_current(name):
    assert (ROOT / "docs" / name).read_text() == pages()[name], "run `make docs`"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_every_yaml_example_loads(tmp_path):
    examples = [block for page in PAGES for block in blocks(page, "yaml")]
    assert len(examples) > 10
    yaml = YAML()
    for example in examples:
        path, content = tmp_path / "example.yaml", yaml.load(example)
        route = {"upstream": {"model": "m"}}
        if content.keys() <= Route.field_names().keys():  # a part of a route
            route, content = route | content, {}
        if "prompt" in content:
            yaml.dump(content, path)
            load_policy(path)
        else:
            yaml.dump({"routes": {"support-bot": route}} | content, path)
            load_settings(path)


def test_every_command_example_parses():
    known = dict(commands())
    lines = [line for page in PAGES for line in command_lines(page)]
    assert len(lines) > 20
    for line in lines:
        words = 2 if " ".join(line[:2]) in known else 1
        known[" ".join(line[:words])].make_context("driftmap", line[words:])


@pytest.fixture
def manual(project, bot):
    """The manual's own route, in front of the scripted bot, with a history of audits."""
    project.config["routes"] = {"support-bot": project.route}
    project.options.update(profile="standard", suites=["ivs"], countries=["JO"])
    auditor = project.simulated(SimulatedBot())
    auditor.carry_out(auditor.begin(Request("support-bot")).id)
    return project


@pytest.mark.parametrize(
    "name",
    ["README.md", "existing-bot.md", "audits.md", "release-gate.md", "tuning.md", "deployment.md"],
)
def test_the_guides_run_from_top_to_bottom(manual, name):
    lines = command_lines(next(page for page in PAGES if page.name == name))
    assert lines
    for line in lines:
        done = driftmap(*line, cwd=manual.folder)
        assert done.returncode == 0, (line, done.stderr)


def test_the_client_examples_chat(manual, bot):
    examples = [b for page in PAGES for b in blocks(page, "python") if "OpenAI(base_url" in b]
    port = manual.config["listen"] = free_port()
    manual.write()
    with running("serve", cwd=manual.folder, stderr=subprocess.DEVNULL):
        wait_for(lambda: listening(port))
        script = "\n".join(examples).replace("127.0.0.1:8080", f"127.0.0.1:{port}")
        said = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert GREETING in said
    assert len(bot.requests) == len(examples) >= 2
    assert all("Jordan" in request.text("system") for request in bot.requests)
