"""Keeping the feed connected. This worker only reads the socket, so a slow write never costs a heartbeat."""

from queue import Queue
from typing import NamedTuple

import structlog

from sdml.live.monitor.health import Health
from sdml.live.schedule import followups
from sdml.live.schedule.backlog import Backlog
from sdml.live.schedule.jobs import Job, Timing
from sdml.settings import Settings
from sdml.sources.stackexchange.feed import Event, Feed, FeedDropped, FeedError, FeedUnreachable

log = structlog.get_logger()
LONGEST_RECONNECT = 60
# While the database is locked or full. Past this the socket goes unread, and catching up fills the gap.
MOST_UNSTORED = 50_000


class Arrival(NamedTuple):
    event: Event
    at: float  # by the steady clock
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
        self._timing = timing
        self._feed: Feed | None = None
        self._delay = timing.first_retry / 2
        with backlog.traffic() as traffic:
            heard = max((site.last_event_at for site in traffic.sites.values()), default=0)
        # Where a gap would begin. There is none before the very first connection.
        self._heard_at = heard or (first_run and backlog.clock.from_wall(first_run))

    def step(self) -> float:
        """Connect, or read one event."""
        stall_seconds = self._settings.daemon.stall_seconds
        try:
            if self._feed:
                self._receive(self._feed.next_event(stall_seconds))
            else:
                self._connect()
        except FeedError as error:
            self.close()
            if self._health.stopping.is_set():
                return 0
            if isinstance(error, FeedDropped) and self._health.feed_age() < stall_seconds:
                log.info("reconnecting", detail=str(error))
            else:
                offline = " Is the network down? 'sdml demo' needs none." * isinstance(error, FeedUnreachable)
                self._health.report("feed", f"{error}{offline} sdml keeps retrying.")
            pause, self._delay = self._delay, min(2 * self._delay, LONGEST_RECONNECT)
            return pause
        return 0

    def close(self) -> None:
        feed, self._feed = self._feed, None
        if feed:
            feed.close()

    def _receive(self, event: Event) -> None:
        self._heard_at = now = self._backlog.clock.now()
        self._delay = self._timing.first_retry / 2
        self._health.heard_event()
        if self._settings.sites.covers(event.site):
            with self._backlog.traffic() as traffic:
                is_new = traffic.is_new(event.site, event.question_id, now)
                traffic.note_event(event.site, now, event.active_at)
                traffic.note_post(event.site, event.question_id, now)
            self._health.previews.entered(1)
            self.inbox.put(Arrival(event, now, is_new))

    def _connect(self) -> None:
        url, wanted = self._settings.stackexchange.websocket_url, self._settings.sites
        self._feed = Feed(url, bad_frame=self._skip)
        log.info("listening", feed=url)
        now = self._backlog.clock.now()
        if not self._heard_at:
            self._heard_at = now
            return
        with self._backlog.traffic() as traffic:
            sites = [site for site in {*traffic.sites, *wanted.include} if wanted.covers(site)]
            sites.sort(key=lambda site: -traffic.activity(site).last_event_at)
        # A first page that is still to come has no end date, so it covers this gap too. Later pages do not.
        behind = [site for site in sites if not self._backlog.held(site, "catch-up")]
        since = self._backlog.network_time(self._heard_at)
        for job in followups.catch_up(behind, since, now + self._timing.settle):
            self.inbox.put(job)

    def _skip(self) -> None:
        self._health.count("bad_frames")
        self._health.warn("bad frame", detail="The feed sent a frame that sdml cannot read. It was skipped.")
