"""Typed settings. Each has a working default; `config.example.toml` explains them."""

from pathlib import Path

from msgspec import field
from platformdirs import user_data_path

from sdml.settings.chat import ChatSettings
from sdml.settings.data import MetasmokeSettings
from sdml.settings.live import DaemonSettings, SitesSettings, StackExchangeSettings
from sdml.settings.model import ModelSettings
from sdml.settings.review import AlertSettings, WebSettings
from sdml.settings.section import Section
from sdml.settings.smokedetector import SmokeDetectorSettings


class Settings(Section, frozen=True, kw_only=True):
    database: Path = field(default_factory=lambda: user_data_path("sdml") / "sdml.db")
    stackexchange: StackExchangeSettings = field(default_factory=StackExchangeSettings)
    metasmoke: MetasmokeSettings = field(default_factory=MetasmokeSettings)
    smokedetector: SmokeDetectorSettings = field(default_factory=SmokeDetectorSettings)
    model: ModelSettings = field(default_factory=ModelSettings)
    sites: SitesSettings = field(default_factory=SitesSettings)
    daemon: DaemonSettings = field(default_factory=DaemonSettings)
    web: WebSettings = field(default_factory=WebSettings)
    chat: ChatSettings = field(default_factory=ChatSettings)
    alerts: tuple[AlertSettings, ...] = ()

    @property
    def secrets(self) -> list[str]:
        """What no log or message may show, longest first, since one can hold another."""
        # A browser's cookies include switches such as "1", and hiding those would garble every line.
        cookies = [value for value in self.chat.pasted_cookies.values() if len(value) >= 8]
        keys = self.stackexchange.key, self.metasmoke.key, self.web.password, self.chat.password
        return sorted(filter(None, (*keys, self.chat.cookies, *cookies)), key=len, reverse=True)
