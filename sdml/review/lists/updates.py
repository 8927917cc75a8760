"""Importing and syncing lists. Either every file is taken or none is."""

import re
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import structlog
from sqlalchemy import Connection

from sdml.clock import DAY, HOUR, MINUTE, has_passed
from sdml.errors import SdmlError
from sdml.lists.exchange import read_export
from sdml.lists.smokedetector import ListFile, read_list
from sdml.settings.smokedetector import SmokeDetectorSettings
from sdml.sources import list_files
from sdml.sources.list_files import OWN, ListText
from sdml.store import notes
from sdml.store.database import Database
from sdml.store.state.lists import list_entries, listings
from sdml.workers import Worker

log = structlog.get_logger()
# The real lists only grow, give or take a few entries. A download that halves a long one was cut on its way.
LONG_LIST, LEAST_KEPT = 20, 0.6
_LAST_SYNC = "lists_synced_at"
_WEB_PAGE = re.compile(r"\s*<(?:!doctype|html|head|body|\?xml)\b", re.IGNORECASE)


class ListUpdate(NamedTuple):
    name: str
    file: ListFile | None  # None for a list that is out of scope
    removed: frozenset[str] = frozenset()  # the keys of stored entries that the file no longer has


def import_lists(state: Database, texts: Iterable[ListText], who: str) -> list[ListUpdate]:
    """A SmokeDetector file takes the place of that list as it was. An export only adds."""
    updates = [_compared(state, text, who) for text in texts]
    sources = [update.file.source for update in updates if update.file and update.file.source]
    if twice := next((source for source in sources if sources.count(source) > 1), None):
        raise SdmlError(f"{twice}.txt was given twice, and each would replace the other.")
    with state.write() as connection:
        _apply(connection, updates)
    return updates


def sync(state: Database, settings: SmokeDetectorSettings) -> list[ListUpdate]:
    updates = []
    try:
        for text, delimited in list_files.download(settings.lists_url):
            updates.append(update := _compared(state, text, ""))
            _check_whole(text, update, delimited)
    except SdmlError as error:
        raise SdmlError(f"{error} The lists were left as they were.") from None
    with state.write() as connection:
        _apply(connection, updates)
        notes.write(connection, _LAST_SYNC, time.time())
    return updates


def last_sync(state: Database) -> float | None:
    """None while the nightly sync is off."""
    with state.read() as connection:
        return notes.read(connection, _LAST_SYNC, float) or None


def drop_imported(state: Database) -> int:
    """Remove every imported entry and stop the nightly sync. Returns how many entries there were."""
    with state.write() as connection:
        notes.write(connection, _LAST_SYNC, 0.0)
        return list_entries.remove_all_imported(connection)


def nightly_sync(state: Database, settings: SmokeDetectorSettings) -> Worker:
    """It fetches nothing until an operator has run `lists sync` once."""

    def step() -> None:
        if (last := last_sync(state)) is not None and has_passed(DAY, since=last, now=time.time()):
            updates = sync(state, settings)
            files = [update.file for update in updates if update.file]
            log.info(
                "lists synced",
                added=sum(len(file.new) for file in files),
                removed=sum(len(update.removed) for update in updates),
                skipped=sum(len(file.skipped) for file in files),
            )

    return Worker("list sync", step, every=MINUTE, longest_retry=3 * HOUR)


def _compared(state: Database, text: ListText, who: str) -> ListUpdate:
    if text.source is None:
        return ListUpdate(text.name, None)
    if text.source == OWN:
        return ListUpdate(text.name, read_export(text.text, who, time.time()))
    with state.read() as connection:
        stored = list_entries.keys_of(connection, text.source)
    if _WEB_PAGE.match(text.text):
        raise SdmlError(f"{text.name} is a web page, and not a list.")
    file = read_list(text.source, text.text, time.time(), stored)
    if stored and not file.lines:
        raise SdmlError(f"{text.name} has no usable entry, and would have emptied its list.")
    return ListUpdate(text.name, file, frozenset(stored - file.lines.keys()))


def _check_whole(text: ListText, update: ListUpdate, delimited: bool) -> None:
    assert update.file
    now = len(update.file.lines)
    before = now - len(update.file.new) + len(update.removed)
    if not text.text.strip():
        raise SdmlError(f"{text.name} came empty.")
    if not text.text.endswith("\n") and (now < before or not delimited):
        raise SdmlError(f"{text.name} ends in the middle of a line, so its download was cut.")
    if before >= LONG_LIST and now < LEAST_KEPT * before:
        raise SdmlError(
            f"{text.name} came with {now:,} entries in the place of {before:,}, so it may have been cut. "
            "If it is right, load it with 'sdml lists import'."
        )


def _apply(connection: Connection, updates: Sequence[ListUpdate]) -> None:
    for _, file, removed in updates:
        if file:
            if file.source == OWN:
                _leave_out_listed(connection, file)
            list_entries.remove_imported(connection, file.source, removed)
            list_entries.add_new(connection, file.new)


def _leave_out_listed(connection: Connection, file: ListFile) -> None:
    """An entry that stands here is not overruled by a file."""
    standing = {each.entry.identity: each for each in listings.own(connection)}
    for entry, _, _ in file.new:
        if (other := standing.get(entry.identity)) and other.entry.action != entry.action:
            reason = f"{other.who} has it on the {other.entry.action} list here"
            file.skip(file.lines.pop(entry.identity), reason, str(entry))
    file.new = [each for each in file.new if each.entry.identity not in standing]
    file.skipped.sort()
