"""Alerts, their history, and the outbox that carries it to each channel."""

from datetime import datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from sqlmodel import JSON, Field, SQLModel


class AlertState(StrEnum):
    OPEN = "open"
    ACKNOWLEDGED = "acknowledged"
    ACCEPTED = "accepted"
    RESOLVED = "resolved"


class EventKind(StrEnum):
    OPENED = "opened"
    EXTENDED = "extended"
    """An open alert gained a finding."""
    AUDITED = "audited"
    """The audit that the sentinel set off has ended, and added no finding."""
    REOPENED = "reopened"
    ACKNOWLEDGED = "acknowledged"
    ACCEPTED = "accepted"
    RESOLVED = "resolved"
    UPDATED = "updated"
    """Any other change. It is not sent to channels."""


class DeliveryState(StrEnum):
    PENDING = "pending"
    SENT = "sent"
    REFUSED = "refused"


class Alert(SQLModel, table=True):
    """What is wrong with a route's suite. It always equals the snapshot of its last event."""

    __tablename__ = "alerts"

    id: str = Field(primary_key=True)
    route: str = Field(index=True)
    suite: str | None  # None where no suite could be measured
    state: str = Field(index=True)  # an `AlertState`
    kind: str  # of its first finding: drift, breach or inconclusive
    cause: str  # of its first finding
    summary: str
    # The most pressing first. Each has the keys of a finding in `audit --json`, and `since`, `run`,
    # `acknowledged` and `accepted_until`. A resolved alert keeps those that it last held.
    findings: list[dict[str, Any]] = Field(sa_type=JSON)
    openings: int  # how often it has become open
    events: int  # the number of its last event
    opened_at: datetime
    updated_at: datetime
    resolved_at: datetime | None = None
    accepted_until: datetime | None = None  # when the first of its acceptances ends


class AlertEvent(SQLModel, table=True):
    """One change of an alert. Never changed."""

    __tablename__ = "alert_events"
    __table_args__ = (sa.UniqueConstraint("alert_id", "number", name="uq_alert_events_number"),)

    id: str = Field(primary_key=True)
    alert_id: str
    number: int  # from 1, within its alert
    route: str = Field(index=True)
    kind: str  # an `EventKind`
    at: datetime
    reason: str
    run_id: str | None = None
    decision_id: str | None = None
    snapshot: dict[str, Any] = Field(sa_type=JSON)  # the alert afterwards


class Delivery(SQLModel, table=True):
    """An event on its way to one channel."""

    __tablename__ = "deliveries"

    event_id: str = Field(primary_key=True)
    channel: str = Field(primary_key=True)  # its label, which holds no secret
    alert_id: str
    number: int  # the event's
    message: dict[str, Any] = Field(sa_type=JSON)
    state: str = Field(default=DeliveryState.PENDING, index=True)  # a `DeliveryState`
    queued_at: datetime
    attempts: int = 0
    retry_at: datetime | None = None
    sent_at: datetime | None = None
    error: str | None = None  # why the last attempt failed
