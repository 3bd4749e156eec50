import pytest

from tests.support.rollouts import RollingOut


@pytest.fixture
def route(project):
    return RollingOut(project)
