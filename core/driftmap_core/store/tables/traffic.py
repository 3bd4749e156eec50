"""Live traffic: metadata only. An empty string stands for none."""

from datetime import datetime

import sqlalchemy as sa
from sqlmodel import Field, SQLModel
from sqlmodel.sql.sqltypes import UTCDateTime

GROUPS = ("route", "country", "persona", "policy", "model")
COUNTS = ("requests", "errors", "input_tokens", "output_tokens")
# Upper edges of the latency histogram. Each is at most twice the last, which bounds the error of
# a percentile; the last bucket also takes whatever is slower still.
LATENCY_MS = (
    *(2, 4, 7, 10, 20, 30, 50, 70, 100, 150, 200, 300, 500, 700, 1000, 1500, 2000, 3000, 5000),
    *(7000, 10_000, 15_000, 20_000, 30_000, 50_000, 100_000, 200_000, 400_000),
)
BUCKETS = tuple(f"ms_{edge}" for edge in LATENCY_MS)


class TrafficRequest(SQLModel, table=True):
    """One live request. Probes have no row."""

    __tablename__ = "traffic_requests"

    id: int | None = Field(
        default=None,
        sa_column=sa.Column(sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    )
    time: datetime = Field(index=True)  # when it ended
    route: str
    key: str  # the key's name
    country: str
    persona: str
    policy: str  # name@version, or none
    model: str  # as the upstream reported it
    input_tokens: int | None
    output_tokens: int | None
    duration_ms: float
    first_byte_ms: float | None
    status: int  # 499 if the client hung up; 502 or 504 also for a reply that broke off


# Each bucket is a column, so that writers add to a row and readers sum rows in plain SQL.
traffic_hours = sa.Table(
    "traffic_hours",
    SQLModel.metadata,
    sa.Column("hour", UTCDateTime, primary_key=True),
    *(sa.Column(name, sa.String, primary_key=True) for name in GROUPS),
    sa.Column("day", UTCDateTime, nullable=False),
    *(sa.Column(name, sa.BigInteger, nullable=False) for name in (*COUNTS, *BUCKETS)),
    sa.Index("ix_traffic_hours_route_hour", "route", "hour"),
)
