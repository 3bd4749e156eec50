"""The signed hash chain over what the store records."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlmodel import JSON, Field, SQLModel


class ChainEntry(SQLModel, table=True):
    """Digests of one thing that was recorded, linked to the entry before. Never changed."""

    __tablename__ = "chain"
    __table_args__ = (
        sa.Index("ix_chain_kind_subject", "kind", "subject"),
        sa.Index("ix_chain_at", "at"),
        sa.Index("ix_chain_route_kind_at", "route", "kind", "at"),
    )

    number: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})  # from 1
    format: int
    kind: str  # the table of the row that was recorded, `expiry` or `checkpoint`
    subject: str  # that row's key; for a result or an expiry, the run's id
    revision: int | None  # of the run's result
    route: str | None
    at: datetime
    seal: dict[str, Any] = Field(sa_type=JSON)  # the columns and digest of each part covered
    previous: str
    digest: str
    signer: str  # the public key
    signature: str
    marks: bytes  # a few bits for each row covered, from which a changed row is named
