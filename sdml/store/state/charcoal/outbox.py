"""Writes to metasmoke that a person has asked for, and how far each has come."""

from typing import Literal, NamedTuple

import msgspec
from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Float,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    select,
    true,
)

from sdml.post import Post

# "tp" and "fp" are feedback.
WriteAction = Literal["report", "flag", "tp", "fp"]
# A write is "sending" from before its request until the reply. Only one that is "waiting" is ever sent.
# "sent" is still to be looked for in metasmoke. "unknown" cannot be looked for.
WriteProgress = Literal[
    "waiting", "sending", "sent", "arrived", "failed", "unknown", "needless", "taken back"
]
UNDER_WAY: tuple[WriteProgress, ...] = ("waiting", "sending", "sent")

outbox = Table(
    "outbox",
    MetaData(),
    Column("id", Integer, primary_key=True),
    Column("who", Text),
    Column("action", Text),
    Column("key", Text),  # `Post.key`
    Column("post", LargeBinary),  # as the person saw it
    Column("progress", Text),
    Column("note", Text),
    Column("asked_at", Float),
    Column("changed_at", Float),
)


class Write(NamedTuple):
    id: int
    who: str
    action: WriteAction
    post: Post
    progress: WriteProgress
    note: str
    asked_at: float
    changed_at: float

    @property
    def is_feedback(self) -> bool:
        return self.action in ("tp", "fp")

    @property
    def stands(self) -> bool:
        """Whether it has reached metasmoke, or yet may."""
        return self.progress in (*UNDER_WAY, "arrived", "unknown")


def add(connection: Connection, who: str, action: WriteAction, post: Post, now: float) -> Write:
    row = {"who": who, "action": action, "key": post.key, "post": msgspec.json.encode(post), "note": ""}
    added = connection.execute(
        outbox.insert(), row | {"progress": "waiting", "asked_at": now, "changed_at": now}
    )
    return Write(added.lastrowid, who, action, post, "waiting", "", now, now)


def advance(
    connection: Connection, write: Write, progress: WriteProgress, note: str, now: float
) -> Write | None:
    """Move a write on, unless another process or a key press has done so since it was read."""
    unchanged = outbox.update().filter_by(id=write.id, progress=write.progress)
    moved = connection.execute(unchanged.values(progress=progress, note=note, changed_at=now)).rowcount
    return write._replace(progress=progress, note=note, changed_at=now) if moved else None


def under_way(connection: Connection) -> list[Write]:
    """Oldest first."""
    return _newest(connection, outbox.c.progress.in_(UNDER_WAY))[::-1]


def on_post(connection: Connection, post: Post) -> list[Write]:
    return _newest(connection, outbox.c.key == post.key)


def newest(connection: Connection, limit: int, who: str | None = None) -> list[Write]:
    return _newest(connection, true() if who is None else outbox.c.who == who, limit)


def expire(connection: Connection, before: float) -> None:
    """Forget old feedback. Reports and flags are few, and stay so that none is ever made twice."""
    old_feedback = outbox.c.action.in_(("tp", "fp")) & (outbox.c.changed_at < before)
    connection.execute(outbox.delete().where(old_feedback, outbox.c.progress.not_in(UNDER_WAY)))


def _newest(connection: Connection, wanted: ColumnElement[bool], limit: int | None = None) -> list[Write]:
    query = select(*outbox.c[Write._fields]).where(wanted).order_by(outbox.c.id.desc()).limit(limit)
    rows = connection.execute(query)
    return [Write(*row)._replace(post=msgspec.json.decode(row.post, type=Post)) for row in rows]
