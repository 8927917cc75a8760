"""Labels that belong to a post and its revision, what sdml read in each post, and exact figures."""

from itertools import islice

import sqlalchemy as sa
from alembic import op

from sdml.post import Post
from sdml.store.state.posts import readings

revision = "0003"
down_revision = "0002"

POST_COLUMNS = (
    *("account_id INTEGER", "preview_hash TEXT", "last_label TEXT", "feedback TEXT", "flag_delay FLOAT"),
    "edit TEXT",
    "origin TEXT NOT NULL DEFAULT 'feed'",
)
# An ordinary post enters only the first two. Each holds what is filtered on, so a scan reads no bodies.
FILTERED = (
    "coalesce(flagged_at, seen_at), verdict, label, site, deleted, flagged_at, seen_at, "
    "created_at, feedback, origin"
)
INDEXES = {
    "review_all": f"({FILTERED})",
    "review_by_site": f"(site, {FILTERED})",
    "review_notable": f"({FILTERED}) WHERE verdict != 'ham' OR flagged_at IS NOT NULL OR label IS NOT NULL",
    "review_waiting": f"({FILTERED}) WHERE verdict != 'ham' AND label IS NULL",
    "review_flags": "(flagged_at, origin, site, last_label, flag_delay) WHERE flagged_at IS NOT NULL",
    "posts_by_account": "(account_id) WHERE account_id IS NOT NULL",
}


def tally(name: str, at: str, count: str, update: str) -> str:
    return (
        f"INSERT INTO tallies VALUES ('{name}', CAST({at} / 60 AS INTEGER), {count}) "
        f"ON CONFLICT (name, minute) DO UPDATE SET count = {update};"
    )


TRIGGERS = {
    "review_added": (
        "INSERT ON posts WHEN new.origin = 'feed'",
        tally("posts", "new.seen_at", "1", "count + 1"),
    ),
    "review_sampled": (
        "INSERT ON history",
        tally("quota", "new.at", "new.quota_remaining", "min(count, excluded.count)")
        + tally("silence", "new.at", "round(new.feed_age)", "max(count, excluded.count)")
        + "DELETE FROM tallies WHERE name IN ('posts', 'quota', 'silence') "
        # Only a window, so that a clock which is a month ahead for a while erases nothing.
        "AND minute BETWEEN new.at / 60 - 400 * 1440 AND new.at / 60 - 62 * 1440;",
    ),
    "review_expired": (
        "DELETE ON posts",
        "DELETE FROM readings WHERE seq = old.seq; DELETE FROM reports WHERE seq = old.seq;",
    ),
    "reading_added": (
        "INSERT ON readings",
        "INSERT INTO words (rowid, title, author, body) VALUES (new.seq, new.title, new.author, new.body);",
    ),
    "reading_removed": (
        "DELETE ON readings",
        "INSERT INTO words (words, rowid, title, author, body) "
        "VALUES ('delete', old.seq, old.title, old.author, old.body); "
        "DELETE FROM post_contacts WHERE seq = old.seq;",
    ),
}


def upgrade() -> None:
    for name in ("added", "edited", "flagged", "judged", "sampled", "expired"):
        op.execute(f"DROP TRIGGER review_{name}")
    for column in POST_COLUMNS:
        op.execute(f"ALTER TABLE posts ADD COLUMN {column}")
    op.execute("UPDATE posts SET flag_delay = flagged_at - seen_at WHERE flagged_at >= seen_at")
    _labels()
    _tallies()
    _readings()
    op.create_table(
        "seats",
        sa.Column("seat", sa.Text, primary_key=True),
        sa.Column("who", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("at", sa.Float, nullable=False),
    )
    for name, definition in INDEXES.items():
        op.execute(f"DROP INDEX IF EXISTS {name}")
        op.execute(f"CREATE INDEX {name} ON posts {definition}")
    for name, (event, statements) in TRIGGERS.items():
        op.execute(f"CREATE TRIGGER {name} AFTER {event} BEGIN {statements} END")
    _read_stored_posts()


def _labels() -> None:
    op.create_table(
        "labels",
        sa.Column("revision", sa.Integer, primary_key=True),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("site", sa.Text),
        sa.Column("id", sa.Integer),
        sa.Column("text_hash", sa.Text, nullable=False),
        sa.Column("label", sa.Text),
        sa.Column("source", sa.Text, nullable=False, server_default="operator"),
        sa.Column("who", sa.Text, nullable=False),
        sa.Column("trusted", sa.Boolean, nullable=False, server_default="0"),
        sa.Column("at", sa.Float, nullable=False),
        sa.Column("action", sa.Text),
        sa.Column("undoes", sa.Text),
        sa.Column("post", sa.LargeBinary, nullable=False),
        sa.Index("labels_by_post", "key", "source"),
        sa.Index("labels_by_action", "action", sqlite_where=sa.text("action IS NOT NULL")),
        sqlite_autoincrement=True,
    )
    same = "site, id, text_hash, label, who, at, post"
    op.execute(
        f"INSERT INTO labels (revision, key, {same}) SELECT revision, site || '/' || id, {same} FROM verdicts"
    )
    # Each text of a post had a label of its own. Taking back one must not now take back another's.
    op.execute(
        f"INSERT INTO labels (key, {same}) SELECT key, {same} FROM labels "
        "WHERE revision IN (SELECT max(revision) FROM labels GROUP BY key, text_hash) AND label IS NOT NULL "
        "AND key IN (SELECT key FROM labels WHERE label IS NULL "
        "AND revision IN (SELECT max(revision) FROM labels GROUP BY key)) ORDER BY revision"
    )
    op.execute(
        "UPDATE posts SET (last_label, label) = (SELECT label, iif(text_hash = posts.text_hash, label, NULL) "
        "FROM labels WHERE key = posts.site || '/' || posts.id ORDER BY revision DESC LIMIT 1) "
        "WHERE (site, id) IN (SELECT site, id FROM labels)"
    )
    op.drop_table("verdicts")
    # The manual names this table, so people's queries may read it.
    op.execute(
        "CREATE VIEW verdicts AS SELECT revision, site, id, text_hash, label, who, at, post "
        "FROM labels WHERE source = 'operator'"
    )


def _tallies() -> None:
    op.rename_table("tallies", "hourly_tallies")
    op.create_table(
        "tallies",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("minute", sa.Integer, primary_key=True),
        sa.Column("count", sa.Integer, nullable=False),
        sqlite_with_rowid=False,
    )
    op.execute(
        "INSERT INTO tallies SELECT name, hour * 60, count FROM hourly_tallies "
        "WHERE name IN ('posts', 'quota', 'silence')"
    )
    op.drop_table("hourly_tallies")


def _readings() -> None:
    op.create_table(
        "readings",
        sa.Column("seq", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("title", "author", "body")),
    )
    op.create_table(
        "post_contacts",
        sa.Column("contact", sa.Text, primary_key=True),
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Index("contacts_by_post", "seq"),
        sqlite_with_rowid=False,
    )
    op.execute("DROP TABLE words")
    op.execute(
        "CREATE VIRTUAL TABLE words USING fts5"
        "(title, author, body, content=readings, content_rowid=seq, columnsize=0)"
    )


def _read_stored_posts() -> None:
    connection = op.get_bind()
    rows = connection.exec_driver_sql("SELECT seq, kind, title, author, body FROM posts")
    while batch := list(islice(rows, 1000)):
        posts = {
            row.seq: Post(kind=row.kind, title=row.title, author=row.author, body=row.body) for row in batch
        }
        readings.record(connection, posts)
