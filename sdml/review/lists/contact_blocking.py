"""Blocking the contacts of a post in one step, without blocking the innocent ones that spam also links."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import Connection

from sdml.errors import SdmlError
from sdml.lists.entries import ListEntry
from sdml.lists.parsing import entry_for_contact
from sdml.review.lists import hits
from sdml.store.database import Storage
from sdml.store.state.lists import list_entries, listings
from sdml.text.reading import Reading
from sdml.text.urls.popularity import LARGE, popularity
from sdml.text.urls.shared_hosts import is_shared

MOST_CONTACTS = 8


class ContactOffer(NamedTuple):
    contact: str
    entry: ListEntry
    doubt: str  # why one key does not block it; empty if it does


def offers(connection: Connection, reading: Reading) -> list[ContactOffer]:
    """The post's contacts that are not blocked yet, the likeliest first."""
    found = []
    in_code = reading.body.code_contacts - set(reading.title.contacts)
    for contact in sorted(reading.contacts)[: 10 * MOST_CONTACTS]:
        with suppress(SdmlError):
            entry = entry_for_contact(contact, "block")
            if not ((standing := listings.find(connection, entry)) and standing.entry.action == "block"):
                doubt = _doubt(entry, standing) or ("only in code" if contact in in_code else "")
                found.append(ContactOffer(contact, entry, doubt))
    return sorted(found, key=lambda offer: bool(offer.doubt))[:MOST_CONTACTS]


def block_contacts(storage: Storage, contacts: Sequence[str], who: str) -> str:
    """Block those that are safe to block unseen. Returns what happened, in words."""
    if not 1 <= len(contacts) <= MOST_CONTACTS:
        raise SdmlError(f"Name between 1 and {MOST_CONTACTS} contacts.")
    blocked, spared = [], []
    for entry in [entry_for_contact(contact, "block") for contact in contacts]:
        warning = hits.preview(storage, entry).warning
        with storage.state.write() as connection:
            standing = listings.find(connection, entry)
            if standing and standing.entry.action == "block":
                blocked.append(entry.value)
            elif doubt := _doubt(entry, standing):
                spared.append(f"{entry.value} was not blocked: it is {doubt}.")
            elif warning:
                spared.append(f"{entry.value} was not blocked. {warning}")
            else:
                list_entries.add(connection, entry, who)
                blocked.append(entry.value)
    return " ".join([f"Blocked {', '.join(blocked)}."] * bool(blocked) + spared)


def _doubt(entry: ListEntry, standing: listings.Listing | None) -> str:
    if standing and standing.entry.action == "allow":
        return f"allowed by {standing.who}"
    if entry.kind == "domain" and (is_shared(entry.key) or popularity(entry.key) >= LARGE):
        return "a well-known site"
    # A handle is listed as a phrase, and a spammer can choose any word for one.
    return "possibly an ordinary word" if entry.kind == "phrase" and entry.key.isalpha() else ""
