"""Settings of the training data's sources."""

from sdml.settings.section import Section


class MetasmokeSettings(Section, frozen=True, kw_only=True):
    key: str = ""
    url: str = "https://metasmoke.erwaysoftware.com"
    nightly_refresh: bool = True

    def __post_init__(self) -> None:
        if not self.url.startswith(("https://", "http://")):
            raise ValueError("url must start with https:// or http://")
