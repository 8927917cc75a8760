"""The entries of the lists: the operators' own, and those imported from SmokeDetector."""

import time
from collections.abc import Collection, Iterable

import msgspec
from sqlalchemy import (
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Float,
    Integer,
    MetaData,
    Table,
    Text,
    bindparam,
    func,
    select,
)

from sdml.lists.entries import ListEntry, SignedEntry

# Entries are compiled in shards of consecutive ids, so that a change compiles only one again.
SHARD_SIZE = 4096
HITS_SHARD = -1

_metadata = MetaData()
entries = Table(
    "list_entries",
    _metadata,
    Column("id", Integer, primary_key=True),  # never used twice
    *(Column(name, Text) for name in ("kind", "value", "key", "action", "site", "source", "needles", "who")),
    Column("at", Float),
    Column("simplified", Boolean),
    Column(
        "muted", Boolean
    ),  # an operator switched this imported entry off; the row keeps a sync from undoing that
    Column("cut_offs", Integer),  # how often its regex ran out of time
)
# Triggers give a shard a new random stamp whenever it changes, and `HITS_SHARD` whenever `list_hits` does.
_stamps = Table(
    "list_stamps", _metadata, Column("shard", Integer, primary_key=True), Column("stamp", Integer)
)
_decode = msgspec.json.Decoder(list[ListEntry], strict=False).decode
_STAMPS = select(_stamps)
_LAST_ID = select(entries.c.id).where(~entries.c.muted).order_by(entries.c.id.desc()).limit(1)


def stamps(connection: Connection) -> dict[int, int]:
    return {row.shard: row.stamp for row in connection.execute(_STAMPS)}


def in_shard(connection: Connection, shard: int) -> list[ListEntry]:
    return in_force(connection, entries.c.id.between(shard * SHARD_SIZE, (shard + 1) * SHARD_SIZE - 1))


def in_force(connection: Connection, *wanted: ColumnElement[bool]) -> list[ListEntry]:
    # As one JSON array, which takes a third of the time of as many rows.
    each = func.json_array(*entries.c[ListEntry.__struct_fields__])
    return _decode(
        connection.execute(select(func.json_group_array(each)).where(~entries.c.muted, *wanted)).scalar_one()
    )


def last_id(connection: Connection) -> int:
    return connection.scalar(_LAST_ID) or 0


def added_since(connection: Connection, after_id: int) -> list[ListEntry]:
    """The operators' own entries that are newer than an id, oldest first."""
    found = in_force(connection, entries.c.id > after_id, entries.c.source == "")
    return sorted(found, key=lambda entry: entry.id)


def same_as(entry: ListEntry) -> ColumnElement[bool]:
    column = entries.c
    return (
        (column.key == entry.key)
        & (column.kind == entry.kind)
        & (column.site == entry.site)
        & (column.source == entry.source)
    )


def add(connection: Connection, entry: ListEntry, who: str, at: float | None = None) -> None:
    """List an entry in the place of any with its kind, key and site."""
    remove(connection, entry)
    add_new(connection, [SignedEntry(entry, who, time.time() if at is None else at)])


def add_new(connection: Connection, new: Iterable[SignedEntry]) -> None:
    """List those of many entries that are not listed yet."""
    if rows := [msgspec.structs.asdict(entry) | {"id": None, "who": who, "at": at} for entry, who, at in new]:
        connection.execute(entries.insert().prefix_with("OR IGNORE"), rows)


def remove(connection: Connection, entry: ListEntry) -> bool:
    return connection.execute(entries.delete().where(same_as(entry))).rowcount > 0


def keys_of(connection: Connection, source: str) -> set[str]:
    return set(connection.scalars(select(entries.c.key).filter_by(source=source)))


def remove_imported(connection: Connection, source: str, keys: Collection[str]) -> None:
    if keys:
        # Given the plain column, SQLite may use its index, and read the whole list for each key.
        gone = entries.delete().where(
            entries.c.key == bindparam("gone"), entries.c.source.concat("") == source
        )
        connection.execute(gone, [{"gone": key} for key in keys])


def remove_all_imported(connection: Connection) -> int:
    return connection.execute(entries.delete().where(entries.c.source != "")).rowcount


def set_muted(connection: Connection, id: int, muted: bool) -> None:
    connection.execute(entries.update().filter_by(id=id).values(muted=muted))


def note_cut_off(connection: Connection, id: int) -> None:
    connection.execute(entries.update().filter_by(id=id).values(cut_offs=entries.c.cut_offs + 1))
