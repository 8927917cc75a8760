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
        sa.Index("posts_by_thread", "site", "question_id"),
        sa.Index(
            "posts_to_expire", "scored_at", sqlite_where=sa.text("flagged_at IS NULL AND label IS NULL")
        ),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "jobs",
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("job", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "sites",
        sa.Column("site", sa.Text, primary_key=True),
        sa.Column("activity", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "notes",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "history",
        sa.Column("at", sa.Float, primary_key=True),
        sa.Column("events", sa.Integer, nullable=False),
        sa.Column("checked", sa.Integer, nullable=False),
        sa.Column("posts", sa.Integer, nullable=False),
        sa.Column("flags", sa.Integer, nullable=False),
        sa.Column("queue", sa.Integer, nullable=False),
        sa.Column("queue_delay", sa.Float, nullable=False),
        sa.Column("feed_age", sa.Float, nullable=False),
        sa.Column("quota_remaining", sa.Integer, nullable=False),
    )
