"""Entries as people read them: with who added each, and how it has done."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, func, literal_column, select

from sdml.lists.entries import LabelledHits, ListEntry
from sdml.store.state.lists.list_entries import entries, same_as
from sdml.store.state.lists.list_hits import HAM, SPAM, hits
lazy from sdml.lists.matching.needles import squeeze

_OF_ENTRY = hits.c.entry == entries.c.id
_LISTINGS = select(
    entries,
    select(SPAM).where(_OF_ENTRY).scalar_subquery().label("spam"),
    select(HAM).where(_OF_ENTRY).scalar_subquery().label("ham"),
)


class Listing(NamedTuple):
    entry: ListEntry
    who: str
    at: float
    hits: LabelledHits
    muted: bool
    cut_offs: int


def find(connection: Connection, entry: ListEntry) -> Listing | None:
    """What is listed with an entry's kind, key and site, whatever its action."""
    return next(_listings(connection, _LISTINGS.where(same_as(entry))), None)


def by_ids(connection: Connection, ids: list[int]) -> list[Listing]:
    found = {each.entry.id: each for each in _listings(connection, _LISTINGS.where(entries.c.id.in_(ids)))}
    return [found[id] for id in ids if id in found]


def spelled(connection: Connection, kind: str, value: str) -> list[Listing]:
    """The entries of any source and site that are shown as this very text."""
    return list(_listings(connection, _LISTINGS.filter_by(kind=kind, value=value)))


def own(connection: Connection) -> Iterator[Listing]:
    """The operators' entries, oldest first."""
    return _listings(connection, _LISTINGS.filter_by(source="").order_by(entries.c.id))


def search(
    connection: Connection, text: str = "", source: str | None = None, limit: int = -1, offset: int = 0
) -> list[Listing]:
    """The operators' entries, then each list's, newest first. `text` is part of one, or its adder's name."""
    ids = select(entries.c.id).order_by(entries.c.source, entries.c.id.desc()).limit(limit).offset(offset)
    if source is not None:
        ids = ids.filter_by(source=source)
    if text:
        ids = ids.where(_holds(text))
    ordered = _LISTINGS.where(entries.c.id.in_(ids)).order_by(entries.c.source, entries.c.id.desc())
    return list(_listings(connection, ordered))


def noisiest(connection: Connection, limit: int) -> list[Listing]:
    """The entries that hit the most posts labelled ham, other than those that are meant to."""
    worst = select(hits.c.entry).group_by(hits.c.entry).having(HAM > 0).order_by(HAM.desc(), SPAM)
    meant = select(entries.c.id).filter_by(source="", action="allow")
    return by_ids(connection, list(connection.scalars(worst.where(hits.c.entry.not_in(meant)).limit(limit))))


def cut_off(connection: Connection, limit: int) -> list[Listing]:
    query = _LISTINGS.where(entries.c.cut_offs > literal_column("0"), ~entries.c.muted)
    return list(_listings(connection, query.order_by(entries.c.cut_offs.desc()).limit(limit)))


def sizes(connection: Connection) -> dict[str, int]:
    """How many entries each source has."""
    query = select(entries.c.source, func.count().label("size")).group_by(entries.c.source)
    return {row.source: row.size for row in connection.execute(query)}


def _holds(text: str) -> ColumnElement[bool]:
    found = entries.c.value.contains(text, autoescape=True) | entries.c.who.like(text)
    # By its needles, "pills.example" also finds the regex pills\.example.
    return found | entries.c.needles.contains(squeeze(text)) if squeeze(text) else found


def _listings(connection: Connection, query: Select[Any]) -> Iterator[Listing]:
    for row in connection.execute(query):
        entry = ListEntry(*(getattr(row, name) for name in ListEntry.__struct_fields__))
        yield Listing(entry, row.who, row.at, LabelledHits(row.spam, row.ham), row.muted, row.cut_offs)
