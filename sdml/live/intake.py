"""Storing what the feed brings: each event's preview is scored, and its fetch is queued."""

import time
from contextlib import suppress
from queue import Empty, Queue

from sdml.live import flagging
from sdml.live.listener import Arrival
from sdml.live.monitor.health import Health
from sdml.live.schedule.backlog import Backlog
from sdml.live.schedule.jobs import Job, Timing
from sdml.model.score import Score
from sdml.store import flags
from sdml.store.current import CurrentModel
from sdml.store.state.posts import scanned
from sdml.store.state.posts.scanned import Known, Scan

SUSPICIOUS_FROM = 0.1
MOST_AT_ONCE = 200


class Intake:
    def __init__(
        self,
        inbox: Queue[Arrival | Job],
        model: CurrentModel,
        backlog: Backlog,
        health: Health,
        timing: Timing,
    ) -> None:
        self._inbox = inbox
        self._model = model
        self._backlog = backlog
        self._health = health
        self._timing = timing
        self._unstored: list[Arrival | Job] = []

    def step(self) -> None:
        """Take in what has arrived. After a failure, the next step tries the same events again."""
        with suppress(Empty):
            while len(self._unstored) < MOST_AT_ONCE:
                self._unstored.append(self._inbox.get(block=not self._unstored, timeout=0.2))
        if self._unstored:
            arrivals = [each for each in self._unstored if isinstance(each, Arrival)]
            self._store(arrivals, [each for each in self._unstored if isinstance(each, Job)])
            self._unstored = []

    def _store(self, arrivals: list[Arrival], catch_ups: list[Job]) -> None:
        previews = [arrival.event.preview for arrival in arrivals]
        scores = dict(flagging.score(self._model, previews, "preview", self._health))
        sites = {arrival.event.site for arrival in arrivals}
        known: dict[str, Known] = {}
        scans: dict[str, Scan] = {}
        with self._backlog.change(sites=sites) as change:
            for site in sites:
                ids = [event.question_id for event, *_ in arrivals if event.site == site]
                known |= scanned.in_threads(change.connection, site, ids)
            for arrival, post in zip(arrivals, previews, strict=True):
                score, old = scores.get(post), known.get(post.key)
                # Any other event may be an answer or a bump, of which the preview says nothing.
                is_news = (
                    (old.stage == "preview" and old.text_hash != post.text_hash) if old else arrival.is_new
                )
                if is_news and score:
                    scans[post.key] = Scan(post, score, "preview", self._backlog.clock.to_wall(arrival.at))
                change.added.append(self._job(arrival, score))
            change.added += catch_ups
            outcomes = flags.store(change.connection, list(scans.values()), time.time())
        self._health.previews.served(len(arrivals))
        self._health.count("events", len(arrivals))
        flagging.report(outcomes, self._backlog, self._health)

    def _job(self, arrival: Arrival, preview: Score | None) -> Job:
        suspicious = preview is not None and (preview.verdict != "ham" or preview.p_spam >= SUSPICIOUS_FROM)
        return Job(
            site=arrival.event.site,
            question_id=arrival.event.question_id,
            reason="suspicious" if suspicious else "event",
            seen_at=arrival.at,
            due_at=arrival.at + self._timing.settle,
            active_at=arrival.event.active_at,
        )
