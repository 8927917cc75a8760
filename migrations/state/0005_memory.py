"""The memory of judged posts, the members of waves, and an index of the posts that were scored last."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "remembered",
        sa.Column("through", sa.Integer, primary_key=True),
        sa.Column("format", sa.Text, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("entries", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "wave_members",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("key", sa.Text, nullable=False, unique=True),
        sa.Column("text_hash", sa.Text, nullable=False),
        sa.Column("shared", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("posts_by_scoring", "posts", ["scored_at"])
