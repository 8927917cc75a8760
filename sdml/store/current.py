"""The scorer as things stand: the active model, plus the labels and list entries given since."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field

from sdml.errors import SdmlError
from sdml.model.artifact import Model, ModelRecord
from sdml.model.counts.counts import Counts, add_counts, no_counts
from sdml.model.counts.likelihoods import Likelihoods
from sdml.model.counts.vocabulary import difference
from sdml.model.memory.adviser import Memory
from sdml.model.scorer import Scorer
from sdml.settings.model import ModelSettings
from sdml.store.current_lists import CurrentLists
from sdml.store.current_memory import CurrentMemory
from sdml.store.database import Database, Storage, StorageError
from sdml.store.models import prepared
from sdml.store.models.prepared import suits
from sdml.store.models.starter import load_starter, starter_version
from sdml.store.state.review.corrections import corrections, last_revision_in
from sdml.store.state.review.labels import last_revision

# The counts of this many labels are saved, so that a new process need not tokenize them all again.
LABELS_BETWEEN_SAVES = 200


@dataclass
class _Since:
    """The change in counts since the model was prepared, up to a revision of the labels."""

    revision: int
    counts: Counts = field(default_factory=no_counts)


class CurrentModel:
    def __init__(self, storage: Storage, settings: ModelSettings) -> None:
        self._storage, self._settings = storage, settings
        self._starter = starter_version()
        self.lists, self._memory = CurrentLists(storage, settings), CurrentMemory(storage, settings)
        self._lock = threading.Lock()
        self._state: object = None
        self._record: ModelRecord | None = None

    def get(self) -> Scorer:
        """Cheap while nothing has changed, so call it for each batch."""
        with self._lock:
            record = self._active()
            with self._storage.state.read() as connection:
                revision = last_revision(connection)
            if self._state != (record.id, revision):
                if not self._record or record.id != self._record.id:
                    self._load(record, revision)
                if revision > self._since.revision:
                    self._catch_up(record, revision)
                layers = [self._since.counts] if self._since.revision > self._held else []
                self._likelihoods = Likelihoods(self._model.counts, *layers)
                self._state = record.id, revision
            lists = self.lists.get()
            self._remembered = self._memory.get(record.id, self._likelihoods.in_ham, lists.allowed_contacts)
            settings = self._settings
            return Scorer(
                self._likelihoods,
                self._model.fit,
                settings.prior_spam,
                settings.unsure_from,
                (self._remembered, lists),
            )

    def memory(self) -> Memory:
        self.get()
        return self._remembered

    def _active(self) -> ModelRecord:
        """A running process keeps its model if the active one is unreadable, or is another release's."""
        try:
            with self._storage.models.read() as connection:
                stored = prepared.records(connection)
        except StorageError:
            if self._record:
                return self._record  # the daemon reports the fault, and flags go on
            raise
        active = next((record for record in stored if record.active), None)
        if active and not active.starter_alone and suits(active, self._settings):
            return active
        if self._settings.starter and (not active or active.starter_alone):
            own = (each for each in stored if each.starter_alone and each.starter == self._starter)
            if record := next(own, self._record):
                return record
            return self._install_starter()
        if self._record:
            return self._record
        if self._settings.starter or (active and not active.starter):
            raise SdmlError(
                "The model was made by another release or with other settings. Run 'sdml prepare'."
            )
        raise SdmlError(
            "With starter = false, sdml needs a model of your corpus alone. "
            "Run 'sdml refresh', or 'sdml import', 'sdml analyze' and 'sdml prepare'."
        )

    def _install_starter(self) -> ModelRecord:
        starter = load_starter()
        with self._storage.models.write() as connection:
            return prepared.save_starter_alone(connection, starter)

    def _load(self, record: ModelRecord, revision: int) -> None:
        with self._storage.models.read() as connection:
            model = prepared.load_part(connection, record.id, "model", Model)
            saved = prepared.load_part(connection, record.id, "since", _Since)
        assert model
        with self._storage.state.read() as connection:
            self._held: int = last_revision_in(connection, record)
        if not saved or saved.revision > revision or self._held != record.revision:
            saved = _Since(self._held)
        self._record, self._model, self._since = record, model, saved
        self._saved = self._since.revision

    def _catch_up(self, record: ModelRecord, revision: int) -> None:
        change = corrections(self._storage, self._since.revision, revision, record.through)
        moved = difference(change.learned, change.unlearned)
        self._since = _Since(revision, add_counts([self._since.counts, moved.counts]))
        if revision - self._saved >= LABELS_BETWEEN_SAVES:
            # Only a shortcut, so it never waits for a refresh to finish writing.
            impatient = Database(self._storage.models.path, "models", lock_wait=0)
            with suppress(StorageError), impatient.write() as connection:
                prepared.save_part(connection, record.id, "since", self._since)
                self._saved = revision
            impatient.close()
