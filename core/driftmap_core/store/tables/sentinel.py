"""The sentinel's checks."""

from datetime import datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from sqlmodel import JSON, Field, SQLModel


class CheckStatus(StrEnum):
    LEARNING = "learning"
    STEADY = "steady"
    CHANGED = "changed"
    INCONCLUSIVE = "inconclusive"


class SentinelCheck(SQLModel, table=True):
    """One check. Only those that learn keep their replies. Never changed."""

    __tablename__ = "sentinel_checks"
    __table_args__ = (sa.Index("ix_sentinel_checks_route_at", "route", "at"),)

    id: str = Field(primary_key=True)
    route: str
    at: datetime
    status: str  # a `CheckStatus`
    summary: str
    # A digest of our side: the policy, config and prompts. None for an inconclusive check.
    basis: str | None = None
    learnt_since: datetime | None = None  # when the learning that it belongs to began
    calls: int = 0
    prompt_tokens: int | None = None
    cached_tokens: int | None = None
    completion_tokens: int | None = None
    cost: float | None = None  # None where the price is unknown
    currency: str | None = None
    policy: str | None = None  # as the proxy reported it
    model: str | None = None  # the name that the upstream reported most
    details: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
