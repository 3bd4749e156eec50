"""The probe suites, ours and plug-ins', and the registry that finds them."""

from driftmap_auditor.suites.options import check_options, limit_of, limits_set, min_shifts
from driftmap_auditor.suites.registry import (
    PluginError,
    find_suite,
    get_suite,
    loaded_suites,
    plugin_errors,
    suite_names,
    suite_title,
)

__all__ = [
    "PluginError",
    "check_options",
    "find_suite",
    "get_suite",
    "limit_of",
    "limits_set",
    "loaded_suites",
    "min_shifts",
    "plugin_errors",
    "suite_names",
    "suite_title",
]
