"""What sdml has said in chat and been told there, with the posts that each of its lines showed."""

from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Column, Connection, Float, Integer, LargeBinary, MetaData, Row, Table, Text, select

from sdml.post import Post

LINES_KEPT = 5_000

lines = Table(
    "chat_lines",
    MetaData(),
    Column("seq", Integer, primary_key=True),
    Column("room", Text),  # its address, since each server numbers its own rooms and messages
    Column("message_id", Integer),
    Column("who", Text),  # empty for sdml itself
    Column("text", Text),
    Column("at", Float),
    Column("posts", LargeBinary),
)


class ChatLine(NamedTuple):
    message_id: int | None
    who: str
    text: str
    at: float
    posts: tuple[Post, ...] = ()  # what a reply to this line labels


def record(connection: Connection, room: str, line: ChatLine) -> None:
    row = line._asdict() | {"room": room, "posts": msgspec.json.encode(line.posts)}
    seq = connection.execute(lines.insert(), row).lastrowid
    connection.execute(lines.delete().where(lines.c.seq <= seq - LINES_KEPT))


def own_line(connection: Connection, room: str, message_id: int) -> ChatLine | None:
    query = select(lines).filter_by(room=room, message_id=message_id, who="").order_by(lines.c.seq.desc())
    return next(map(_line, connection.execute(query).all()), None)


def newest(connection: Connection, limit: int) -> list[ChatLine]:
    return list(map(_line, connection.execute(select(lines).order_by(lines.c.seq.desc()).limit(limit))))


def _line(row: Row[Any]) -> ChatLine:
    posts = msgspec.json.decode(row.posts, type=tuple[Post, ...])
    return ChatLine(row.message_id, row.who, row.text, row.at, posts)
