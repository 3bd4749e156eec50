"""Live traffic during a rollout, as hourly totals for each side. Nothing names a user."""

import sqlalchemy as sa
from sqlmodel import SQLModel
from sqlmodel.sql.sqltypes import UTCDateTime

from driftmap_core.store.tables.traffic import BUCKETS

SIDE_GROUPS = ("route", "candidate", "side", "country")
"""`candidate` is that policy's version, on both sides' rows."""
SIDE_COUNTS = ("chats", "errors", "filtered", "counted", "output_tokens", "output_squares")
"""`counted` chats stated their reply's tokens, of which the last two are the sum and the sum of
squares."""


def _hourly(name: str, groups: tuple[str, ...], counts: tuple[str, ...]) -> sa.Table:
    return sa.Table(
        name,
        SQLModel.metadata,
        *(sa.Column(group, sa.String, primary_key=True) for group in groups),
        sa.Column("hour", UTCDateTime, primary_key=True),
        *(sa.Column(count, sa.BigInteger, nullable=False) for count in counts),
    )


rollout_hours = _hourly("rollout_hours", SIDE_GROUPS, (*SIDE_COUNTS, *BUCKETS))
rollout_tools = _hourly("rollout_tools", (*SIDE_GROUPS, "tool"), ("chats",))
