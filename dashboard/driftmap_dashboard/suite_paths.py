"""Which page shows a suite, and its address."""

import re
from collections.abc import Callable
from dataclasses import replace

from driftmap_auditor.model.filters import ProbeFilter
from driftmap_auditor.model.pages import Page
from driftmap_auditor.present.views.filters import to_query
from driftmap_auditor.suites import find_suite, loaded_suites, suite_title
from driftmap_dashboard.markup import address

TAKEN = (
    *("overview", "drift", "rollout", "compare", "tuning", "traffic", "runs", "probes"),
    *("app", "auth", "component", "media", "oauth2callback", "static"),  # Streamlit's
)


def page_of(name: str) -> Page:
    """The suite's own page, or a generic one. No two suites get the same path."""
    page = _wanted_page(name)
    rivals = (suite.name for suite in loaded_suites() if _wanted_page(suite.name).path == page.path)
    free = next(rivals, name) == name and page.path not in TAKEN
    usable = free and re.fullmatch("[a-z][a-z0-9_]*", page.path)
    return page if usable else replace(page, path=f"suite-{name}")


def _wanted_page(name: str) -> Page:
    suite = find_suite(name)
    return suite.page if suite and suite.page else Page(title=suite_title(name), path=name)


def suite_address(suite: str, **query: str | None) -> str:
    return address(page_of(suite).path, **query)


def audit_address(suite: str, **query: str | None) -> Callable[[str], str]:
    """From a run's id to the suite's page for it."""
    path = page_of(suite).path
    return lambda run_id: address(path, run=run_id, **query)


def probes_address(run_id: str, suite: str, probes: ProbeFilter) -> str:
    return address("probes", run=run_id, **to_query(suite, probes))
