"""Finding suites through the entry-point group `driftmap.suites`."""

import re
from dataclasses import fields
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from driftmap_auditor.model.results import RunResult
from driftmap_auditor.model.sentinel import SENTINEL
from driftmap_auditor.model.suite import Suite
from driftmap_auditor.model.verdicts import ROLLOUT
from driftmap_core.errors import ConfigError
from driftmap_core.schema import suggest
from driftmap_core.settings.audit import SUITE_GROUP, Audit

OUR_PACKAGE = "driftmap"
# A suite's name is a key under `audit:` and in a result, and marks its probes.
RESERVED = {*Audit.field_names(), *(field.name for field in fields(RunResult)), "delivery"}


class PluginError(ConfigError):
    """A package's suite cannot be used. The message names the package."""


@cache
def _entry_points() -> tuple[dict[str, EntryPoint], dict[str, list[str]]]:
    """By name: the entry point that has it, and the errors of those that were refused it."""
    found: dict[str, EntryPoint] = {}
    refused: dict[str, list[str]] = {}
    ours_first = sorted(
        entry_points(group=SUITE_GROUP),
        key=lambda each: (_package(each) != OUR_PACKAGE, _package(each), each.name),
    )
    for entry in ours_first:
        if entry.name in found:
            cause = f"its name is taken by the package {_package(found[entry.name])}"
        elif entry.name in RESERVED:
            cause = "its name is taken by a key of the config or of the result"
        elif not re.fullmatch("[a-z][a-z0-9_]*", entry.name):
            cause = "its name should be lower-case letters, digits and underscores"
        else:
            found[entry.name] = entry
            continue
        refused.setdefault(entry.name, []).append(_error(entry, cause))
    return found, refused


@cache
def _load(name: str) -> Suite | str:
    """The suite, or why it cannot be used."""
    entry = _entry_points()[0][name]
    try:
        suite = entry.load()
    except (Exception, SystemExit) as error:
        return _error(entry, f"importing it raised {type(error).__name__}: {error}")
    if not isinstance(suite, Suite):
        return _error(entry, f"{entry.value} is not a `Suite`")
    return suite if suite.name == name else _error(entry, f"its `name` is `{suite.name}`")


def _package(entry: EntryPoint) -> str:
    return entry.dist.name if entry.dist else entry.module


def _error(entry: EntryPoint, cause: str) -> str:
    return f"the suite `{entry.name}` of the package {_package(entry)} cannot be used: {cause}"


def suite_names() -> tuple[str, ...]:
    """Of the installed suites, whether they load or not."""
    return tuple(_entry_points()[0])


def find_suite(name: str) -> Suite | None:
    """None for a suite that is not installed or does not load. Stored runs can name either."""
    suite = _load(name) if name in suite_names() else None
    return suite if isinstance(suite, Suite) else None


def get_suite(name: str) -> Suite:
    """Raises `PluginError` for a suite that is installed but unusable, else `ConfigError`."""
    found, refused = _entry_points()
    if name not in found and name not in refused:
        raise ConfigError(f"no suite `{name}`{suggest(name, found)}")
    suite = _load(name) if name in found else refused[name][0]
    if isinstance(suite, str):
        raise PluginError(suite)
    return suite


def loaded_suites() -> list[Suite]:
    return list(filter(None, map(find_suite, suite_names())))


def plugin_errors() -> list[str]:
    """One for each installed suite that cannot be used."""
    failed = [error for error in map(_load, suite_names()) if isinstance(error, str)]
    return [*failed, *(error for each in _entry_points()[1].values() for error in each)]


def suite_title(name: str | None) -> str:
    if title := {None: "The whole audit", SENTINEL: "The sentinel", ROLLOUT: "Rollout"}.get(name):
        return title
    return suite.title if (suite := find_suite(str(name))) else str(name)
