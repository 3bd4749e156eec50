import subprocess
from contextlib import contextmanager

import pytest

from tests.support.audited import audited, copy_of, project  # noqa: F401
from tests.support.browser import browser, page  # noqa: F401
from tests.support.processes import free_port, listening, running, wait_for


@pytest.fixture(scope="session")
def serving(audited, tmp_path_factory):  # noqa: F811
    """Starts the real command on a copy of the project; gives its settings and its process."""

    @contextmanager
    def serve(*flags, **dashboard):
        port = free_port()
        settings = copy_of(
            audited, tmp_path_factory.mktemp("served"), dashboard={"listen": port} | dashboard
        )
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with running("dashboard", "--config", settings.path, *flags, **pipes) as process:
            wait_for(lambda: listening(port) or process.poll() is not None)
            yield settings, process

    return serve
