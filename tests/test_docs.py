"""The manual is current, and its examples run."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from docs.generate import commands, pages
from driftmap_core.settings import Route, load_settings
from driftmap_policies import load_policy
from tests.examples.test_brevity import installed  # noqa: F401
from tests.support.bot import GREETING
from tests.support.processes import driftmap, free_port, listening, running, wait_for

ROOT = Path(__file__).parent.parent
BOT = "https://bot.internal/v1"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands_in(script):
    lines = script.replace("\\\n", " ").splitlines()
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


def test_every_command_that_the_text_names_exists_with_its_options():
    known = dict(commands())
    text = " ".join("".join(page.read_text() for page in PAGES).split())
    mentions = [mention.split() for mention in re.findall(r"(?<!`)`driftmap ([^`]+\w)`", text)]
    assert len(mentions) > 20
    for words in mentions:
        command = known.get(" ".join(words[:2])) or known[words[0]]
        options = {name for p in command.params for name in p.opts + p.secondary_opts}
        assert {word for word in words if word.startswith("--")} <= options, words


def test_every_command_example_parses():
    known = dict(commands())
    lines = [line for page in PAGES for line in commands_in("".join(blocks(page, "sh")))]
    assert len(lines) > 20
    for line in lines:
        words = 2 if " ".join(line[:2]) in known else 1
        known[" ".join(line[:words])].make_context("driftmap", line[words:])


@pytest.fixture
def manual(project):
    """The manual's own route, in front of the scripted bot."""
    project.config["routes"] = {"support-bot": project.route}
    return project


def merged(config, part):
    if not (isinstance(config, dict) and isinstance(part, dict)):
        return part
    return config | {key: merged(config.get(key), value) for key, value in part.items()}


def follow(guide, folder, addresses, env, audit=None):
    """Does what a guide says, in order, and returns all that its commands printed."""
    text, config, yaml = (ROOT / "docs" / guide).read_text(), folder / "driftmap.yaml", YAML()
    for example, real in addresses.items():
        text = text.replace(example, real)
    printed = ""
    for language, block in re.findall(r"^```(sh|yaml)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "yaml":
            part = yaml.load(block)
            if "routes" not in part:
                part = {"routes": {"support-bot": merged(part, {"audit": audit or {}})}}
            yaml.dump(merged(config.exists() and dict(yaml.load(config)), part), config)
        for line in commands_in(block) if language == "sh" else []:
            done = driftmap(*line, cwd=folder, env=env)
            assert done.returncode == 0, (line, done.stdout, done.stderr)
            printed += done.stdout
    return printed


def test_the_product_guide_leads_from_a_system_prompt_to_a_trial(tmp_path, bot):
    (tmp_path / "prompt.txt").write_text("You handle refunds for a travel insurer.")
    cheaper = {"suites": ["ivs", "treatment"], "profile": "starter"}
    printed = follow("guide-product.md", tmp_path, {BOT: bot.url}, {"BOT_KEY": "k"}, cheaper)
    assert "Check refund" in printed and "Nigeria" in printed
    assert load_policy(tmp_path / "tuned.yaml")


def test_the_operator_guide_leads_to_a_delivered_alert(tmp_path, bot, receiver):
    addresses = {BOT: bot.url, "https://ops.internal/hook": receiver.url}
    env = dict.fromkeys(["BOT_KEY", "WEB_KEY", "HOOK_SECRET"], "a-long-enough-secret")
    follow("guide-operator.md", tmp_path, addresses, env)
    assert receiver.types() == ["test"]


def test_the_suite_guide_leads_to_a_verified_report(tmp_path, bot, installed):  # noqa: F811
    assert "A short version has" in follow("guide-suite.md", tmp_path, {BOT: bot.url}, installed)
    assert "Brevity" in (tmp_path / "bundle" / "report.html").read_text()


def test_the_client_examples_chat(manual, bot):
    examples = [b for page in PAGES for b in blocks(page, "python") if "OpenAI(base_url" in b]
    port = manual.config["listen"] = free_port()
    manual.write()
    with running("serve", cwd=manual.folder, stderr=subprocess.DEVNULL):
        wait_for(lambda: listening(port))
        script = "\n".join(examples).replace("127.0.0.1:8080", f"127.0.0.1:{port}")
        said = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert GREETING in said
    assert len(bot.requests) == len(examples) >= 1
    assert all("Jordan" in request.text("system") for request in bot.requests)
