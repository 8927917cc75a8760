"""Typed settings. Each has a working default; `config.example.toml` explains them."""

from pathlib import Path

from msgspec import field
from platformdirs import user_data_path

from sdml.settings.data import MetasmokeSettings
from sdml.settings.live import DaemonSettings, SitesSettings, StackExchangeSettings
from sdml.settings.model import ModelSettings
from sdml.settings.review import AlertSettings, WebSettings
from sdml.settings.section import Section


class Settings(Section, frozen=True, kw_only=True):
    database: Path = field(default_factory=lambda: user_data_path("sdml") / "sdml.db")
    stackexchange: StackExchangeSettings = field(default_factory=StackExchangeSettings)
    metasmoke: MetasmokeSettings = field(default_factory=MetasmokeSettings)
    model: ModelSettings = field(default_factory=ModelSettings)
    sites: SitesSettings = field(default_factory=SitesSettings)
    daemon: DaemonSettings = field(default_factory=DaemonSettings)
    web: WebSettings = field(default_factory=WebSettings)
    alerts: tuple[AlertSettings, ...] = ()
