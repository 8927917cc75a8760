"""Telling one destination, through Apprise, of new flags and of what stops the daemon's work.

Flags are read from the database, not handed over by the scorer, so alerts can neither block it nor be lost.
Problems come from the daemon's memory, since one of them is a database that cannot be written.
"""

import logging
import re
from collections.abc import Callable, Iterable, Mapping
from hashlib import blake2b

from sdml.errors import SdmlError
from sdml.quota import HOUR
from sdml.review.desk import Desk, Wave
from sdml.review.wording import heading, percent
from sdml.settings.review import AlertSettings
from sdml.store.state import alerts, search
from sdml.store.state.daemon_state import Problem
from sdml.store.state.search import Filter, ScannedPost
from sdml.text.printable import printable

Problems = Callable[[], Mapping[Problem, str]]  # those that stand now

# A flag waits this long for the rest of its wave.
GATHER_SECONDS = 5
# Once a wave is announced, its latecomers go out together, this long after its last message.
FOLLOW_UP_SECONDS = 600
# A flag that could not be sent in this time is no longer news.
GIVE_UP_SECONDS = 24 * HOUR
MOST_PENDING = 300
MOST_LISTED = 10
PROBLEMS: dict[Problem, str] = {
    "feed": "the feed has stalled",
    "quota": "the API quota is spent",
    "key": "a key was refused",
    "storage": "the database cannot be written",
    "refresh": "the nightly refresh failed",
}
# Chat services read these as mentions, links or formatting.
_DEFUSED = str.maketrans("@<>[]`*_~|\\", "＠‹›()'∗‗∼¦⧵")


class Destination:
    def __init__(
        self, desk: Desk, settings: AlertSettings, number: int, started: float, problems: Problems
    ) -> None:
        import apprise

        # Its messages can quote the URL, which holds the destination's secret.
        logging.getLogger("apprise").setLevel(logging.CRITICAL + 1)
        self.name = f"alert destination {number}"
        self._apprise = apprise.Apprise()
        if not self._apprise.add(settings.url):
            raise SdmlError(
                f"The url of {self.name} is not one that Apprise knows, such as slack://TokenA/TokenB/TokenC "
                "or json://host/path."
            )
        self._desk = desk
        self._state = desk.storage.state
        self._settings = settings
        self._id = blake2b(repr((settings.url, settings.sites)).encode(), digest_size=12).hexdigest()
        self._sites = {site.lower() for site in settings.sites}
        self._problems = problems
        self._announced: set[str] = set()
        with self._state.write() as connection:
            self._enrolled_at = alerts.enrol(connection, self._id, started)
        with self._state.read() as connection:
            # The copy in memory keeps a database that cannot be written from repeating a message.
            self._told = alerts.told(connection, self._id)

    def step(self, now: float) -> None:
        """Send what is due. Raises `SdmlError` if the destination does not take it."""
        self._told = {subject: at for subject, at in self._told.items() if at > now - GIVE_UP_SECONDS}
        self._tell_problems(now)
        self._tell_flags(now)

    def _tell_problems(self, now: float) -> None:
        problems = self._problems()
        self._announced &= problems.keys()
        for problem in sorted((problems.keys() & PROBLEMS.keys()) - self._announced):
            # One that comes and goes is told at most once an hour.
            if now - self._told.get(problem, 0) >= HOUR:
                self._send(f"sdml: {PROBLEMS[problem]}", problems[problem], [problem], now)

    def _tell_flags(self, now: float) -> None:
        messages = {at for subject, at in self._told.items() if subject not in PROBLEMS and at > now - HOUR}
        if len(messages) >= self._settings.max_per_hour:
            return
        flags = self._flags(since=max(self._enrolled_at, now - GIVE_UP_SECONDS))
        fresh = [item for item in flags if _subject(item) not in self._told and item.label is None]
        if not fresh:
            return
        recent = [item for item in flags if self._told.get(_subject(item), 0) > now - FOLLOW_UP_SECONDS]
        for wave in self._desk.waves(fresh[:MOST_PENDING] + recent[:MOST_PENDING]):
            just_announced = any(_subject(item) in self._told for item in wave.members)
            if not just_announced and min(item.at for item in wave.members) <= now - GATHER_SECONDS:
                # One message a step, which is about as fast as chat services allow.
                self._send(*message(wave), map(_subject, wave.members), now)
                return

    def _flags(self, since: float) -> list[ScannedPost]:
        settings = self._settings
        with self._state.read() as connection:
            return [
                item
                for item in search.find(connection, Filter(standings=("spam",), since=since))
                if item.p_spam >= settings.min_probability
                and self._desk.settings.sites.covers(item.post.site or "")
                and (not self._sites or item.post.site in self._sites)
            ]

    def _send(self, title: str, body: str, subjects: Iterable[str], now: float) -> None:
        if not self._apprise.notify(title=title, body=body, notify_type="warning", body_format="text"):
            raise SdmlError("It could not be reached, or it refused the message.")
        told = dict.fromkeys(subjects, now)
        self._told |= told
        self._announced |= told.keys() & PROBLEMS.keys()
        with self._state.write() as connection:
            alerts.record(connection, self._id, told, now, keep_from=now - GIVE_UP_SECONDS)


def message(wave: Wave) -> tuple[str, str]:
    """A title and a body in which only the posts' own addresses are links."""
    lines = [
        f"{percent(item.p_spam)} {defuse(heading(item.post))}{' (deleted)' * item.deleted}\n{item.post.link}"
        for item in wave.members[:MOST_LISTED]
    ]
    if len(wave.members) == 1:
        return f"Likely spam on {wave.lead.post.site}", lines[0]
    if unlisted := len(wave.members) - len(lines):
        lines.append(f"and {unlisted} more")
    return f"Spam wave: {wave.summary}, {defuse(wave.reason)}", "\n".join(lines)


def defuse(text: str) -> str:
    """A spammer's words, unable to ping a channel or become a link.

    >>> defuse("@here [buy](https://pills.example)")
    '＠here (buy)(https(:)//pills(.)example)'
    """
    return re.sub(r"\.(?=\w)|:(?=//)", r"(\g<0>)", printable(text[:200]).translate(_DEFUSED))


def _subject(item: ScannedPost) -> str:
    return f"{item.post.key} {item.flagged_at}"
