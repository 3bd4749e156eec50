"""Alembic's entry point. It runs inside the transaction that `Store.open` began."""

from alembic import context

from driftmap_core.store.migrate import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
