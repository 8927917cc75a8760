"""The operators' verdicts: a log that only grows. The last row about a text stands; a null label retracts."""

import time
from collections.abc import Collection
from typing import Literal, NamedTuple

import msgspec
from sqlalchemy import Column, Connection, Float, Integer, LargeBinary, MetaData, Table, Text, select, sql

from sdml.post import Post
from sdml.store.corpus.labelled import decode_post

Judgement = Literal["spam", "ham", "other"]

verdicts = Table(
    "verdicts",
    MetaData(),
    Column("revision", Integer, primary_key=True),
    Column("site", Text),
    Column("id", Integer),
    Column("text_hash", Text),
    Column("label", Text),  # "spam", "ham", "other" or null
    Column("who", Text),
    Column("at", Float),
    Column("contacts", Text),  # the post's contacts, separated by spaces
    Column("post", LargeBinary),  # the post as it was judged, in the post format
)
# Named here, not imported, because `scanned` asks this module for each post's label.
_posts = sql.table("posts", *map(sql.column, ("site", "id", "text_hash", "label")))


class Entry(NamedTuple):
    label: Judgement | None
    who: str
    at: float
    post: Post


def label_of(connection: Connection, post: Post, before: int | None = None) -> Judgement | None:
    """The verdict that stands on this very text of the post, or that stood before a revision."""
    query = select(verdicts.c.label).filter_by(site=post.site, id=post.id, text_hash=post.text_hash)
    if before is not None:
        query = query.where(verdicts.c.revision < before)
    label: Judgement | None = connection.scalar(query.order_by(verdicts.c.revision.desc()).limit(1))
    return label


def record(
    connection: Connection, post: Post, label: Judgement | None, *, who: str, contacts: Collection[str]
) -> int | None:
    """Append a verdict and return its revision, or None if it only repeats the one that stands."""
    if label_of(connection, post) == label:
        return None
    text = {"site": post.site, "id": post.id, "text_hash": post.text_hash}
    connection.execute(_posts.update().filter_by(**text).values(label=label))
    row = {"label": label, "who": who, "at": time.time(), "contacts": " ".join(contacts)}
    return connection.execute(verdicts.insert(), text | row | {"post": msgspec.json.encode(post)}).lastrowid


def undo(connection: Connection, revisions: Collection[int], *, who: str) -> list[Post]:
    """Restore what stood before these verdicts, and return their posts. One since overruled is left alone."""
    restored = []
    for row in connection.execute(select(verdicts).where(verdicts.c.revision.in_(revisions))).all():
        post = decode_post(row.post)
        if label_of(connection, post) == row.label:
            earlier = label_of(connection, post, before=row.revision)
            record(connection, post, earlier, who=who, contacts=row.contacts.split())
            restored.append(post)
    return restored


def history(connection: Connection, post: Post) -> list[Entry]:
    """The verdicts on every text that the post has had, newest first."""
    query = select(verdicts).filter_by(site=post.site, id=post.id).order_by(verdicts.c.revision.desc())
    return [Entry(row.label, row.who, row.at, decode_post(row.post)) for row in connection.execute(query)]
