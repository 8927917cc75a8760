"""Keeping the feed connected. This worker only reads the socket, so a slow write never costs a heartbeat."""

import time
from queue import Queue
from typing import NamedTuple

import structlog

from sdml.live.monitor.health import Health
from sdml.live.schedule import followups
from sdml.live.schedule.backlog import Backlog
from sdml.live.schedule.jobs import Job, Timing
from sdml.settings import Settings
from sdml.sources.stackexchange.feed import Event, FeedDropped, FeedError, FeedUnreachable, listen

log = structlog.get_logger()
LONGEST_RECONNECT = 60
# While the database is locked or full. Past this the socket goes unread, and catching up fills the gap.
MOST_UNSTORED = 50_000


class Arrival(NamedTuple):
    event: Event
    at: float
    is_new: bool  # the question was just asked, so the event's preview is about what happened


class Listener:
    def __init__(
        self, settings: Settings, backlog: Backlog, health: Health, timing: Timing, first_run: float | None
    ) -> None:
        # Catch-up jobs share the queue so that they are stored before any event that closes their gap.
        self.inbox: Queue[Arrival | Job] = Queue(MOST_UNSTORED)
        self._settings = settings
        self._backlog = backlog
        self._health = health
        self._first_run = first_run
        self._first_delay = self._delay = timing.first_retry / 2

    def step(self) -> None:
        """Read one connection to its end, then wait before the next."""
        health, stall_seconds = self._health, self._settings.daemon.stall_seconds
        url = self._settings.stackexchange.websocket_url
        try:
            for event in listen(
                url, stall_seconds=stall_seconds, subscribed=self._catch_up, bad_frame=self._skip
            ):
                if health.stopping.is_set():
                    return
                self._receive(event, time.time())
        except FeedError as error:
            if health.stopping.is_set():
                return
            if isinstance(error, FeedDropped) and health.feed_age() < stall_seconds:
                log.info("reconnecting", detail=str(error))
            else:
                offline = " Is the network down? 'sdml demo' needs none." * isinstance(error, FeedUnreachable)
                health.report("feed", f"{error}{offline} sdml keeps retrying.")
        health.stopping.wait(self._delay)
        self._delay = min(2 * self._delay, LONGEST_RECONNECT)

    def _receive(self, event: Event, now: float) -> None:
        self._health.last_event_at, self._delay = now, self._first_delay
        self._health.resolve("feed")
        self._health.resolve("worker", worker="feed")
        if self._settings.sites.covers(event.site):
            with self._backlog.traffic() as traffic:
                is_new = traffic.is_new(event.site, event.question_id, now)
                traffic.note_event(event.site, now)
                traffic.note_post(event.site, event.question_id, now)
            self.inbox.put(Arrival(event, now, is_new))

    def _catch_up(self) -> None:
        log.info("listening", feed=self._settings.stackexchange.websocket_url)
        wanted, now = self._settings.sites, time.time()
        with self._backlog.traffic() as traffic:
            heard = [
                self._first_run,
                self._health.last_event_at,
                *(site.last_event_at for site in traffic.sites.values()),
            ]
            sites = [site for site in {*traffic.sites, *wanted.include} if wanted.covers(site)]
            sites.sort(key=lambda site: -traffic.activity(site).last_event_at)
        last_event_at, self._first_run = max(at or 0 for at in heard), self._first_run or now
        # A catch-up that is still to come has no end date, so it covers this gap too.
        behind = [site for site in sites if last_event_at and not self._backlog.held(site, "catch-up")]
        for job in followups.catch_up(behind, last_event_at, now):
            self.inbox.put(job)

    def _skip(self) -> None:
        self._health.count("bad_frames")
        self._health.warn("bad frame", detail="The feed sent a frame that sdml cannot read. It was skipped.")
