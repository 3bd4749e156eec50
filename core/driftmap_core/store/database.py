"""Connections, transactions and locks."""

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import filelock
import sqlalchemy as sa
from sqlmodel import Session, SQLModel

from driftmap_core.errors import ConfigError, UnreachableError
from driftmap_core.json_text import loads
from driftmap_core.store.migrate import migrate, needs_migration

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql, sqlite

BUSY_SECONDS = 60  # how long a SQLite writer waits for another
CONNECT_SECONDS = 5
ROWS_A_STATEMENT = 100  # SQLite's driver caches a statement of each length, so long ones add up
# A machine that loses power closes no connection, and by default would keep its locks two hours.
_SET_TCP_KEEPALIVES = (
    "SELECT set_config('tcp_keepalives_idle', '15', false),"
    " set_config('tcp_keepalives_interval', '5', false),"
    " set_config('tcp_keepalives_count', '3', false)"
)
_DENIED_SQLSTATES = (
    "25006",
    "42501",
)  # PostgreSQL: read-only, as a standby is; a missing privilege


class StoreUnavailableError(UnreachableError):
    """The database is down, locked, full, denies access or is not a database."""


class WriteFailure(NamedTuple):
    at: float
    """By `time.monotonic`."""
    cause: str
    """The database's own words."""


class Store:
    def __init__(self, url: str) -> None:
        """Does not connect. Use `open` to connect and migrate the schema."""
        self.url = _parse_url(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = _sqlite_engine(self.url) if self.is_sqlite else _postgres_engine(self.url)
        self._writing_engine = self.engine.execution_options(writes=True)
        self.last_write_failure: WriteFailure | None = None

    @classmethod
    def open(cls, url: str) -> Self:
        store = cls(url)
        with store.session() as session:
            behind = needs_migration(session.connection())
        if behind:
            with store._translate_errors(), store.lock("migrate"):
                if store.is_sqlite:
                    with store.engine.connect() as connection:
                        connection.connection.cursor().execute("PRAGMA journal_mode=WAL")
                with store.transaction() as session:
                    migrate(session.connection())
        return store

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def session(self) -> Iterator[Session]:
        """A session for reading. Rows stay usable after it ends."""
        with self._translate_errors(), Session(self.engine, expire_on_commit=False) as session:
            yield session

    @contextmanager
    def transaction(self, exclusive: str | None = None) -> Iterator[Session]:
        """A session that commits at the end. Those with the same `exclusive` name run in turn."""
        with (
            self._translate_errors(writing=True),
            Session(self._writing_engine, expire_on_commit=False) as session,
            session.begin(),
        ):
            if exclusive:
                serialise(session, exclusive)
            yield session

    @contextmanager
    def lock(self, name: str, *, wait: bool = True) -> Iterator[bool]:
        """A lock across processes, released if its holder dies. Yields whether it was taken."""
        take = self._file_lock if self.is_sqlite else self._advisory_lock
        with take(_lock_id(name), wait) as taken:
            yield taken

    @contextmanager
    def _file_lock(self, number: int, wait: bool) -> Iterator[bool]:
        folder = Path(f"{self.url.database}-locks")
        lock = filelock.FileLock(folder / f"{number:x}")
        try:
            lock.acquire(blocking=wait)
        except filelock.Timeout:
            pass
        except OSError as error:
            raise StoreUnavailableError(
                f"cannot lock a file in {folder}: {error.strerror}"
            ) from error
        try:
            yield lock.is_locked
        finally:
            lock.release()

    @contextmanager
    def _advisory_lock(self, number: int, wait: bool) -> Iterator[bool]:
        function = sa.func.pg_advisory_lock if wait else sa.func.pg_try_advisory_lock
        with self._translate_errors():
            connection = self.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        try:
            with self._translate_errors():
                connection.exec_driver_sql(_SET_TCP_KEEPALIVES)
                taken = connection.scalar(sa.select(function(number))) is not False
            yield taken
        finally:
            with suppress(sa.exc.SQLAlchemyError):  # a server that has restarted holds no lock
                connection.execute(sa.select(sa.func.pg_advisory_unlock_all()))
            connection.close()

    @contextmanager
    def _translate_errors(self, *, writing: bool = False) -> Iterator[None]:
        try:
            yield
        except sa.exc.DatabaseError as error:
            down = type(error) in (sa.exc.OperationalError, sa.exc.DatabaseError)
            if not down and getattr(error.orig, "sqlstate", None) not in _DENIED_SQLSTATES:
                raise
            where = self.url.set(query={}).render_as_string(hide_password=True)
            cause = str(error.orig).partition("\n")[0]
            if writing:
                self.last_write_failure = WriteFailure(time.monotonic(), cause)
            raise StoreUnavailableError(f"cannot use the database {where}: {cause}") from error


def serialise(session: Session, name: str) -> None:
    """Waits for other transactions that passed this name. SQLite has one writer anyway."""
    if session.get_bind().dialect.name == "postgresql":
        session.connection().execute(sa.select(sa.func.pg_advisory_xact_lock(_lock_id(name))))


def upsert(session: Session, table: type[SQLModel]) -> "sqlite.Insert | postgresql.Insert":
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return dialect_insert(session.get_bind().dialect.name, table)


def dialect_insert(
    dialect: str, table: type[SQLModel] | sa.Table
) -> "sqlite.Insert | postgresql.Insert":
    """Imports only the dialect that is in use."""
    module = import_module(f"sqlalchemy.dialects.{dialect}")
    statement: sqlite.Insert | postgresql.Insert = module.insert(table)
    return statement


def _parse_url(url: str) -> sa.URL:
    """Rejects an unescaped password, since errors would show part of it as the host or port."""
    with suppress(ValueError, sa.exc.ArgumentError):
        if "@" not in ((parsed := sa.make_url(url)).host or ""):
            return parsed
    raise ConfigError(
        "`database` should be postgresql://USER:PASSWORD@HOST:PORT/NAME, with any @ in the "
        "password written as %40"
    )


def _lock_id(name: str) -> int:
    return int.from_bytes(hashlib.sha256(f"driftmap {name}".encode()).digest()[:7])


_ENGINE_OPTIONS: dict[str, Any] = {
    "hide_parameters": True,
    "max_overflow": 40,
    "json_deserializer": loads,
    "json_serializer": partial(json.dumps, separators=(",", ":"), allow_nan=False),
}


def _sqlite_engine(url: sa.URL) -> sa.Engine:
    # The driver's own transaction handling is off, so that a writer can take the write lock at
    # BEGIN: one that starts as a reader fails, without waiting, if another has written since.
    arguments = {"timeout": BUSY_SECONDS, "isolation_level": None}
    engine = sa.create_engine(url, connect_args=arguments, **_ENGINE_OPTIONS)
    # Many rows to a statement. The driver gives up the GIL for each statement, and beside a busy
    # event loop waits milliseconds to get it back, all the while holding the write lock.
    engine.dialect.use_insertmanyvalues_wo_returning = True
    engine.dialect.insertmanyvalues_page_size = ROWS_A_STATEMENT

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        writes = connection.get_execution_options().get("writes")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    return engine


def _postgres_engine(url: sa.URL) -> sa.Engine:
    arguments = {"connect_timeout": CONNECT_SECONDS}
    try:
        return sa.create_engine(url, connect_args=arguments, pool_pre_ping=True, **_ENGINE_OPTIONS)
    except ImportError:
        raise ConfigError(
            'PostgreSQL needs the `postgres` extra: pip install ".[postgres]" in the checkout'
        ) from None
