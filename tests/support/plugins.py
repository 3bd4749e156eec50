"""Suites as packages install them: through entry points on the import path."""

import importlib
import sys
from contextlib import contextmanager
from importlib.metadata import entry_points
from unittest.mock import patch

from driftmap_auditor.suites import registry
from driftmap_core.settings.audit import SUITE_GROUP, installed_suites


def _forget():
    importlib.invalidate_caches()
    for cached in (registry._entry_points, registry._load, installed_suites):
        cached.cache_clear()


def write_package(folder, package, **suites):
    """The metadata of an installed package. `suites` are its entry points."""
    metadata = folder / f"{package.replace('-', '_')}-1.0.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
    lines = (f"{name} = {target}\n" for name, target in suites.items())
    (metadata / "entry_points.txt").write_text(f"[{SUITE_GROUP}]\n{''.join(lines)}")
    return folder


@contextmanager
def on_path(folder):
    """This process finds the folder's packages until the block ends."""
    try:
        with patch.object(sys, "path", [*sys.path, str(folder)]):
            _forget()
            yield
    finally:
        _forget()


@contextmanager
def replaced(suite):
    """Another version of an installed suite, until the block ends."""
    entry = entry_points(group=SUITE_GROUP)[suite.name]
    try:
        with patch.object(importlib.import_module(entry.module), entry.attr, suite):
            _forget()
            yield
    finally:
        _forget()
