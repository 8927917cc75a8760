"""List entries with sites, sources and hits."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

STAMP = (
    "INSERT INTO list_stamps VALUES ({}, random()) ON CONFLICT (shard) DO UPDATE SET stamp = excluded.stamp;"
)
TRIGGERS = {
    "list_entry_added": ("INSERT ON list_entries", STAMP.format("new.id / 4096")),
    "list_entry_muted": ("UPDATE OF muted ON list_entries", STAMP.format("new.id / 4096")),
    "list_entry_removed": (
        "DELETE ON list_entries",
        STAMP.format("old.id / 4096") + "DELETE FROM list_hits WHERE entry = old.id;",
    ),
    "list_hit_added": ("INSERT ON list_hits", STAMP.format(-1)),
    "list_hit_removed": ("DELETE ON list_hits", STAMP.format(-1)),
}


def upgrade() -> None:
    entries = op.create_table(
        "list_entries",
        sa.Column("id", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("kind", "value", "key", "action")),
        *(
            sa.Column(name, sa.Text, nullable=False, server_default="")
            for name in ("site", "source", "needles")
        ),
        sa.Column("who", sa.Text, nullable=False),
        sa.Column("at", sa.Float, nullable=False),
        sa.Column("simplified", sa.Boolean, nullable=False, server_default="0"),
        sa.Column("muted", sa.Boolean, nullable=False, server_default="0"),
        sa.Column("cut_offs", sa.Integer, nullable=False, server_default="0"),
        sa.UniqueConstraint("key", "kind", "site", "source"),
        sa.Index("list_entries_by_source", "source", sa.text("id DESC")),
        sa.Index("list_entries_cut_off", "cut_offs", sqlite_where=sa.text("cut_offs > 0")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "list_hits",
        sa.Column("entry", sa.Integer, primary_key=True),
        sa.Column("post", sa.Text, primary_key=True),
        sa.Column("label", sa.Text, nullable=False),
        sa.Index("list_hits_by_post", "post"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "list_stamps",
        sa.Column("shard", sa.Integer, primary_key=True),
        sa.Column("stamp", sa.Integer, nullable=False),
    )
    for name, (event, statements) in TRIGGERS.items():
        op.execute(f"CREATE TRIGGER {name} AFTER {event} BEGIN {statements} END")
    for rule in op.get_bind().exec_driver_sql("SELECT * FROM rules ORDER BY at").all():
        # Two old spellings can have one key. The later then stands, as it does when it is typed today.
        op.get_bind().execute(entries.insert().prefix_with("OR REPLACE"), _converted(rule))
    op.drop_table("rules")


def _converted(rule: sa.Row) -> dict[str, object]:
    from sdml.lists.matching.needles import squeeze
    from sdml.text.folding import fold
    from sdml.text.urls.hosts import normal_host

    key = fold(rule.value)
    if rule.kind == "domain":
        key = normal_host(rule.value) or rule.value
    elif rule.kind == "author" and "/users/" in key:
        key = key.removeprefix("www.")
    return rule._asdict() | {"key": key, "needles": squeeze(key), "simplified": True}
