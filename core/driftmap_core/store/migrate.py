"""Migrates a store's schema to the latest revision. A released migration never changes."""

from pathlib import Path

import sqlalchemy as sa

from driftmap_core.errors import ConfigError
from driftmap_core.store.tables import own_tables

MIGRATIONS = Path(__file__).parent / "migrations"
VERSION_TABLE = "driftmap_version"


def needs_migration(connection: sa.Connection) -> bool:
    """Raises `ConfigError`, having changed nothing, for a store from a newer driftmap."""
    if not sa.inspect(connection).has_table(VERSION_TABLE):
        return True
    known = _revisions()
    current = connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}"))
    if current is not None and current not in known:
        raise ConfigError(
            f"the database was written by a newer driftmap (schema {current}; this version knows "
            f"up to {known[-1]}). It is untouched: upgrade driftmap to open it"
        )
    return bool(current != known[-1])


def migrate(connection: sa.Connection) -> None:
    if sa.inspect(connection).has_table(VERSION_TABLE):
        upgrade(connection)
    else:
        _create(connection)


def upgrade(connection: sa.Connection) -> None:
    """Runs each migration that the store has not had."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")


def _create(connection: sa.Connection) -> None:
    """A new store starts at the latest revision, which spares it the import of Alembic."""
    version = sa.Table(
        VERSION_TABLE,
        sa.MetaData(),
        sa.Column("version_num", sa.String(32)),
        sa.PrimaryKeyConstraint("version_num", name=f"{VERSION_TABLE}_pkc"),
    )
    for table in (*own_tables(), version):
        table.create(connection)
    connection.execute(version.insert().values(version_num=_revisions()[-1]))


def _revisions() -> list[str]:
    """Files are named for their revisions, which spares each start-up the import of Alembic."""
    return sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
