"""Acting on a fetched page: scoring its new texts, marking deletions and planning later looks."""

import time
from collections.abc import Iterator
from itertools import islice
from queue import SimpleQueue

from msgspec.structs import replace

from sdml.live import flagging
from sdml.live.monitor.health import Health
from sdml.live.reply import Reply, Stored
from sdml.live.schedule import followups
from sdml.live.schedule.backlog import Backlog
from sdml.live.schedule.jobs import EVENTS, SWEEPS, Batch, Job, Timing
from sdml.post import Post
from sdml.quota import Quota
from sdml.sources.stackexchange.api import Page
from sdml.store.current import CurrentModel
from sdml.store.database import Database
from sdml.store.state import scanned
from sdml.store.state.scanned import Scan

# Threads that wait to be harvested, for each site: ten a day, however busy it is.
HARVEST_SAMPLE = 30


class Scanner:
    def __init__(
        self, state: Database, model: CurrentModel, backlog: Backlog, health: Health, timing: Timing
    ) -> None:
        self.survivors: SimpleQueue[Post] = SimpleQueue()  # ordinary ham, on its way to the corpus
        self._state = state
        self._model = model
        self._backlog = backlog
        self._health = health
        self._timing = timing

    def scan(self, batch: Batch, page: Page, quota: Quota) -> None:
        """Store all that follows from a reply, and the end of its jobs, in one transaction."""
        reply, site, health = Reply(batch, page), batch.site, self._health
        with self._state.read() as connection:
            changed = reply.changed(scanned.in_threads(connection, site, reply.question_ids))
        scores = flagging.score(self._model, changed, "full", health)
        with self._backlog.traffic() as traffic:
            for item in reply.items.values():
                traffic.note_post(site, item.id, item.creation_date or 0)
        events = [job for job in batch.jobs if job.reason in (*EVENTS, "retry")]
        seen_at = {job.question_id: job.seen_at for job in reversed(events)}
        with self._backlog.change(sites=[site], done=batch.jobs) as change:
            # Read again, since a preview may have raised a flag meanwhile.
            stored = scanned.in_threads(change.connection, site, reply.question_ids)
            now, scans = time.time(), []
            for post, score in scores:
                flagged_at = flagging.flagged_at(stored.get(post.key), score.verdict, "full", now)
                scans.append(Scan(post, score, "full", seen_at.get(post.question_id or 0, now), flagged_at))
            scanned.record(change.connection, scans, now)
            scanned.set_deleted(change.connection, site, reply.restored(stored), False)
            scanned.set_deleted(change.connection, site, reply.deleted(stored), True)
            change.added += self._first_looks(reply, scans, now)
            change.added += self._next_looks(reply, stored, quota, now)
        flagging.announce(scans, stored, now, self._backlog, health)
        health.count("posts", len(scans))
        health.count("checked", sum(job.reason in EVENTS for job in events))
        if page.unreadable:
            health.warn("bad item", site=site, detail="The API sent a post that sdml cannot read.")
        for post in reply.survivors(stored, seen_by=now - self._timing.harvest):
            self.survivors.put(post)

    def _first_looks(self, reply: Reply, scans: list[Scan], now: float) -> set[Job]:
        """The rechecks that newly scored texts call for."""
        site, timing = reply.batch.site, self._timing
        jobs: set[Job] = set()
        unflagged = set()
        for scan in scans:
            item = reply.items[scan.post.id or 0]
            thread, active_at = item.question_id, item.last_activity_date
            if not scan.post.by_established_author:
                jobs.update(followups.grace(site, thread, active_at=active_at, now=now, timing=timing))
            if scan.score.verdict == "spam":
                jobs.update(followups.watch(site, thread, flagged_at=now, now=now, timing=timing))
            elif scan.flagged_at is None:
                unflagged.add(thread)
        sample = islice(unflagged, max(HARVEST_SAMPLE - self._backlog.held(site, "harvest"), 0))
        return jobs | {Job.later("harvest", site, now + timing.harvest, question_id=each) for each in sample}

    def _next_looks(self, reply: Reply, stored: Stored, quota: Quota, now: float) -> Iterator[Job]:
        """The jobs that carry on from the batch's own."""
        first, timing = reply.batch.jobs[0], self._timing
        if first.reason in SWEEPS:
            yield from followups.after_sweep(first, has_more=reply.page.has_more, quota=quota, now=now)
        for job in reply.lagging.values():
            yield replace(job, reason="retry", due_at=now + timing.retry_missing)
        still_up = [old for key, old in stored.items() if key in reply.posts and old.verdict == "spam"]
        for thread in reply.asked("watch"):
            latest = max((old.flagged_at or 0 for old in still_up if old.question_id == thread), default=0)
            yield from followups.watch(first.site, thread, flagged_at=latest, now=now, timing=timing)
