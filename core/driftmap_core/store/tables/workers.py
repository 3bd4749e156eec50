"""The workers, and what they know of each route."""

from datetime import datetime

from sqlmodel import Field, SQLModel


class Heartbeat(SQLModel, table=True):
    """A worker that is running, or whose audits have yet to be taken over."""

    __tablename__ = "heartbeats"

    worker: str = Field(primary_key=True)
    host: str
    started_at: datetime
    expires_at: datetime  # by the database's clock; past it, the worker counts as dead


class Watch(SQLModel, table=True):
    """What workers remember of a route between looks at it."""

    __tablename__ = "watches"

    route: str = Field(primary_key=True)
    schedule: str | None = None
    schedule_since: datetime  # nothing was due under this schedule before then
    last_request: str | None = None  # the last `audit_now` decision that was dealt with
    last_change: str | None = None  # the last new policy or model name that set off an audit
    last_change_at: datetime | None = None
