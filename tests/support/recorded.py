"""Fixtures with a short history and its bundle. Import them into a conftest.py."""

import shutil

import pytest

from driftmap_auditor.present.bundle.writing import BundleRequest, write_bundle
from driftmap_auditor.simulated.bot import SimulatedBot
from driftmap_auditor.simulated.ivs import Respondent
from tests.support.record import Record


def fill(record):
    """A sound audit, then one that cannot measure, whose alert is acknowledged."""
    record.audit(0)
    record.audit(1, SimulatedBot(ivs=Respondent(habit="first")))
    record.acknowledge(1)


@pytest.fixture(scope="session")
def _original(tmp_path_factory):
    record = Record(tmp_path_factory.mktemp("record"))
    fill(record)
    record.store.close()
    return record.folder


@pytest.fixture
def record(_original, tmp_path):
    """A history in SQLite, for the test to change."""
    record = Record(shutil.copytree(_original, tmp_path / "record"))
    yield record
    record.store.close()


@pytest.fixture(scope="session")
def _original_bundle(_original, tmp_path_factory):
    record, out = Record(_original), tmp_path_factory.mktemp("bundle")
    write_bundle(record.store, record.settings, BundleRequest("bot"), out)
    record.store.close()
    return out


@pytest.fixture
def bundle(_original_bundle, tmp_path):
    """The bundle of `record`, for the test to change."""
    return shutil.copytree(_original_bundle, tmp_path / "bundle")


@pytest.fixture
def empty(database, tmp_path):
    """No history yet, on each kind of database."""
    record = Record(tmp_path, database)
    yield record
    record.store.close()


@pytest.fixture
def filled(empty):
    fill(empty)
    return empty
