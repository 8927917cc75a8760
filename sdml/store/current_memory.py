"""The memory of judged posts as it stands."""

from collections.abc import Callable, Sequence

from sdml.model.memory.contacts import Memory
from sdml.store.database import Storage
from sdml.store.state.corrections import judged_contacts
from sdml.text.words import Array


class CurrentMemory:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def get(self, through: int, in_ham: Callable[[Sequence[str]], Array], allowed: frozenset[str]) -> Memory:
        """`through` is the last corpus row that the active model was prepared from."""
        with self._storage.state.read() as connection:
            return Memory(in_ham, allowed, *judged_contacts(connection))
