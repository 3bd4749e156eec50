"""Inserts many rows at little cost to the process that holds them."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import Any

import msgspec
import sqlalchemy as sa
from sqlmodel import Session

# SQLite's driver keeps a compiled statement of each length that it meets, so there are few.
ROWS_A_STATEMENT = (100, 50, 10, 1)


def insert_rows(
    session: Session, table: sa.Table, names: tuple[str, ...], rows: Sequence[Sequence[Any]]
) -> None:
    """Each row has the values of the named columns: text, numbers, times in UTC or None.

    SQLAlchemy's own insert would take several times as long, building a mapping for each row.
    """
    connection = session.connection()
    if connection.dialect.name == "sqlite":
        _insert_as_values(connection, table, names, rows)
    else:
        _insert_as_json(connection, table, names, rows)


def _insert_as_values(
    connection: sa.Connection,
    table: sa.Table,
    names: tuple[str, ...],
    rows: Sequence[Sequence[Any]],
) -> None:
    """Many rows to a statement, since the driver must win back the GIL after each."""
    dialect, values, width = connection.dialect, list(chain.from_iterable(rows)), len(names)
    for at, name in enumerate(names):
        stored = table.c[name].type.dialect_impl(dialect).bind_processor(dialect)
        if stored and not isinstance(table.c[name].type, sa.Float):  # the driver takes any float
            values[at::width] = map(cache(stored), values[at::width])
    start, row = f"INSERT INTO {table.name} ({_listed(names)}) VALUES ", ",".join("?" * width)
    for count in ROWS_A_STATEMENT:
        size = count * width
        whole = len(values) - len(values) % size
        if groups := [tuple(values[at : at + size]) for at in range(0, whole, size)]:
            connection.exec_driver_sql(start + ",".join([f"({row})"] * count), groups)
        del values[:whole]


def _insert_as_json(
    connection: sa.Connection,
    table: sa.Table,
    names: tuple[str, ...],
    rows: Sequence[Sequence[Any]],
) -> None:
    """One statement with one parameter, which PostgreSQL takes apart."""
    casts = (
        f"(entry ->> {at})::{table.c[name].type.compile(connection.dialect)}"
        for at, name in enumerate(names)
    )
    connection.exec_driver_sql(
        f"INSERT INTO {table.name} ({_listed(names)}) "
        f"SELECT {', '.join(casts)} FROM jsonb_array_elements(%s::jsonb) AS entry",
        (msgspec.json.encode(rows, enc_hook=str).decode(),),  # numpy's numbers go as text
    )


def _listed(names: tuple[str, ...]) -> str:
    return ", ".join(f'"{name}"' for name in names)
