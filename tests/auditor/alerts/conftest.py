import pytest

from driftmap_core.store import Store
from tests.auditor.alerts.story import Story


@pytest.fixture
def story(tmp_path, receiver):
    store = Store.open(f"sqlite:///{tmp_path}/driftmap.db")
    yield Story(store, tmp_path, f"{{webhook: '{receiver.url}'}}")
    store.close()


@pytest.fixture
def heard(story, receiver):
    """Delivers, then gives the kind of each message so far."""

    def deliver():
        story.deliver()
        return receiver.types()

    return deliver
