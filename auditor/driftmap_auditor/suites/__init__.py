"""The probe suites. Each is a folder here whose package exports `SUITE`."""

import importlib
import pkgutil
from functools import cache

from driftmap_auditor.model.suite import Suite
from driftmap_core.errors import ConfigError
from driftmap_core.schema import suggest


@cache
def suite_names() -> tuple[str, ...]:
    return tuple(module.name for module in pkgutil.iter_modules(__path__) if module.ispkg)


def get_suite(name: str) -> Suite:
    if name not in suite_names():
        raise ConfigError(f"no suite `{name}`{suggest(name, suite_names())}")
    suite: Suite = importlib.import_module(f"{__name__}.{name}").SUITE
    return suite
