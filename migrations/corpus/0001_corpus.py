"""The labelled posts and their token counts."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "posts",
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("key", sa.Text, nullable=False, unique=True),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("fields", sa.Integer, nullable=False),
        sa.Column("created_at", sa.Float),
        sa.Column("post", sa.LargeBinary, nullable=False),
        sa.Index("posts_by_label", "label", "fields", "created_at", "key"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "retired",
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("post", sa.LargeBinary, nullable=False),
    )
    op.execute(
        "CREATE TRIGGER retire AFTER DELETE ON posts "
        "BEGIN INSERT INTO retired VALUES (old.seq, old.post); END"
    )
    op.create_table(
        "analysis",
        sa.Column("through", sa.Integer, nullable=False),
        sa.Column("tokenizer", sa.Integer, nullable=False),
        sa.Column("counts", sa.LargeBinary, nullable=False),
    )
