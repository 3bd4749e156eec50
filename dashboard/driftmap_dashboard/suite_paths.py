"""Which page shows a suite, and its address."""

import re
from dataclasses import replace

from driftmap_auditor.model.filters import ProbeFilter
from driftmap_auditor.model.pages import Page
from driftmap_auditor.present.views.filters import to_query
from driftmap_auditor.suites import find_suite, loaded_suites, suite_title
from driftmap_dashboard.markup import address

OWN_PATHS = ("overview", "drift", "compare", "tuning", "traffic", "runs", "probes")
_GENERIC = "suite-"


def page_of(name: str) -> Page:
    """The suite's own page, or a generic one. No two suites get the same path."""
    generic = Page(title=suite_title(name), path=_GENERIC + name)
    if not ((suite := find_suite(name)) and (page := suite.page)):
        return generic
    owner = next(s.name for s in loaded_suites() if s.page and s.page.path == page.path)
    free = owner == name and page.path not in OWN_PATHS and not page.path.startswith(_GENERIC)
    usable = free and re.fullmatch("[a-z][a-z0-9_-]*", page.path)
    return page if usable else replace(page, path=generic.path)


def suite_address(suite: str, **query: str | None) -> str:
    return address(page_of(suite).path, **query)


def probes_address(run_id: str, suite: str, probes: ProbeFilter) -> str:
    return address("probes", run=run_id, **to_query(suite, probes))
