"""Settings of the Stack Exchange chat room."""

import re
from typing import Annotated

from msgspec import Meta

from sdml.settings.section import Section

SMOKEDETECTOR_PREFIX = re.compile(r"(?i)!(!(/.*)?)?|sdc?")


class ChatSettings(Section, frozen=True, kw_only=True):
    room: Annotated[int, Meta(ge=0)] = 0  # zero turns chat off
    url: str = "https://chat.stackexchange.com"
    login_url: str = "https://meta.stackexchange.com"
    email: str = ""
    password: str = ""
    cookies: str = ""
    prefix: str = "sdml"
    privileged: tuple[int, ...] = ()
    min_probability: Annotated[float, Meta(ge=0, le=1)] = 0.5
    max_per_hour: Annotated[int, Meta(ge=1)] = 60

    def __post_init__(self) -> None:
        for name in ("url", "login_url"):
            if not getattr(self, name).startswith(("https://", "http://")):
                raise ValueError(f"{name} must start with https:// or http://")
        if not re.fullmatch(r"[A-Za-z0-9!/$%+=?.]{2,20}", self.prefix):
            raise ValueError("prefix must be 2 to 20 letters, digits or the signs !/$%+=?. with no space")
        if SMOKEDETECTOR_PREFIX.fullmatch(self.prefix):
            raise ValueError("prefix must differ from SmokeDetector's, which are !!/, sd and sdc")
        if self.room and not (self.cookies or (self.email and self.password)):
            raise ValueError("a room needs an account: set email and password, or cookies")
        if self.cookies and not self.pasted_cookies:
            raise ValueError('cookies must be as a browser sends them, such as "acct=...; prov=..."')

    @property
    def pasted_cookies(self) -> dict[str, str]:
        """The cookies by name, from a header as a browser's tools copy it.

        >>> ChatSettings(cookies="Cookie: acct=t=1&s=2; prov=x;").pasted_cookies
        {'acct': 't=1&s=2', 'prov': 'x'}
        """
        return dict(re.findall(r"(?a)([\w.-]+)=([!-:<-~]+)", self.cookies))
