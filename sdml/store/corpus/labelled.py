"""The labelled posts that models learn from.

A row never changes. Its replacement gets a new `seq` and a trigger moves the old one to `retired`,
so `analyze` only has to add the rows past its last run and subtract the retired ones.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal

import msgspec
from sqlalchemy import Column, Connection, Float, Integer, LargeBinary, MetaData, Table, Text, func, select

from sdml.post import Label, Post

Outcome = Literal["added", "updated", "duplicate"]

metadata = MetaData()
posts = Table(
    "posts",
    metadata,
    Column("seq", Integer, primary_key=True),
    Column("key", Text),
    Column("label", Text),
    Column("fields", Integer),  # 1 for a title, 2 for a body, 3 for both
    Column("created_at", Float),
    Column("post", LargeBinary),
)
decode_post = msgspec.json.Decoder(Post).decode


def find(connection: Connection, keys: Collection[str]) -> dict[str, Post]:
    """The stored posts among a few thousand keys."""
    rows = connection.execute(select(posts.c.key, posts.c.post).where(posts.c.key.in_(keys)))
    return {key: decode_post(post) for key, post in rows}


def add(connection: Connection, batch: Sequence[Post]) -> list[Outcome]:
    """Store a few thousand labelled posts. A later post replaces an earlier one with its key."""
    keys = [post.key for post in batch]
    stored = find(connection, keys)
    latest = dict(zip(keys, batch, strict=True))
    changed = {key: post for key, post in latest.items() if stored.get(key) != post}
    if changed:
        remove(connection, changed.keys() & stored.keys())
        connection.execute(posts.insert(), [_row(key, post) for key, post in changed.items()])
    outcomes: dict[str, Outcome] = {key: "updated" if key in stored else "added" for key in changed}
    return [outcomes.pop(key, "duplicate") for key in keys]


def remove(connection: Connection, keys: Collection[str]) -> int:
    return connection.execute(posts.delete().where(posts.c.key.in_(keys))).rowcount


def all_posts(connection: Connection) -> Iterator[Post]:
    """The corpus as a stream, in import order."""
    return map(decode_post, connection.scalars(select(posts.c.post).order_by(posts.c.seq)))


def sizes(connection: Connection) -> dict[Label, int]:
    rows = connection.execute(select(posts.c.label, func.count()).group_by(posts.c.label))
    return {"spam": 0, "ham": 0, **{label: count for label, count in rows}}  # noqa: C416


def _row(key: str, post: Post) -> dict[str, object]:
    return {
        "key": key,
        "label": post.label,
        "fields": bool(post.own_title) + 2 * bool(post.body),
        "created_at": post.created_at.timestamp() if post.created_at else None,
        "post": msgspec.json.encode(post),
    }
