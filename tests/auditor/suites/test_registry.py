import os
import re

import pytest

from driftmap_auditor.suites import (
    PluginError,
    check_options,
    get_suite,
    loaded_suites,
    plugin_errors,
)
from driftmap_core.errors import ConfigError
from tests.support import graded
from tests.support.plugins import on_path, write_package

GOOD = "tests.support.graded:SUITE"


@pytest.mark.parametrize(
    ("name", "target", "cause"),
    [
        ("tone", "no_such_module:SUITE", "importing it raised ModuleNotFoundError"),
        ("tone", "exits_on_import:SUITE", "importing it raised SystemExit"),
        ("tone", "json:loads", "json:loads is not a `Suite`"),
        ("tone", GOOD, "its `name` is `graded`"),
        ("limits", GOOD, "its name is taken by a key"),
        ("findings", GOOD, "its name is taken by a key"),
        ("My-Suite", GOOD, "its name should be lower-case"),
    ],
)
def test_an_unusable_plug_in_is_named_with_its_package(tmp_path, name, target, cause):
    ours = [suite.name for suite in loaded_suites()]
    (tmp_path / "exits_on_import.py").write_text("raise SystemExit(1)")
    said = f"the suite `{name}` of the package acme-suites cannot be used: {cause}"
    with on_path(write_package(tmp_path, "acme-suites", **{name: target})):
        with pytest.raises(PluginError, match=re.escape(said)):
            get_suite(name)
        assert [error[: len(said)] for error in plugin_errors()] == [said]
        assert [suite.name for suite in loaded_suites()] == ours


def test_a_plug_in_cannot_take_the_name_of_one_of_ours(tmp_path):
    with on_path(write_package(tmp_path, "acme-suites", ivs=GOOD)):
        assert get_suite("ivs").title == "Cultural values"
        [error] = plugin_errors()
    assert "package acme-suites" in error and "taken by the package driftmap" in error


def test_other_suites_go_on_beside_one_that_does_not_load(project, tmp_path):
    site = write_package(tmp_path / "site", "acme-suites", tone="no_such_module:SUITE")
    env = {"PYTHONPATH": os.pathsep.join([str(site), os.environ.get("PYTHONPATH", "")])}
    project.options.update(suites=["ivs"])
    unused = project.run("check", env=env)
    assert (unused.returncode, "package acme-suites" in unused.stderr) == (0, True)

    project.options.update(suites=["ivs", "tone"], tone={"a": 1}, limits={"rudeness": 5})
    assert project.run("check", env=env).returncode == 2
    done = project.run("audit", "bot", env=env)
    assert done.returncode == 3 and "Traceback" not in done.stderr
    assert "Distance from each country's values" in done.stdout
    assert "the suite `tone` of the package acme-suites cannot be used" in done.stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"shedule": "0 3 * * *"}, "unknown key `shedule`; did you mean `schedule`?"),
        ({"ivz": {}}, "unknown key `ivz`; did you mean `ivs`?"),
        ({"ivs": {"prefil": True}}, "unknown key `prefil`; did you mean `prefill`?"),
        ({"ivs": {"prefill": "perhaps"}}, "routes.bot.audit.ivs.prefill: should be a valid bool"),
        ({"nations": {"a": 1}}, "unknown key `a`"),
        ({"limits": {"distanse": 1}}, "unknown key `distanse`; did you mean `distance`?"),
        ({"min_shift": {"distance": 0}}, "routes.bot.audit.min_shift.distance: should be greater"),
        ({"judge": "bott"}, "no route `bott`; did you mean `bot`?"),
    ],
)
def test_a_wrong_key_of_a_suite_names_its_line(project, options, cause):
    project.options.update(options)
    with pytest.raises(ConfigError, match=rf"driftmap\.yaml:\d+: {re.escape(cause)}"):
        check_options(project.settings().route("bot").audit)


def test_a_section_adds_its_suite_unless_the_suites_are_listed(project, tmp_path):
    project.options.update(graded=None)
    with graded.installed(tmp_path):
        assert project.settings().route("bot").audit.suite_names[-1] == "graded"
        project.options.update(suites=["ivs"])
        assert project.settings().route("bot").audit.suite_names == ["ivs"]


def test_a_change_to_a_suites_options_makes_another_config(project):
    project.options.update(ivs={"prefill": False})
    before = project.settings()
    assert project.settings() == before
    project.options.update(ivs={"prefill": True})
    assert project.settings() != before
