"""Settings of SmokeDetector's lists."""

from sdml.settings.section import Section


class SmokeDetectorSettings(Section, frozen=True, kw_only=True):
    lists_url: str = "https://raw.githubusercontent.com/Charcoal-SE/SmokeDetector/master"

    def __post_init__(self) -> None:
        if not self.lists_url.startswith(("https://", "http://")):
            raise ValueError("lists_url must start with https:// or http://")
