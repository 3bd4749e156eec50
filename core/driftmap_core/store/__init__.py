"""The database: SQLite on one machine, PostgreSQL past it."""

from driftmap_core.store.database import Store, StoreUnavailableError, serialise, upsert

__all__ = ["Store", "StoreUnavailableError", "serialise", "upsert"]
