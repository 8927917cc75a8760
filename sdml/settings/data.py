"""Settings of the connection to metasmoke."""

from sdml.settings.section import Section


class MetasmokeSettings(Section, frozen=True, kw_only=True):
    key: str = ""
    url: str = "https://metasmoke.erwaysoftware.com"
    websocket_url: str = ""
    follow: bool = True
    nightly_refresh: bool = True

    def __post_init__(self) -> None:
        if not self.url.startswith(("https://", "http://")):
            raise ValueError("url must start with https:// or http://")
        if self.websocket_url and not self.websocket_url.startswith(("wss://", "ws://")):
            raise ValueError("websocket_url must start with wss:// or ws://")

    @property
    def cable_url(self) -> str:
        """The websocket's address.

        >>> MetasmokeSettings(url="https://metasmoke.example/").cable_url
        'wss://metasmoke.example/cable'
        """
        return self.websocket_url or f"ws{self.url.removeprefix('http').rstrip('/')}/cable"
