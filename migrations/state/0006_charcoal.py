"""Charcoal's reports and feedback, the outbox of writes to metasmoke, and the chat transcript."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("reports", sa.Column("consensus", sa.Text))
    op.create_table(
        "charcoal_reports",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("site", sa.Text, nullable=False),
        sa.Column("post_id", sa.Integer, nullable=False),
        sa.Column("reported_at", sa.Float, nullable=False),
        sa.Column("heard_at", sa.Float, nullable=False),
        sa.Column("due", sa.Boolean, nullable=False),
        sa.Column("consensus", sa.Text),
        sa.Column("report", sa.LargeBinary, nullable=False),
        sa.Index("charcoal_reports_by_post", "site", "post_id"),
        sa.Index("charcoal_reports_by_time", "reported_at", "site", "post_id", "consensus"),
        sa.Index("charcoal_reports_due", "heard_at", sqlite_where=sa.text("due")),
    )
    op.create_table(
        "charcoal_feedback",
        sa.Column("report_id", sa.Integer, primary_key=True),
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("user_id", sa.Integer),
        sa.Column("type", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "outbox",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("who", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("post", sa.LargeBinary, nullable=False),
        sa.Column("progress", sa.Text, nullable=False),
        sa.Column("note", sa.Text, nullable=False),
        sa.Column("asked_at", sa.Float, nullable=False),
        sa.Column("changed_at", sa.Float, nullable=False),
        sa.Index("outbox_by_post", "key"),
        sa.Index("outbox_by_progress", "progress"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "chat_lines",
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("room", sa.Text, nullable=False),
        sa.Column("message_id", sa.Integer),
        sa.Column("who", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("at", sa.Float, nullable=False),
        sa.Column("posts", sa.LargeBinary, nullable=False),
        sa.Index("chat_lines_by_message", "room", "message_id"),
    )
