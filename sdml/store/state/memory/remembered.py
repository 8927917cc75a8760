"""The memory's entries for the labels, saved in parts so that a new process need not read every post again.

They are derived from the label log, so deleting them loses nothing.
"""

from sqlalchemy import Column, Connection, Integer, LargeBinary, MetaData, Table, Text, func, select

from sdml.model.memory.entries import Entries
from sdml.model.memory.shelves import MOST_REMEMBERED
from sdml.model.packing import pack, unpack
from sdml.store.state.review import labels
from sdml.text.copies.minhash import SKETCHER
from sdml.text.reading import read
from sdml.text.tokens import TOKENIZER

FORMAT = f"{SKETCHER}.{TOKENIZER}"

_parts = Table(
    "remembered",
    MetaData(),
    Column(
        "through", Integer, primary_key=True
    ),  # a part holds the changes from the one before to this revision
    Column("format", Text),
    Column("size", Integer),
    Column("entries", LargeBinary),
)
_USABLE = _parts.c.format == FORMAT


def from_log(connection: Connection, since: int, until: int) -> Entries:
    """An entry for each post whose label differs between two revisions."""
    changed = [
        (row, change.after)
        for change in labels.changes(connection, since, until)
        if (row := change.after or change.before)
    ]
    changed.sort(key=lambda each: each[0].revision)
    return Entries.of([read(row.post) for row, _ in changed], [after and after.label for _, after in changed])


def saved_through(connection: Connection) -> int:
    return connection.scalar(select(func.max(_parts.c.through)).where(_USABLE)) or 0


def load(connection: Connection) -> tuple[Entries, int]:
    """All that is saved, and the revision that it goes through."""
    parts = connection.scalars(select(_parts.c.entries).where(_USABLE).order_by(_parts.c.through))
    return Entries.joined([unpack(part, Entries) for part in parts]), saved_through(connection)


def save(connection: Connection, entries: Entries, since: int, until: int) -> None:
    """Add a part, unless another process just has, and drop the oldest beyond the memory's room."""
    if saved_through(connection) != since:
        return
    connection.execute(_parts.delete().where(~_USABLE))
    row = {"through": until, "format": FORMAT, "size": len(entries), "entries": pack(entries)}
    connection.execute(_parts.insert(), row)
    newer = func.sum(_parts.c.size).over(order_by=_parts.c.through.desc()) - _parts.c.size
    ranked = select(_parts.c.through, newer.label("newer")).subquery()
    surplus = select(ranked.c.through).where(ranked.c.newer >= MOST_REMEMBERED)
    connection.execute(_parts.delete().where(_parts.c.through.in_(surplus)))
