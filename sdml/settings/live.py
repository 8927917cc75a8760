"""Settings of the Stack Exchange connection and the daemon."""

from typing import Literal

from sdml.settings.section import Section


class StackExchangeSettings(Section, frozen=True, kw_only=True):
    key: str = ""
    websocket_url: str = "wss://qa.sockets.stackexchange.com/"
    api_url: str = "https://api.stackexchange.com/2.3"


class SitesSettings(Section, frozen=True, kw_only=True):
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def covers(self, site: str) -> bool:
        return site not in self.exclude and (not self.include or site in self.include)


class DaemonSettings(Section, frozen=True, kw_only=True):
    log_format: Literal["text", "json"] = "text"
