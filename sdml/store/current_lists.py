"""The lists as they stand."""

from sdml.lists.matcher import Lists
from sdml.settings.model import ModelSettings
from sdml.store.database import Storage
from sdml.store.state.rules import all_rules


class CurrentLists:
    def __init__(self, storage: Storage, settings: ModelSettings) -> None:
        self._storage, self._settings = storage, settings

    def get(self) -> Lists:
        with self._storage.state.read() as connection:
            return Lists(tuple(all_rules(connection)))
