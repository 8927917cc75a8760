"""Verdicts, the operator's lists and alerts, and what the review page needs to find and count posts."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

# An ordinary post enters only the first two. Each holds what is filtered on, so a scan reads no bodies.
FILTERED = "coalesce(flagged_at, seen_at), verdict, label, site, deleted, flagged_at, seen_at"
INDEXES = {
    "review_all": f"({FILTERED})",
    "review_by_site": f"(site, {FILTERED})",
    "review_notable": f"({FILTERED}) WHERE verdict != 'ham' OR flagged_at IS NOT NULL OR label IS NOT NULL",
    "review_waiting": f"({FILTERED}) WHERE verdict != 'ham' AND label IS NULL",
}

INDEX_WORDS = (
    "INSERT INTO words (rowid, title, author, body) VALUES (new.seq, new.title, new.author, new.body);"
)
FORGET_WORDS = (
    "INSERT INTO words (words, rowid, title, author, body) "
    "VALUES ('delete', old.seq, old.title, old.author, old.body);"
)
# The upper bound, in seconds, of the time from the event to the flag.
DELAY = "CASE {} ELSE 'inf' END".format(
    " ".join(f"WHEN new.flagged_at - new.seen_at < {bound} THEN '{bound}'" for bound in (0.1, 1, 10, 60, 600))
)


def tally(name: str, at: str, key: str, step: int = 1) -> str:
    return (
        f"INSERT INTO tallies SELECT '{name}', CAST({at} / 3600 AS INTEGER), {key}, {step} "
        f"WHERE {at} IS NOT NULL AND {key} IS NOT NULL "
        "ON CONFLICT (name, hour, key) DO UPDATE SET count = count + excluded.count;"
    )


def extreme(name: str, level: str, keep: str) -> str:
    return (
        f"INSERT INTO tallies VALUES ('{name}', CAST(new.at / 3600 AS INTEGER), '', round({level})) "
        f"ON CONFLICT (name, hour, key) DO UPDATE SET count = {keep}(count, excluded.count);"
    )


COUNT_FLAG = tally("flags", "new.flagged_at", "new.site") + tally("delays", "new.flagged_at", DELAY)
COUNT_LABEL = tally("labels", "new.flagged_at", "new.label")
TRIGGERS = {
    "review_added": (
        "INSERT ON posts",
        INDEX_WORDS + tally("posts", "new.seen_at", "''") + COUNT_FLAG + COUNT_LABEL,
    ),
    "review_edited": (
        "UPDATE ON posts WHEN (old.title, old.author, old.body) IS NOT (new.title, new.author, new.body)",
        FORGET_WORDS + INDEX_WORDS,
    ),
    "review_flagged": ("UPDATE ON posts WHEN old.flagged_at IS NOT new.flagged_at", COUNT_FLAG),
    "review_judged": (
        "UPDATE ON posts WHEN (old.label, old.flagged_at) IS NOT (new.label, new.flagged_at)",
        tally("labels", "old.flagged_at", "old.label", -1) + COUNT_LABEL,
    ),
    "review_sampled": (
        "INSERT ON history",
        extreme("quota", "new.quota_remaining", "min") + extreme("silence", "new.feed_age", "max"),
    ),
    "review_expired": ("DELETE ON posts", FORGET_WORDS + "DELETE FROM reports WHERE seq = old.seq;"),
}


def upgrade() -> None:
    op.create_table(
        "verdicts",
        sa.Column("revision", sa.Integer, primary_key=True),
        sa.Column("site", sa.Text, nullable=False),
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("text_hash", sa.Text, nullable=False),
        sa.Column("label", sa.Text),
        sa.Column("who", sa.Text, nullable=False),
        sa.Column("at", sa.Float, nullable=False),
        sa.Column("contacts", sa.Text, nullable=False),
        sa.Column("post", sa.LargeBinary, nullable=False),
        sa.Index("verdicts_by_post", "site", "id", "text_hash"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "rules",
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, primary_key=True),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("who", sa.Text, nullable=False),
        sa.Column("at", sa.Float, nullable=False),
    )
    op.create_table(
        "reports",
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("reported", sa.Boolean, nullable=False),
        sa.Column("checked_at", sa.Float, nullable=False),
    )
    op.create_table(
        "alerts",
        sa.Column("destination", sa.Text, primary_key=True),
        sa.Column("subject", sa.Text, primary_key=True),
        sa.Column("at", sa.Float, nullable=False),
    )
    op.create_table(
        "tallies",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("hour", sa.Integer, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("count", sa.Integer, nullable=False),
        sqlite_with_rowid=False,
    )
    op.execute(
        "CREATE VIRTUAL TABLE words USING fts5"
        "(title, author, body, content=posts, content_rowid=seq, columnsize=0)"
    )
    for name, definition in INDEXES.items():
        op.execute(f"CREATE INDEX {name} ON posts {definition}")
    for name, (event, statements) in TRIGGERS.items():
        op.execute(f"CREATE TRIGGER {name} AFTER {event} BEGIN {statements} END")
