"""The scorer as things stand: the active model, plus the verdicts and list entries given since."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field

from sdml.errors import SdmlError
from sdml.model.counts import Counts, add_counts, negated, no_counts
from sdml.model.likelihoods import Likelihoods
from sdml.model.memory.adviser import Memory
from sdml.model.model import Model, ModelRecord
from sdml.model.scorer import Scorer
from sdml.model.vocabulary import teaches, vocabulary_of
from sdml.settings.model import ModelSettings
from sdml.store.current_lists import CurrentLists
from sdml.store.current_memory import CurrentMemory
from sdml.store.database import Database, Storage, StorageError
from sdml.store.models import prepared
from sdml.store.models.starter import load_starter, starter_version
from sdml.store.state.corrections import corrections, last_revision_in
from sdml.store.state.labels import last_revision
from sdml.text.tokens import TOKENIZER

# The counts of this many verdicts are saved, so that a new process need not tokenize them all again.
VERDICTS_BETWEEN_SAVES = 200


@dataclass
class _Since:
    """The change in counts since the model was prepared, up to a revision of the verdicts."""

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
                if record != self._record:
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
        with self._storage.models.read() as connection:
            record = prepared.active_record(connection)
        if not self._settings.starter and (record is None or record.starter):
            raise SdmlError(
                "With starter = false, sdml needs a model of your corpus alone. "
                "Run 'sdml refresh', or 'sdml import', 'sdml analyze' and 'sdml prepare'."
            )
        if record is None or (record.starter_alone and record.starter != self._starter):
            return self._install_starter(record)
        if record.tokenizer != TOKENIZER:
            raise SdmlError("The model is from another release. Run 'sdml analyze' and 'sdml prepare'.")
        return record

    def _install_starter(self, replacing: ModelRecord | None) -> ModelRecord:
        starter = load_starter()
        with self._storage.models.write() as connection:
            if prepared.active_record(connection) == replacing:
                prepared.save_starter_alone(connection, starter)
            active = prepared.active_record(connection)
        assert active
        return active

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
        added, gone = (vocabulary_of([*filter(teaches, some)]) for some in (change.learned, change.unlearned))
        self._since = _Since(revision, add_counts([self._since.counts, added.counts, negated(gone.counts)]))
        if revision - self._saved >= VERDICTS_BETWEEN_SAVES:
            # Only a shortcut, so it never waits for a refresh to finish writing.
            impatient = Database(self._storage.models.path, "models", lock_wait=0)
            with suppress(StorageError), impatient.write() as connection:
                prepared.save_part(connection, record.id, "since", self._since)
                self._saved = revision
            impatient.close()
