"""The background work that rescores stored posts. It reads the database, so any process can set it off."""

import time
from collections.abc import Collection, Sequence

import structlog

from sdml.model.memory.adviser import is_remembered
from sdml.model.memory.entries import authors
from sdml.model.score import reasons
from sdml.post import Post
from sdml.review.looking_back import window
from sdml.review.looking_back.newcomers import Newcomers
from sdml.store import flags, notes
from sdml.store.current import CurrentModel
from sdml.store.database import Database
from sdml.store.state import labels, search
from sdml.store.state.memory import recent, wave_members
from sdml.store.state.scanned import Scan
from sdml.text.copies.minhash import sketch
from sdml.text.reading import read
from sdml.workers import Worker

log = structlog.get_logger()
EVERY = 1
LABELS_AT_ONCE, READ_AT_ONCE = 1000, 500
# Few, so that a preview never waits long for the interpreter.
RESCORED_AT_ONCE = 32
_RANK = {"ham": 0, "unsure": 1, "spam": 2}
# The notes that say how far the label log and the lists have been looked back for.
_LABELS_NOTE, _LISTS_NOTE = "looked back for labels", "looked back for lists"


def looking_back(state: Database, model: CurrentModel) -> list[Worker]:
    work = _LookBack(state, model)
    return [Worker("looking back", work.for_labels_and_waves, EVERY)]


class _LookBack:
    def __init__(self, state: Database, model: CurrentModel) -> None:
        self._state, self._model = state, model
        self._window, self._newcomers = window.Window(state), Newcomers()
        self._raised: set[tuple[int, str]] = set()

    def for_labels_and_waves(self) -> float | None:
        now = time.time()
        arrivals, sketches = self._window.advance(now)
        self._newcomers.add(arrivals, sketches, now)
        if len(arrivals) == window.BLOCK:
            return 0
        self._for_waves(now)
        return self._for_labels(now)

    def _for_waves(self, now: float) -> None:
        members = list(self._newcomers.in_waves(lambda some: self._model.memory().rare(some), now))
        if new := [
            (post, member) for post, member in members if (post.seq, post.text_hash) not in self._raised
        ]:
            with self._state.write(wait_for_disk=False) as connection:
                wave_members.add(connection, {post.key: member for post, member in new})
            self._raise([post.seq for post, _ in new])
            self._raised = {(post.seq, post.text_hash) for post, _ in members}

    def _for_labels(self, now: float) -> float | None:
        with self._state.read() as connection:
            since, last = notes.read(connection, _LABELS_NOTE, int) or 0, labels.last_revision(connection)
            if since >= last:
                return None
            until = min(since + LABELS_AT_ONCE, last)
            changes = labels.changes(connection, since, until)
        # A cleared post that is no longer cleared was holding back the posts like it.
        rows = [change.after for change in changes if change.after and change.after.label == "spam"]
        rows += (change.before for change in changes if change.before and change.before.label == "ham")
        if readings := [read(row.post) for row in rows]:
            names = self._model.memory().rare({contact for each in readings for contact in each.contacts})
            names.update(name for row in rows for name in authors(row.post))
            self._raise(self._window.matching(sketch([each.text for each in readings]), names))
        if any(change.before and change.before.label == "spam" for change in changes):
            self._release(now)
        self._note(_LABELS_NOTE, until)
        return 0 if until < last else None

    def _raise(self, seqs: Collection[int]) -> None:
        """Store the new scores that move posts up. Only a person takes a waiting post out of the queue."""
        newest_first = sorted(seqs, reverse=True)
        for start in range(0, len(seqs), RESCORED_AT_ONCE):
            with self._state.read() as connection:
                stored = dict(recent.undecided(connection, newest_first[start : start + RESCORED_AT_ONCE]))
            ranks = {post.key: _RANK[verdict] for post, verdict in stored.items()}
            scans = self._rescore([post for post, verdict in stored.items() if verdict != "spam"])
            self._store([scan for scan in scans if _RANK[scan.score.verdict] > ranks[scan.post.key]])

    def _release(self, now: float) -> None:
        """Let go of the waiting posts that a spam label, now taken back, had raised."""
        waiting = search.Filter(standings=("spam", "unsure"), label="none", since=now - window.SECONDS)
        with self._state.read() as connection:
            items = [item for item in search.find(connection, waiting) if any(map(is_remembered, item.clues))]
        for start in range(0, len(items), RESCORED_AT_ONCE):
            self._store(self._rescore([item.post for item in items[start : start + RESCORED_AT_ONCE]]))

    def _rescore(self, posts: Sequence[Post]) -> list[Scan]:
        return flags.rescore(self._state, self._model.get(), posts) if posts else []

    def _store(self, scans: Sequence[Scan]) -> None:
        for (post, score, *_), event in flags.update(self._state, scans, "look-back") if scans else ():
            if event in ("flag", "withdrawn"):
                details = {"site": post.site, "link": post.link, "p_spam": round(score.p_spam, 4)}
                log.info(event, **details, stage="look-back", clues=reasons(score.clues))

    def _note(self, name: str, position: int) -> None:
        with self._state.write(wait_for_disk=False) as connection:
            notes.write(connection, name, position)
