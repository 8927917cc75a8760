"""Settings of the Stack Exchange connection and the daemon."""

import re
from typing import Annotated, Literal

from msgspec import Meta

from sdml.settings.section import Section

HOST_PATTERN = r"^[a-z0-9-]{1,63}(\.[a-z0-9-]{1,63}){1,4}\Z"


class StackExchangeSettings(Section, frozen=True, kw_only=True):
    key: str = ""
    websocket_url: str = "wss://qa.sockets.stackexchange.com/"
    api_url: str = "https://api.stackexchange.com/2.4"
    quota_reserve: Annotated[float, Meta(ge=0, lt=1)] = 0.1
    max_requests_per_day: Annotated[int, Meta(ge=0)] | None = None

    def __post_init__(self) -> None:
        if not self.websocket_url.startswith(("wss://", "ws://")):
            raise ValueError("websocket_url must start with wss:// or ws://")
        if not self.api_url.startswith(("https://", "http://")):
            raise ValueError("api_url must start with https:// or http://")


class SitesSettings(Section, frozen=True, kw_only=True):
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for site in (*self.include, *self.exclude):
            if not re.match(HOST_PATTERN, site):
                raise ValueError(
                    f"name each site by its host in lower case, like superuser.com, not {site!r}"
                )

    def covers(self, site: str) -> bool:
        return site not in self.exclude and (not self.include or site in self.include)


class DaemonSettings(Section, frozen=True, kw_only=True):
    log_format: Literal["text", "json"] = "text"
    keep_days: Annotated[float, Meta(ge=4, le=3650)] = 7
    stall_seconds: Annotated[float, Meta(ge=1, le=1e6)] = 180
    poll_stack_overflow: bool = True
