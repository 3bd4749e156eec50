"""What reviewers decided."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlmodel import JSON, Field, SQLModel

from driftmap_core.clock import new_id, now


class DecisionKind(StrEnum):
    BASELINE = "baseline"
    ACKNOWLEDGE = "acknowledge"
    ACCEPT_BREACH = "accept_breach"
    AUDIT_NOW = "audit_now"
    RELEARN = "relearn"
    """The sentinel is to take the bot as it now is."""
    HALT = "halt"
    """All users are taken off a rollout. The subject is its candidate's version."""
    RESUME = "resume"
    PROMOTE = "promote"
    """A candidate has become the route's policy, and its runs start the baselines."""


class Decision(SQLModel, table=True):
    """Who did what, when and why. Never changed."""

    __tablename__ = "decisions"

    id: str = Field(default_factory=new_id, primary_key=True)
    route: str = Field(index=True)
    kind: str  # a `DecisionKind`
    subject: str  # the run, alert or candidate that it is about
    decided_by: str
    reason: str
    decided_at: datetime = Field(default_factory=now)
    until: datetime | None = None
    details: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
