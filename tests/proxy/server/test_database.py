import logging

from driftmap_proxy.server.database import SQLITE_CACHE_KB, BackgroundStore


def test_every_sqlite_connection_has_the_small_page_cache(tmp_path):
    sizes = []

    def read_sizes(store):
        """The first connection is the one that migrated the schema, and the second is new."""
        with store.session() as first, store.transaction() as second:
            for session in (first, second):
                sizes.append(session.connection().exec_driver_sql("PRAGMA cache_size").scalar())

    url, log = f"sqlite:///{tmp_path}/driftmap.db", logging.getLogger(__name__)
    database = BackgroundStore(url, log, failed="failed", recovered="recovered")
    for _ in range(2):  # as after an outage
        database.attempt(read_sizes)
        database.close()
    assert sizes == [-SQLITE_CACHE_KB] * 4
