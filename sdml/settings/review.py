"""Settings of the review page and of alerts."""

from sdml.settings.section import Section


class WebSettings(Section, frozen=True, kw_only=True):
    listen: str = "127.0.0.1:8790"
    password: str = ""


class AlertSettings(Section, frozen=True, kw_only=True):
    url: str
