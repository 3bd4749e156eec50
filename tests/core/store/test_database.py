import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from driftmap_core.errors import ConfigError
from driftmap_core.store import Store, StoreUnavailableError
from driftmap_core.store.migrate import VERSION_TABLE, upgrade
from driftmap_core.store.tables import metadata
from driftmap_core.store.tables.runs import Text
from tests.support.processes import free_port, wait_for


def schema(connection):
    """Columns are by name, since a migration adds its own at the end."""
    found, tables = sa.inspect(connection), {}
    for table in found.get_table_names():
        columns = {c["name"]: repr(c | {"comment": None}) for c in found.get_columns(table)}
        rules = found.get_pk_constraint, found.get_indexes, found.get_unique_constraints
        tables[table] = columns, [read(table) for read in (*rules, found.get_table_options)]
    return tables, connection.scalars(sa.text(f"SELECT * FROM {VERSION_TABLE}")).all()


def test_the_migrations_add_up_to_the_tables_and_to_a_new_store(database):
    with Store(database).transaction() as session:
        upgrade(session.connection())
        options = {"version_table": VERSION_TABLE}
        context = MigrationContext.configure(session.connection(), opts=options)
        assert compare_metadata(context, metadata()) == []
        migrated = schema(session.connection())
        session.rollback()
    with Store.open(database).session() as session:
        assert schema(session.connection()) == migrated


def test_a_new_store_has_no_table_of_another_program(database):
    theirs = sa.Table("theirs", metadata(), sa.Column("id", sa.Integer))
    try:
        with Store.open(database).session() as session:
            assert not sa.inspect(session.connection()).has_table("theirs")
    finally:
        metadata().remove(theirs)


def test_processes_that_start_together_migrate_once(database):
    script = (
        "import sys; from driftmap_core.store import Store; print(flush=True); input(); "
        "Store.open(sys.argv[1])"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    starts = [subprocess.Popen([sys.executable, "-c", script, database], **pipes) for _ in range(4)]
    for process in starts:
        process.stdout.readline()
    for process in starts:
        process.stdin.write(b"\n")
        process.stdin.close()
    assert [process.wait() for process in starts] == [0] * 4
    with Store(database).session() as session:
        assert session.scalar(sa.text(f"SELECT count(*) FROM {VERSION_TABLE}")) == 1


def test_a_store_from_a_newer_version_is_refused_untouched(tmp_path):
    path = tmp_path / "newer.db"
    store = Store.open(f"sqlite:///{path}")
    with store.transaction() as session:
        session.connection().execute(sa.text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'"))
    store.close()
    before = path.read_bytes()
    with pytest.raises(ConfigError, match="newer driftmap"):
        Store.open(f"sqlite:///{path}")
    assert path.read_bytes() == before


def test_a_failed_transaction_leaves_nothing(store):
    with pytest.raises(ZeroDivisionError), store.transaction() as session:
        session.add(Text(hash="a", body="b"))
        session.flush()
        raise ZeroDivisionError
    with store.session() as session:
        assert session.get(Text, "a") is None


def test_a_lock_has_one_holder_at_a_time(store, database):
    other = Store(database)
    with store.lock("run") as first, other.lock("run", wait=False) as second:
        assert (first, second) == (True, False)
    with other.lock("run", wait=False) as again:
        assert again


def test_a_folder_of_locks_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "audits.db-locks").touch()
    with pytest.raises(StoreUnavailableError, match=r"audits\.db-locks: File exists"):
        Store.open(f"sqlite:///{tmp_path}/audits.db")


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "notes.db").write_text("These are notes, not a database. " * 10)
    with pytest.raises(StoreUnavailableError, match=r"notes\.db: file is not a database"):
        Store.open(f"sqlite:///{tmp_path}/notes.db")


def test_a_server_that_is_down_is_named_without_its_password():
    with pytest.raises(StoreUnavailableError, match="cannot use the database") as caught:
        Store.open(f"postgresql+psycopg://me:hunter2@127.0.0.1:{free_port()}/audits")
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("rest", ["me:a@hunter2@127.0.0.1/audits", "me:hunter2/audits"])
def test_a_malformed_url_is_refused_without_its_password(rest):
    with pytest.raises(ConfigError, match="%40") as caught:
        Store(f"postgresql+psycopg://{rest}")
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("option", "cause"),
    [("role=pg_monitor", "permission denied"), ("default_transaction_read_only=on", "read-only")],
)
def test_a_database_that_we_may_not_write_to_is_named(postgres, option, cause):
    url = postgres.new_database()
    with Store(url).transaction() as session:  # the default since PostgreSQL 15
        session.connection().exec_driver_sql("REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    with pytest.raises(StoreUnavailableError, match=cause):
        Store.open(f"{url}?options=-c{option}")


def test_a_connection_lost_while_waiting_for_a_lock_is_an_outage(postgres):
    store = Store(postgres.new_database())
    drop_waiter = sa.text(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
        "WHERE wait_event = 'advisory' AND datname = current_database()"
    )

    def dropped():
        with store.session() as session:
            return session.scalar(drop_waiter)

    with ThreadPoolExecutor(1) as pool, store.lock("outbox"):
        waiting = pool.submit(store.lock("outbox").__enter__)
        wait_for(dropped)
        assert isinstance(waiting.exception(), StoreUnavailableError)
    store.close()
