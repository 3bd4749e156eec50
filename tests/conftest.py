from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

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


@pytest.fixture(scope="session")
def validation():
    """The folder of other people's data that the product is checked against."""
    folder = ROOT.parent / "shared" / "validation"
    if not folder.is_dir():
        pytest.skip("the third-party validation data is not beside this checkout")
    return folder
