"""The public suite API and error types. Like surface.txt, suite_api.txt may only grow."""

import inspect
from dataclasses import is_dataclass
from pathlib import Path

import pytest

from driftmap_auditor import model
from driftmap_core.errors import ConfigError
from driftmap_policies import load_policy

RECORDED = Path(__file__).with_name("suite_api.txt")


def suite_api():
    for name in model.__all__:
        yield name
        value = getattr(model, name)
        if is_dataclass(value) or hasattr(value, "_fields"):
            for position, parameter in enumerate(inspect.signature(value).parameters.values()):
                place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else position
                required = " (required)" * (parameter.default is parameter.empty)
                yield f"{name} {place} {parameter.name}{required}"


def test_the_suite_api_only_grows():
    today, recorded = set(suite_api()), set(RECORDED.read_text().splitlines())
    assert not recorded - today, "plug-ins rely on these; bring them back"
    assert not today - recorded, "new, so add to suite_api.txt:\n" + "\n".join(
        sorted(today - recorded)
    )


def test_a_wrong_policy_raises_the_documented_error(tmp_path):
    (tmp_path / "policy.yaml").write_text("promt: Hello")
    with pytest.raises(ConfigError, match=r"policy\.yaml:1: unknown key `promt`"):
        load_policy(tmp_path / "policy.yaml")
