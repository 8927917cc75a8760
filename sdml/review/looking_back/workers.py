"""The background work that looks back. It follows the database, so any process can set it off."""

import time

from sdml.lists.matching.matcher import Lists
from sdml.model.memory.adviser import is_remembered
from sdml.model.memory.entries import authors
from sdml.review.looking_back import window
from sdml.review.looking_back.newcomers import Newcomers
from sdml.review.looking_back.rescoring import Rescorer
from sdml.store import notes
from sdml.store.current import CurrentModel
from sdml.store.database import Database
from sdml.store.state.lists import list_entries
from sdml.store.state.memory import recent, wave_members
from sdml.store.state.review import labels
from sdml.text.copies.minhash import sketch
from sdml.text.reading import read
from sdml.workers import Worker

EVERY = 1
LABELS_AT_ONCE, READ_AT_ONCE = 1000, 300
# These notes say how far the look-back has come, so that it also covers what happened while nothing ran.
_LAST_LABEL, _LAST_ENTRY = "looked back for label", "looked back for list entry"


def looking_back(state: Database, model: CurrentModel) -> list[Worker]:
    return [Worker("looking back", _LookBack(state, model).step, EVERY)]


class _LookBack:
    def __init__(self, state: Database, model: CurrentModel) -> None:
        self._state, self._model, self._rescorer = state, model, Rescorer(state, model)
        self._window, self._newcomers = window.Window(state), Newcomers()
        self._stamps: dict[int, int] = {}
        # While new list entries are being tried: those, the last one's id, and the posts that are left.
        self._entries, self._last_entry, self._unread = Lists(), 0, list[int]()

    def step(self) -> float | None:
        """A little of each kind of work. It asks for no pause while some is left."""
        now = time.time()
        arrivals, sketches = self._window.advance(now)
        self._newcomers.add(arrivals, sketches, now)
        if len(arrivals) == window.BLOCK:
            return 0
        self._for_waves(now)
        return 0 if self._for_labels(now) | self._for_lists(now) else None

    def _for_waves(self, now: float) -> None:
        if new := self._newcomers.in_waves(lambda some: self._model.memory().rare(some), now):
            with self._state.write(wait_for_disk=False) as connection:
                wave_members.add(connection, {post.key: member for post, member in new})
            self._rescorer.promote([post.seq for post, _ in new])
        self._newcomers.note_raised(post for post, _ in new)

    def _for_labels(self, now: float) -> bool:
        with self._state.read() as connection:
            since, last = notes.read(connection, _LAST_LABEL, int) or 0, labels.last_revision(connection)
            if since >= last:
                return False
            until = min(since + LABELS_AT_ONCE, last)
            changes = labels.changes(connection, since, until)
        rows = [change.after for change in changes if change.after and change.after.label == "spam"]
        # A post that is no longer cleared was holding back those like it.
        rows += (change.before for change in changes if change.before and change.before.label == "ham")
        if readings := [read(row.post) for row in rows]:
            names = self._model.memory().rare({contact for each in readings for contact in each.contacts})
            names.update(name for row in rows for name in authors(row.post))
            self._rescorer.promote(self._window.matching(sketch([each.text for each in readings]), names))
        if any(change.before and change.before.label == "spam" for change in changes):
            self._rescorer.release(now - window.SECONDS, is_remembered)
        self._note(_LAST_LABEL, until)
        return until < last

    def _for_lists(self, now: float) -> bool:
        if not self._unread:
            self._notice_list_changes(now)
        if self._unread:
            with self._state.read() as connection:
                stored = recent.undecided(connection, self._unread[:READ_AT_ONCE])
            hits = [seq for seq, (post, _) in stored.items() if self._entries.matching(read(post))]
            self._rescorer.promote(hits)
            del self._unread[:READ_AT_ONCE]
            if not self._unread:
                self._note(_LAST_ENTRY, self._last_entry)
        return bool(self._unread)

    def _notice_list_changes(self, now: float) -> None:
        with self._state.read() as connection:
            stamps = list_entries.stamps(connection)
            stamps.pop(list_entries.HITS_SHARD, None)
            if stamps == self._stamps:
                return
            added = list_entries.added_since(connection, notes.read(connection, _LAST_ENTRY, int) or 0)
            wanted = [entry for entry in added if entry.action != "allow"]
            unread = recent.undecided_since(connection, now - window.SECONDS) if wanted else []
        self._model.lists.settled()
        self._rescorer.release(
            now - window.SECONDS, lambda clue: clue.kind.startswith(("blocked", "watched"))
        )
        if unread:
            self._entries, self._last_entry, self._unread = Lists.of(wanted), added[-1].id, unread
        elif added:
            self._note(_LAST_ENTRY, added[-1].id)
        self._stamps = stamps

    def _note(self, name: str, position: int) -> None:
        with self._state.write(wait_for_disk=False) as connection:
            notes.write(connection, name, position)
