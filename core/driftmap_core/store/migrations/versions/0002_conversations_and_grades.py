"""Probes that hold a conversation, grades, and measures on numbers."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("questions", sa.Column("history", sa.JSON(), nullable=True))
    op.add_column("tallies", sa.Column("numbers", sa.JSON(), nullable=True))
    op.add_column("tallies", sa.Column("confirming", sa.JSON(), nullable=True))
    op.add_column("runs", sa.Column("savings", sa.JSON(), nullable=True))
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
