"""Telling one destination, through Apprise, of new flags and of what stops the daemon's work.

Problems come from the daemon's memory, since one of them is a database that cannot be written.
"""

import logging
from collections.abc import Callable, Mapping
from hashlib import blake2b

lazy import apprise

from sdml.clock import HOUR
from sdml.errors import SdmlError
from sdml.review.alerts.herald import Herald
from sdml.review.alerts.message import message
from sdml.review.desk import Desk
from sdml.settings.review import AlertSettings
from sdml.store.state.daemon.daemon_state import Problem

Problems = Callable[[], Mapping[Problem, str]]  # those that stand now

PROBLEMS: dict[Problem, str] = {
    "feed": "the feed has stalled",
    "quota": "the API quota is spent",
    "key": "a key was refused",
    "storage": "the database cannot be written",
    "stalled": "the queue has stopped moving",
    "lost": "a database file had gone missing",
    "refresh": "the nightly refresh failed",
}


class Destination:
    def __init__(
        self,
        desk: Desk,
        settings: AlertSettings,
        number: int,
        started: float,
        problems: Problems,
        page_url: str,
    ) -> None:
        # Its messages can quote the URL, which holds the destination's secret.
        logging.getLogger("apprise").setLevel(logging.CRITICAL + 1)
        self.name = f"alert destination {number}"
        self._apprise = apprise.Apprise()
        if not self._apprise.add(settings.url):
            raise SdmlError(
                f"The url of {self.name} is not one that Apprise knows, such as slack://TokenA/TokenB/TokenC "
                "or json://host/path."
            )
        self._problems, self._page_url = problems, page_url
        self._announced: set[str] = set()
        self._herald = Herald(
            desk,
            blake2b(repr((settings.url, settings.sites)).encode(), digest_size=12).hexdigest(),
            started,
            min_probability=settings.min_probability,
            max_per_hour=settings.max_per_hour,
            sites=settings.sites,
        )

    def step(self, now: float) -> None:
        """Send what is due. Raises `SdmlError` if the destination does not take it."""
        problems = self._problems()
        self._announced &= problems.keys()
        for problem in sorted((problems.keys() & PROBLEMS.keys()) - self._announced):
            # One that comes and goes is told at most once an hour.
            if not self._herald.was_told(problem, within=HOUR, now=now):
                self._send(f"sdml: {PROBLEMS[problem]}", problems[problem])
                self._announced.add(problem)
                self._herald.note([problem], now)
        # One a step is about as fast as chat services allow.
        if wave := self._herald.due(now):
            self._send(*message(wave, self._page_url))
            self._herald.note_told(wave, now)

    def _send(self, title: str, body: str) -> None:
        if not self._apprise.notify(title=title, body=body, notify_type="warning", body_format="text"):
            raise SdmlError("It could not be reached, or it refused the message.")
