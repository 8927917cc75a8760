"""The memory of judged posts as it stands."""

from collections.abc import Callable, Sequence
from contextlib import closing, suppress

from sqlalchemy import select

from sdml.model.bayes import logit
from sdml.model.memory.adviser import Memory, WaveMember
from sdml.model.memory.contacts import Contacts
from sdml.model.memory.entries import Entries
from sdml.model.memory.shelves import Shelves
from sdml.settings.model import ModelSettings
from sdml.store.corpus.labelled import decode_post, posts
from sdml.store.database import Database, Storage, StorageError
from sdml.store.models import prepared
from sdml.store.state.memory import remembered, wave_members
from sdml.store.state.review import labels
from sdml.text.reading import read
from sdml.text.words import Array

# The name of the part of a prepared model that `recent_spam` makes.
PART = f"memory {remembered.FORMAT}"
# A few weeks of the network's spam.
RECENT_SPAM = 5000
# In revisions of the label log.
SMALLEST_PART, LARGEST_PART = 100, 2000


def recent_spam(storage: Storage, through: int) -> Entries:
    """The newest spam among the corpus's rows up to one. Undated posts count as the oldest."""
    spam = select(posts.c.seq).where(posts.c.label == "spam", posts.c.seq <= through)
    newest = spam.order_by(posts.c.created_at.desc(), posts.c.seq.desc()).limit(RECENT_SPAM)
    query = select(posts.c.post).where(posts.c.seq.in_(newest)).order_by(posts.c.created_at, posts.c.seq)
    with storage.corpus.read() as connection:
        found = [decode_post(post) for post in connection.scalars(query)]
    # A report on an established author is mostly about vandalism of an honest post.
    readings = [read(post) for post in found if not post.by_established_author]
    return Entries.of(readings, ["spam"] * len(readings))


class CurrentMemory:
    def __init__(self, storage: Storage, settings: ModelSettings) -> None:
        self._storage = storage
        self._queued = float(logit(min(max(settings.unsure_from, 1e-9), 0.5))) + 0.01
        self._shelves, self._model, self._revision = Shelves(), 0, 0
        self._waves: dict[str, WaveMember] = {}
        self._last_member = 0

    def get(self, model: int, in_ham: Callable[[Sequence[str]], Array], allowed: frozenset[str]) -> Memory:
        """`model` is the number of the active model. Cheap while nothing has changed."""
        with self._storage.state.read() as connection:
            revision = labels.last_revision(connection)
            if (last_member := wave_members.last_number(connection)) != self._last_member:
                self._waves, self._last_member = wave_members.load(connection), last_member
        if revision < self._revision:  # an earlier database was put back
            self._shelves, self._model, self._revision = Shelves(), 0, 0
        if model != self._model:
            with self._storage.models.read() as connection:
                corpus = prepared.load_part(connection, model, PART, Entries)
            self._shelves, self._model = self._shelves.with_corpus(corpus), model
        if revision > self._revision:
            self._catch_up(revision)
        return Memory(Contacts(self._shelves, in_ham, allowed), self._waves, self._queued)

    def _catch_up(self, revision: int) -> None:
        with suppress(StorageError):
            self._save(revision)
        with self._storage.state.read() as connection:
            if not self._revision:
                saved, through = remembered.load(connection)
                self._shelves, self._revision = self._shelves.with_labels(saved), through
            for since in range(self._revision, revision, LARGEST_PART):
                until = min(since + LARGEST_PART, revision)
                entries = remembered.from_log(connection, since, until)
                self._shelves, self._revision = self._shelves.with_labels(entries), until

    def _save(self, revision: int) -> None:
        """Only a shortcut for the next process, so it hardly waits for the database."""
        state = self._storage.state
        with state.read() as connection:
            saved = remembered.saved_through(connection)
        for since in range(saved, revision - SMALLEST_PART + 1, LARGEST_PART):
            until = min(since + LARGEST_PART, revision)
            with state.read() as connection:
                entries = remembered.from_log(connection, since, until)
            with (
                closing(Database(state.path, "state", lock_wait=0.1)) as impatient,
                impatient.write(wait_for_disk=False) as connection,
            ):
                remembered.save(connection, entries, since, until)
