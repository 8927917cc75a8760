"""Scanned posts, flags and the daemon's state."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "posts",
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("site", sa.Text, nullable=False),
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("question_id", sa.Integer),
        sa.Column("author", sa.Text),
        sa.Column("author_id", sa.Integer),
        sa.Column("reputation", sa.Integer),
        sa.Column("created_at", sa.Float),
        sa.Column("text_hash", sa.Text, nullable=False),
        sa.Column("stage", sa.Text, nullable=False),
        sa.Column("p_spam", sa.Float, nullable=False),
        sa.Column("verdict", sa.Text, nullable=False),
        sa.Column("deleted", sa.Boolean, nullable=False, server_default="0"),
        sa.Column("seen_at", sa.Float, nullable=False),
        sa.Column("scored_at", sa.Float, nullable=False),
        sa.Column("flagged_at", sa.Float),
        sa.Column("label", sa.Text),
        sa.Column("title", sa.Text),
        sa.Column("clues", sa.Text, nullable=False),
        sa.Column("body", sa.Text),
        sa.UniqueConstraint("site", "id"),
        sqlite_autoincrement=True,
    )
