"""The workers, and what they remember of each route."""

from datetime import datetime

from sqlmodel import JSON, Field, SQLModel


class Heartbeat(SQLModel, table=True):
    """A worker's word that it is running."""

    __tablename__ = "heartbeats"

    worker: str = Field(primary_key=True)
    expires_at: datetime  # by the database's clock; past it, the worker counts as dead


class Watch(SQLModel, table=True):
    """What a route's runs do not tell about when it is next to be audited."""

    __tablename__ = "watches"

    route: str = Field(primary_key=True)
    schedule: str | None = None
    schedule_since: datetime  # nothing was due under this schedule before then
    failed_at: datetime | None = None  # when an audit last could not begin or go on
    # The changes of policy or model that the last audit was begun with, which set off no other.
    changes: list[str] = Field(default_factory=list, sa_type=JSON)
