"""The keys that suites add to a route's `audit:` section."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from driftmap_auditor.suites.registry import find_suite, loaded_suites
from driftmap_core.schema import Section
from driftmap_core.settings.audit import Audit


class Setting(NamedTuple):
    key: str
    title: str
    value: Any


class _NoOptions(Section):
    @classmethod
    def shorthand(cls, value: Any) -> dict[str, Any]:
        raise ValueError("this suite has no options")


def check_options(audit: Audit) -> None:
    """Raises `ConfigError` for a wrong key or value of a suite's."""
    for name in audit.extra_keys:
        if suite := find_suite(name):
            audit.subsection(name, suite.options or _NoOptions)
    # A suite that does not load may own any key.
    all_known = all(map(find_suite, audit.suite_names))
    for part in ("limits", "min_shift"):
        section: Section = getattr(audit, part)
        if section.extra_keys:
            models = [model for suite in loaded_suites() if (model := getattr(suite, part))]
            if all_known:
                section.require_known(key for model in models for key in model.field_names())
            for model in models:
                section.extension(model)


def limits_set(audit: Audit) -> list[Setting]:
    """The limits that hold for the route's suites, the shared ones last."""
    return list(_settings(audit, "limits"))


def min_shifts(audit: Audit) -> list[Setting]:
    return list(_settings(audit, "min_shift"))


def limit_of(audit: Audit, suite_name: str, key: str, country: str | None) -> float | None:
    """A limit's bound today. None where the route sets none, or the suite is gone."""
    if key in audit.limits.field_names():
        bound = getattr(audit.limits, key)
    elif (suite := find_suite(suite_name)) and suite.limits:
        bound = getattr(audit.limits.extension(suite.limits), key, None)
    else:
        return None
    found: float | None = bound.get(country) if isinstance(bound, dict) else bound
    return found


def _settings(audit: Audit, part: str) -> Iterator[Setting]:
    shared: Section = getattr(audit, part)
    models = [getattr(suite, part) for suite in filter(None, map(find_suite, audit.suite_names))]
    for section in (*map(shared.extension, filter(None, models)), shared):
        for key, field in type(section).model_fields.items():
            if (value := getattr(section, key)) is not None:
                yield Setting(key, field.title or key.replace("_", " "), value)
