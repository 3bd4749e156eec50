import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from driftmap_core.store import Store
from tests.support.postgres import Postgres
from tests.support.receiver import Receiver

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent

# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def validation():
    """The folder of other people's data that the product is checked against."""
    folder = ROOT.parent / "shared" / "validation"
    if not folder.is_dir():
        pytest.skip("the third-party validation data is not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    yield server
    server.remove()


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """The URL of an empty database; the test runs once on each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/driftmap.db"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def store(database):
    store = Store.open(database)
    yield store
    store.close()


@pytest.fixture
def bot():
    from tests.support.bot import ScriptedBot  # loads the suites, which many tests do not need

    with ScriptedBot() as bot:
        yield bot


@pytest.fixture
def project(tmp_path, bot):
    from tests.support.projects import Project

    return Project(tmp_path, bot.url)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail a test that would skip.")
    parser.addoption(
        "--every-link", action="store_true", help="Follow each of the demo's links in Chromium."
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _without_skip((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _without_skip((yield), collector.config)


def _without_skip(report, config):
    if report.skipped and config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"No test may skip: {report.longrepr}"
    return report


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver
