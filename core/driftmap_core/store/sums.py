"""Adds counts to a table of running totals."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session

from driftmap_core.store.database import dialect_insert


def add_to_sums(
    session: Session, table: sa.Table, sums: tuple[str, ...], rows: Sequence[Mapping[str, Any]]
) -> None:
    """Inserts each row, or adds its `sums` to those of the row that has its primary key."""
    connection = session.connection()
    connection.execute(_statement(connection.dialect.name, table, sums), rows)


@cache
def _statement(dialect: str, table: sa.Table, sums: tuple[str, ...]) -> sa.Insert:
    """Built once: each leaves about 60 KB in reference cycles, which the proxy rarely collects."""
    insert = dialect_insert(dialect, table)
    added = {name: table.c[name] + insert.excluded[name] for name in sums}
    return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=added)
