"""Which labelled posts each entry hits. It follows the log of labels, and can always be worked out again."""

from typing import NamedTuple

from sqlalchemy import Column, Connection, Integer, MetaData, Table, Text, bindparam, func, select

from sdml.lists.entries import LabelledHits
from sdml.store import notes

hits = Table(
    "list_hits",
    MetaData(),
    Column("entry", Integer, primary_key=True),
    Column("post", Text, primary_key=True),  # `Post.key`
    Column("label", Text),  # "spam" or "ham"
)
SPAM, HAM = (func.count().filter(hits.c.label == label) for label in ("spam", "ham"))
_NOTE = "list_hits"


class Counted(NamedTuple):
    """How far the counting has come."""

    revision: int = 0  # of the labels
    entry: int = 0  # the last entry's id


class LabelledHit(NamedTuple):
    entry: int
    post: str
    label: str


def counted(connection: Connection) -> Counted:
    return notes.read(connection, _NOTE, Counted) or Counted()


def by_entry(connection: Connection) -> dict[int, LabelledHits]:
    rows = connection.execute(select(hits.c.entry, SPAM, HAM).group_by(hits.c.entry))
    return {entry: LabelledHits(spam, ham) for entry, spam, ham in rows}


def record(connection: Connection, relabelled: list[str], found: list[LabelledHit], upto: Counted) -> None:
    """Forget the hits on posts whose labels changed, and add those found since."""
    if relabelled:
        stale = hits.delete().where(hits.c.post == bindparam("key"))
        connection.execute(stale, [{"key": key} for key in relabelled])
    if found:
        connection.execute(hits.insert().prefix_with("OR REPLACE"), [hit._asdict() for hit in found])
    notes.write(connection, _NOTE, upto)
