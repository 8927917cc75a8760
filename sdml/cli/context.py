"""What every command is handed."""

from functools import cached_property
from pathlib import Path

lazy from sdml.settings import Settings
lazy from sdml.settings.load import find_config, load_settings
lazy from sdml.store.database import Storage


class App:
    """The settings and the databases, each opened when first asked for."""

    def __init__(self, config: Path | None) -> None:
        self._config = config

    @cached_property
    def config_path(self) -> Path | None:
        return find_config(self._config)

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.config_path)

    @cached_property
    def storage(self) -> Storage:
        return Storage(self.settings.database)

    def close(self) -> None:
        if "storage" in vars(self):
            self.storage.close()
