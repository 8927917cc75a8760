"""Settings of the review page and of alerts."""

import re
from typing import Annotated

from msgspec import Meta

from sdml.settings.section import Section


class WebSettings(Section, frozen=True, kw_only=True):
    listen: str = "127.0.0.1:8790"
    password: str = ""
    hosts: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:]+\]):[0-9]{1,5}", self.listen) or self.port > 65535:
            raise ValueError("'listen' must be a host and a port, such as 127.0.0.1:8790 or [::1]:8790")

    @property
    def host(self) -> str:
        return self.listen.rpartition(":")[0].strip("[]").lower()

    @property
    def port(self) -> int:
        return int(self.listen.rpartition(":")[2])


class AlertSettings(Section, frozen=True, kw_only=True):
    url: str
    sites: tuple[str, ...] = ()
    min_probability: Annotated[float, Meta(ge=0, le=1)] = 0.5
    max_per_hour: Annotated[int, Meta(ge=1)] = 20
