import pytest

from driftmap_core.store import Store
from tests.auditor.worker.deployment import Deployment


@pytest.fixture
def deploy(tmp_path, bot, receiver):
    """The scripted bot behind a route whose alerts go to `receiver`; by default on SQLite."""
    stores = []

    def deploy(database=f"sqlite:///{tmp_path}/driftmap.db", **audit):
        stores.append(Store.open(database))
        site = Deployment(tmp_path, stores[-1], f"{{url: '{bot.url}'}}")
        site.top["alerts"] = f"[{{webhook: '{receiver.url}', secret: whsec_c2VjcmV0}}]"
        site.configure(**audit)
        return site

    yield deploy
    for store in stores:
        store.close()
