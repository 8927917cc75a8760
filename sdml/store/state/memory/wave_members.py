"""The posts that were found to be part of a wave from new accounts."""

from collections.abc import Mapping

from sqlalchemy import Column, Connection, Integer, MetaData, Table, Text, func, select

from sdml.model.memory.adviser import WaveMember

MOST_KEPT = 5000

_members = Table(
    "wave_members",
    MetaData(),
    Column("number", Integer, primary_key=True),
    Column("key", Text),  # `Post.key`
    Column("text_hash", Text),
    Column("shared", Text),
)


def last_number(connection: Connection) -> int:
    return connection.scalar(select(func.max(_members.c.number))) or 0


def load(connection: Connection) -> dict[str, WaveMember]:
    return {row.key: WaveMember(row.text_hash, row.shared) for row in connection.execute(select(_members))}


def add(connection: Connection, members: Mapping[str, WaveMember]) -> None:
    rows = [{"key": key, **member._asdict()} for key, member in members.items()]
    connection.execute(_members.insert().prefix_with("OR REPLACE"), rows)
    connection.execute(_members.delete().where(_members.c.number <= last_number(connection) - MOST_KEPT))
