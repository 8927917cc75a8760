"""Changing the lists from chat. The replies quote the entry, and still have to be made inert."""

from sdml.errors import SdmlError
from sdml.lists.entries import KINDS
from sdml.lists.parsing import make_entry
from sdml.review.chat.parsing import FORCE, ChatCommand
from sdml.review.desk import Desk
from sdml.review.lists import hits
from sdml.review.lists.notices import notices
from sdml.review.lists.unlisting import unlist
from sdml.store.state.lists import list_entries, listings


def add_entry(desk: Desk, command: ChatCommand, who: str) -> str:
    """Chat cannot ask "are you sure?", so whatever a terminal would point out first takes the force word."""
    (kind, value), action = _kind_and_value(command), command.name
    entry = make_entry(kind, value, action)
    preview = hits.preview(desk.storage, entry)
    with desk.storage.state.write() as connection:
        standing = listings.find(connection, entry)
        said = " ".join(notices(kind, preview, standing))
        if standing and standing.entry.action == action:
            return said
        if (standing or preview.warning) and not command.force:
            return f"Not added. To add it anyway, say {action}{FORCE}. {said}"
        list_entries.add(connection, entry, who)
    return f"Put the {entry} on the {action} list."


def remove_entry(desk: Desk, command: ChatCommand) -> str:
    with desk.storage.state.write() as connection:
        [entry, *_] = unlist(connection, *_kind_and_value(command))
        # Raised inside the transaction, which puts the entry back.
        if not entry.source and command.name != f"un{entry.action}":
            advice = "use the Lists page" if entry.action == "allow" else f"say un{entry.action}"
            raise SdmlError(f"The {entry} is on the {entry.action} list. To take it off, {advice}.")
    return (
        f"Switched off the imported {entry}."
        if entry.source
        else f"Took the {entry} off the {entry.action} list."
    )


def _kind_and_value(command: ChatCommand) -> tuple[str, str]:
    kind, _, value = command.argument.partition(" ")
    if kind.lower() not in KINDS or not value.strip():
        raise SdmlError(f"Say {command.name} KIND VALUE, where KIND is one of {', '.join(KINDS)}.")
    return kind.lower(), value.strip()
