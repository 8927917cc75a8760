"""Stored posts as raw bytes, newest first, for a scan that decodes only a few of them."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

from sqlalchemy import Connection, select, text

from sdml.post import Label, Post
from sdml.store.corpus import labelled
from sdml.store.state.posts import scanned

ROWS_AT_ONCE = 200
_SCANNED = text(
    "SELECT site || '/' || id, "
    'CAST(printf(\'%s %d %d "author":"%s"\', title, author_id, account_id, author) '
    "|| coalesce(body, '') AS BLOB) FROM posts ORDER BY seq DESC LIMIT :limit"
)


def in_corpus(connection: Connection, label: Label, limit: int) -> Iterable[Any]:
    """Each post's key, and the post in the post format."""
    column = labelled.posts.c
    # In two steps, or SQLite would sort the posts themselves.
    newest = select(column.seq).filter_by(label=label).order_by(column.seq.desc()).limit(limit)
    query = select(column.key, column.post).where(column.seq.in_(newest)).order_by(column.seq.desc())
    return chain.from_iterable(connection.execute(query).partitions(ROWS_AT_ONCE))


def scanned_texts(connection: Connection, limit: int) -> Iterable[Any]:
    """Each post's key, and its title, author and body. The author is marked as in the post format."""
    return chain.from_iterable(connection.execute(_SCANNED, {"limit": limit}).partitions(ROWS_AT_ONCE))


def scanned_post(connection: Connection, key: str) -> Post:
    site, _, id = key.rpartition("/")
    return scanned.post_of(connection.execute(select(scanned.posts).filter_by(site=site, id=int(id))).one())
