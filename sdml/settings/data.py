"""Settings of the training data's sources."""

from sdml.settings.section import Section


class MetasmokeSettings(Section, frozen=True, kw_only=True):
    key: str = ""
    url: str = "https://metasmoke.erwaysoftware.com"
    nightly_refresh: bool = True
