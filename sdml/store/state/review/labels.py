"""People's labels: a log that only grows.

Of a post's rows, each source's last one counts, and a null label there takes the label back. An operator's
label outranks Charcoal's. Each row keeps the text that was judged, and that text is what it teaches.
"""

import time
from collections.abc import Collection, Iterator
from typing import Any, Literal, NamedTuple

import msgspec
from sqlalchemy import (
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Float,
    Integer,
    LargeBinary,
    MetaData,
    Row,
    Table,
    Text,
    func,
    select,
    sql,
)

from sdml.post import Post
from sdml.store.corpus.labelled import decode_post

Judgement = Literal["spam", "ham", "other"]
Source = Literal["operator", "charcoal"]

labels = Table(
    "labels",
    MetaData(),
    Column("revision", Integer, primary_key=True),
    Column("key", Text),  # `Post.key`
    Column("site", Text),  # null, like the id, for a pasted text
    Column("id", Integer),
    Column("text_hash", Text),  # of the text that was judged
    Column("label", Text),  # "spam", "ham", "other" or null
    Column("source", Text),
    Column("who", Text),
    Column("trusted", Boolean),  # whether `who` is known to have given it, or is only a name that was typed
    Column("at", Float),
    Column("action", Text),  # the key press or command that gave this label
    Column("undoes", Text),  # the action whose undoing wrote this row
    Column("post", LargeBinary),  # what it teaches, in the post format
)
# Named here, not imported, so that reading the log needs nothing of the scanned posts.
_posts = sql.table(
    "posts", *map(sql.column, ("site", "id", "text_hash", "preview_hash", "label", "last_label", "feedback"))
)


class Labelling(NamedTuple):
    """One row of the log."""

    revision: int
    post: Post
    text_hash: str
    label: Judgement | None
    source: Source
    who: str
    trusted: bool
    at: float
    action: str | None
    undoes: str | None


class LabelChange(NamedTuple):
    """The label that stood on a post at one revision, and the one that stands at a later one."""

    key: str
    before: Labelling | None
    after: Labelling | None


def last_revision(connection: Connection) -> int:
    return connection.scalar(select(func.max(labels.c.revision))) or 0


def standing(connection: Connection, until: int | None = None) -> dict[str, Labelling]:
    """The label that rules on each post, by its key, now or at a revision. None of them is null."""
    return _ruling(connection, sql.true() if until is None else labels.c.revision <= until)


def changes(connection: Connection, since: int, until: int) -> list[LabelChange]:
    """How the standing labels differ between two revisions. It reads only the posts labelled in between."""
    touched = labels.c.key.in_(select(labels.c.key).where(labels.c.revision.between(since + 1, until)))
    before, after = (_ruling(connection, touched & (labels.c.revision <= each)) for each in (since, until))
    both = (LabelChange(key, before.get(key), after.get(key)) for key in before | after)
    return [change for change in both if change.before != change.after]


def latest(connection: Connection, key: str, source: Source = "operator") -> Labelling | None:
    """A source's last word on a post, which may have been to take a label back."""
    return next(rows(connection, (labels.c.key == key) & (labels.c.source == source), limit=1), None)


def after(connection: Connection, revision: int) -> list[Labelling]:
    """The rows added since a revision, oldest first."""
    return list(rows(connection, labels.c.revision > revision))[::-1]


def history(connection: Connection, key: str) -> list[Labelling]:
    """Every row about a post, newest first."""
    return list(rows(connection, labels.c.key == key))


def rows(
    connection: Connection, wanted: ColumnElement[bool], limit: int | None = None
) -> Iterator[Labelling]:
    query = select(labels).where(wanted).order_by(labels.c.revision.desc()).limit(limit)
    return map(_labelling, connection.execute(query).all())


def record(
    connection: Connection,
    post: Post,
    label: Judgement | None,
    *,
    who: str,
    source: Source = "operator",
    at: float | None = None,
    trusted: bool = False,
    action: str | None = None,
    teaches: Post | None = None,
) -> bool:
    """Label any post, stored or not, whatever stands. False if this only repeats the source's last word.

    What an operator decides about a post on their screen goes through `decisions.decide` instead.
    `teaches` is the part of the post that the label is about, if that is not all of it.
    """
    last = latest(connection, post.key, source)
    if label == (last and last.label) and not (label and last and last.text_hash != post.text_hash):
        return False
    at = time.time() if at is None else at
    append(
        connection,
        Labelling(0, teaches or post, post.text_hash, label, source, who, trusted, at, action, None),
    )
    return True


def append(connection: Connection, row: Labelling) -> None:
    """Add a row, and show its label on the stored post."""
    post = row.post
    values = row._asdict() | {"key": post.key, "site": post.site, "id": post.id}
    connection.execute(labels.insert(), values | {"revision": None, "post": msgspec.json.encode(post)})
    stored = _posts.update().filter_by(site=post.site, id=post.id)
    if row.source == "charcoal":
        connection.execute(stored.values(feedback=row.label))
    else:
        same_text = sql.literal(row.text_hash).in_([_posts.c.text_hash, _posts.c.preview_hash])
        connection.execute(stored.values(label=sql.case((same_text, row.label)), last_label=row.label))


def pass_on(connection: Connection, full: Post, preview_hash: str | None) -> None:
    """Have a label that was given on a post's preview teach the full text."""
    last = latest(connection, full.key)
    if last and last.label and last.text_hash == preview_hash != full.text_hash:
        append(connection, last._replace(post=full, text_hash=full.text_hash, undoes=None))


def on_pasted_texts(connection: Connection, limit: int) -> list[Labelling]:
    """The newest standing labels on texts that are no post's."""
    return list(_ruling(connection, labels.c.id.is_(None), newest=limit).values())[::-1]


def labelled_among(connection: Connection, keys: Collection[str]) -> set[str]:
    return set(connection.scalars(select(labels.c.key).where(labels.c.key.in_(keys))))


def _ruling(
    connection: Connection, among: ColumnElement[bool], newest: int | None = None
) -> dict[str, Labelling]:
    last = select(func.max(labels.c.revision)).where(among).group_by(labels.c.key, labels.c.source)
    if newest:
        last = last.order_by(func.max(labels.c.revision).desc()).limit(newest)
    query = select(labels).where(labels.c.revision.in_(last), labels.c.label.is_not(None))
    ruling: dict[str, Labelling] = {}
    for row in connection.execute(query.order_by(labels.c.revision)):
        if row.source == "operator" or row.key not in ruling:
            ruling[row.key] = _labelling(row)
    return ruling


def _labelling(row: Row[Any]) -> Labelling:
    fields = {name: getattr(row, name) for name in Labelling._fields}
    return Labelling(**fields)._replace(post=decode_post(row.post))
