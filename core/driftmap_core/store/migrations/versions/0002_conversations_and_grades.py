"""Probes that hold a conversation, grades, and measures on numbers."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _add_sentinel_and_costs()
    _add_rollouts()
    op.create_index("ix_traffic_hours_route_hour", "traffic_hours", ["route", "hour"])
    op.add_column("questions", sa.Column("history", sa.JSON(), nullable=True))
    op.add_column("tallies", sa.Column("numbers", sa.JSON(), nullable=True))
    op.add_column("tallies", sa.Column("confirming", sa.JSON(), nullable=True))
    op.add_column("runs", sa.Column("savings", sa.JSON(), nullable=True))
    op.create_index("ix_chain_at", "chain", ["at"])
    op.create_index("ix_chain_route_kind_at", "chain", ["route", "kind", "at"])
    op.create_table(
        "grades",
        sa.Column("run_id", sa.String(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("question_id", sa.String(), nullable=False),
        sa.Column("repeat", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("value", sa.String(), nullable=True),
        sa.Column("judge_reply", sa.String(), nullable=True),
        sa.Column("judge_model", sa.String(), nullable=True),
        sa.Column("prompt_tokens", sa.Integer(), nullable=True),
        sa.Column("completion_tokens", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("run_id", "revision", "question_id", "repeat", "name"),
        sqlite_with_rowid=False,
    )


def _add_rollouts() -> None:
    op.add_column("runs", sa.Column("audit_id", sa.String(), nullable=True))
    edges = (
        *(2, 4, 7, 10, 20, 30, 50, 70, 100, 150, 200, 300, 500, 700, 1000, 1500, 2000, 3000),
        *(5000, 7000, 10_000, 15_000, 20_000, 30_000, 50_000, 100_000, 200_000, 400_000),
    )
    groups = ("route", "candidate", "side", "country")
    counts = ("chats", "errors", "filtered", "counted", "output_tokens", "output_squares")
    for name, keys, sums in (
        ("rollout_hours", groups, (*counts, *(f"ms_{edge}" for edge in edges))),
        ("rollout_tools", (*groups, "tool"), ("chats",)),
    ):
        op.create_table(
            name,
            *(sa.Column(key, sa.String(), nullable=False) for key in keys),
            sa.Column("hour", sa.DateTime(timezone=True), nullable=False),
            *(sa.Column(column, sa.BigInteger(), nullable=False) for column in sums),
            sa.PrimaryKeyConstraint(*keys, "hour"),
        )


def _add_sentinel_and_costs() -> None:
    op.add_column("runs", sa.Column("cost", sa.Float(), nullable=True))
    op.add_column("runs", sa.Column("currency", sa.String(), nullable=True))
    op.add_column("probes", sa.Column("cached_tokens", sa.Integer(), nullable=True))
    op.add_column("probes", sa.Column("fingerprint", sa.String(), nullable=True))
    op.create_table(
        "sentinel_checks",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("route", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("summary", sa.String(), nullable=False),
        sa.Column("basis", sa.String(), nullable=True),
        sa.Column("learnt_since", sa.DateTime(timezone=True), nullable=True),
        sa.Column("calls", sa.Integer(), nullable=False),
        sa.Column("prompt_tokens", sa.Integer(), nullable=True),
        sa.Column("cached_tokens", sa.Integer(), nullable=True),
        sa.Column("completion_tokens", sa.Integer(), nullable=True),
        sa.Column("cost", sa.Float(), nullable=True),
        sa.Column("currency", sa.String(), nullable=True),
        sa.Column("policy", sa.String(), nullable=True),
        sa.Column("model", sa.String(), nullable=True),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_sentinel_checks_route_at", "sentinel_checks", ["route", "at"])
