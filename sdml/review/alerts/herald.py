"""Choosing what to tell one audience next, and remembering what it has been told.

Flags are read from the database, not handed over by the scorer, so alerts can neither block it nor be lost.
"""

from collections.abc import Collection, Iterable
from itertools import islice

from sdml.clock import DAY, HOUR, has_passed
from sdml.review.desk import Desk, Wave
from sdml.store.state.posts import search
from sdml.store.state.posts.search import Filter, ScannedPost
from sdml.store.state.review import alerts

# A flag waits this long for the rest of its wave.
GATHER_SECONDS = 5
# Once a wave is announced, its latecomers go out together, this long after its last message.
FOLLOW_UP_SECONDS = 600
# A flag that could not be sent in this time is no longer news.
GIVE_UP_SECONDS = DAY
MOST_PENDING = 300


class Herald:
    """`audience` names it in the database. It is told of flags raised since it was first `started`."""

    def __init__(
        self,
        desk: Desk,
        audience: str,
        started: float,
        *,
        min_probability: float,
        max_per_hour: int,
        sites: Collection[str] = (),
    ) -> None:
        self._desk, self._state, self._audience = desk, desk.storage.state, audience
        self._min_probability, self._max_per_hour = min_probability, max_per_hour
        self._sites = {site.lower() for site in sites}
        with self._state.write() as connection:
            self._enrolled_at = alerts.enrol(connection, audience, started)
            # The copy in memory keeps a database that cannot be written from repeating a message.
            self._told = alerts.told(connection, audience)

    def due(self, now: float) -> Wave | None:
        """The next flag or wave to tell. It stays due, also after a restart, until `note_told` has it."""
        self._enrolled_at = min(self._enrolled_at, now)  # the clock may have been set back
        flags = self._flags(since=max(self._enrolled_at, now - GIVE_UP_SECONDS))
        fresh = [item for item in flags if _subject(item) not in self._told and not item.is_judged]
        if not fresh or self._is_at_its_cap(now):
            return None
        recent = [item for item in flags if self.was_told(_subject(item), within=FOLLOW_UP_SECONDS, now=now)]
        for wave in self._desk.waves(fresh[:MOST_PENDING] + recent[:MOST_PENDING]):
            just_announced = any(_subject(item) in self._told for item in wave.members)
            gathered = any(has_passed(GATHER_SECONDS, since=item.at, now=now) for item in wave.members)
            if gathered and not just_announced:
                return wave
        return None

    def note_told(self, wave: Wave, now: float) -> None:
        self.note(map(_subject, wave.members), now)

    def was_told(self, subject: str, *, within: float, now: float) -> bool:
        return subject in self._told and not has_passed(within, since=self._told[subject], now=now)

    def note(self, subjects: Iterable[str], now: float) -> None:
        told = dict.fromkeys(subjects, now)
        forgotten = max(len(self._told) - alerts.MOST_REMEMBERED, 0)
        self._told = dict(islice(self._told.items(), forgotten, None)) | told
        with self._state.write() as connection:
            alerts.record(connection, self._audience, told, now)

    def _is_at_its_cap(self, now: float) -> bool:
        messages = {at for subject, at in self._told.items() if "/" in subject}  # only a flag's has a slash
        return sum(not has_passed(HOUR, since=at, now=now) for at in messages) >= self._max_per_hour

    def _flags(self, since: float) -> list[ScannedPost]:
        with self._state.read() as connection:
            return [
                item
                for item in search.find(connection, Filter(standings=("spam",), since=since))
                if item.p_spam >= self._min_probability
                and self._desk.settings.sites.covers(item.post.site or "")
                and (not self._sites or item.post.site in self._sites)
            ]


def _subject(item: ScannedPost) -> str:
    return f"{item.post.key} {item.flagged_at}"
