"""What programs may rely on. It may only grow: add new lines to surface.txt, and remove none."""

import inspect
from pathlib import Path

import pytest

import driftmap_policies
from docs.generate import commands, sections, shown_parameters
from driftmap_auditor.planning import Request
from driftmap_auditor.runs import export_probes, find_run
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.simulated.ivs import Respondent
from driftmap_auditor.tuning import tuner
from driftmap_auditor.tuning.plan import plan_tuning
from driftmap_core.settings import Settings
from driftmap_policies import Policy
from driftmap_policies.policy import PLACEHOLDERS, library

RECORDED = set(Path(__file__).with_name("surface.txt").read_text().splitlines())


def command_line(_):
    for name, command in commands():
        yield name
        for parameter in shown_parameters(command):
            for spelling in parameter.opts + parameter.secondary_opts:
                yield f"{name} {spelling}{' (required)' * parameter.required}"


def config(_):
    for file, model in (("driftmap.yaml", Settings), ("policy", Policy)):
        for path, section in sections(model):
            for key, name in section.field_names().items():
                required = section.model_fields[name].is_required()
                yield f"{file} {f'{path}.{key}'.lstrip('.')}{' (required)' * required}"
    yield from (f"library {name}" for name in library())
    yield from (f"placeholder {name}" for name in PLACEHOLDERS)


def python(_):
    for name in driftmap_policies.__all__:
        yield name
        value = getattr(driftmap_policies, name)
        if value is Policy:
            yield from (
                f"Policy.{member}"
                for member in ("name", "version", "label")
                if hasattr(value, member)
            )
            continue
        for position, parameter in enumerate(inspect.signature(value).parameters.values()):
            place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else position
            required = parameter.default is parameter.empty
            yield f"{name} {place} {parameter.name}{' (required)' * required}"


def fields(value, path):
    if isinstance(value, dict):
        for key, item in value.items():
            if key.isidentifier() and key.islower():  # others are data, such as a country
                yield f"{path}.{key}"
                yield from fields(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from fields(item, f"{path}[]")


def json_fields(project):
    project.options.update(profile="standard", countries=["JO"], limits={"distance": 0.5})
    for bot, suites in ((SimulatedBot(), []), (SimulatedBot(ivs=Respondent(home="NG")), ["ivs"])):
        auditor = project.simulated(bot)
        result = auditor.carry_out(auditor.begin(Request("bot", suites)).id)
        yield from fields(result.body, "audit")
    with auditor.store.session() as session:
        yield from fields(next(export_probes(session, find_run(session, result.run_id))), "export")
    plan = plan_tuning(auditor.plan(Request("bot", ["ivs"], profile="starter")), [], {})
    tuned = tuner.tune(auditor, plan, tuner.begin(auditor, plan).id, lambda *_: None)
    yield from fields(tuned.body["tuning"], "tune.tuning")
    yield from fields(project.json("compare", "bot"), "compare")
    yield from fields(project.json("policy", "preview", "bot"), "preview")
    yield from fields(project.json("alerts", "list"), "alerts")


@pytest.mark.parametrize("part", [command_line, config, python, json_fields])
def test_the_public_surface_only_grows(part, project):
    prefix = f"{part.__name__}: "
    today = {prefix + line for line in part(project)}
    recorded = {line for line in RECORDED if line.startswith(prefix)}
    assert not recorded - today, "programs rely on these; bring them back"
    assert not today - recorded, "new, so add to surface.txt:\n" + "\n".join(
        sorted(today - recorded)
    )
