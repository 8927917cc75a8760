"""Taking an entry off the lists by the words that name it."""

from html import escape

from sqlalchemy import Connection

from sdml.errors import SdmlError
from sdml.lists.entries import ListEntry
from sdml.lists.matching.matcher import Lists
from sdml.lists.parsing import make_entry, site_name
from sdml.post import Post
from sdml.store.state.lists import list_entries, listings
from sdml.text.reading import read


def unlist(connection: Connection, kind: str, value: str, site: str = "") -> list[ListEntry]:
    """Remove an operator's entry or, if there is none, switch off the imported ones. Returns which."""
    site = site_name(site)
    shown = [each.entry for each in listings.spelled(connection, kind, value) if each.entry.site == site]
    named = [entry for entry in shown if not entry.source]
    try:
        named += _meant(connection, kind, value, site)
    except SdmlError:
        if not shown:
            raise
    if named:
        list_entries.remove(connection, named[0])
        return named[:1]
    if not shown:
        where = f"for {site}" if site else "for the whole network"
        raise SdmlError(f"The {kind} '{value}' is on no list {where}. 'sdml lists' shows what is.")
    for entry in shown:
        list_entries.set_muted(connection, entry.id, True)
    return shown


def _meant(connection: Connection, kind: str, value: str, site: str) -> list[ListEntry]:
    entry = make_entry(kind, value, "block", site)
    if standing := listings.find(connection, entry):
        return [standing.entry]
    # A simplified entry no longer has the key of the words that added it, but it does hit them.
    column = list_entries.entries.c
    simplified = list_entries.in_force(
        connection, column.simplified, column.kind == kind, column.site == site
    )
    typed = f"https://{entry.value}" if kind == "domain" else value
    hits = Lists.of(simplified).matching(read(Post(body=escape(typed))))
    whole = (hit for hit in hits if kind != "phrase" or hit.needles == entry.needles)
    return sorted(whole, key=lambda hit: -len(hit.key))
