"""Acting on a fetched page: scoring its new texts, marking deletions and planning later looks."""

import time
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from sdml.live import flagging
from sdml.live.editors import FetchRevisions, find_edits
from sdml.live.harvest import Harvest
from sdml.live.monitor.health import Health
from sdml.live.reply import Reply, Stored
from sdml.live.schedule import followups
from sdml.live.schedule.backlog import Backlog
from sdml.live.schedule.jobs import EVENTS, SWEEPS, Job, Timing
from sdml.quota import Quota
from sdml.store import flags
from sdml.store.current import CurrentModel
from sdml.store.database import Database
from sdml.store.state.posts import scanned
from sdml.store.state.posts.scanned import Scan


class Scanner:
    def __init__(
        self,
        state: Database,
        model: CurrentModel,
        harvest: Harvest,
        backlog: Backlog,
        health: Health,
        timing: Timing,
    ) -> None:
        self._harvest = harvest
        self._state = state
        self._model = model
        self._backlog = backlog
        self._health = health
        self._timing = timing

    def scan(self, reply: Reply, quota: Quota, revisions: FetchRevisions) -> None:
        """Store all that follows from a reply, and the end of its jobs, in one transaction."""
        batch, site, health, clock = reply.batch, reply.batch.site, self._health, self._backlog.clock
        lead = self._backlog.network_time(0)  # of Stack Exchange's clock over the steady one
        with self._state.read() as connection:
            changed = reply.changed(scanned.in_threads(connection, site, reply.question_ids, [*reply.items]))
            earlier = scanned.earlier_texts(connection, site, [post.id or 0 for post in changed])
        edits = find_edits(reply, changed, earlier, revisions)
        scores = flagging.score(self._model, changed, "full", health, [*reply.posts.values()], edits)
        with self._backlog.traffic() as traffic:
            for item in reply.items.values():
                traffic.note_post(site, item.id, (item.creation_date or 0) - lead)
        events = [job for job in batch.jobs if job.reason in (*EVENTS, "retry")]
        seen_at = {job.question_id: clock.to_wall(job.seen_at) for job in reversed(events)}
        with self._backlog.change(sites=[site], done=batch.jobs) as change:
            # Read again, since a preview may have raised a flag meanwhile.
            stored = scanned.in_threads(change.connection, site, reply.question_ids, [*reply.items])
            now = time.time()
            scans = [
                Scan(post, score, "full", seen_at.get(post.question_id or 0, now), edit=edits.get(post.key))
                for post, score in scores
            ]
            outcomes = flags.store(change.connection, scans, now)
            scanned.set_deleted(change.connection, site, reply.restored(stored), False)
            scanned.set_deleted(change.connection, site, reply.deleted(stored), True)
            change.added += self._first_looks(reply, [outcome.scan for outcome in outcomes], lead)
            change.added += self._next_looks(reply, stored, quota, lead)
        flagging.report(outcomes, self._backlog, health)
        health.count("posts", len(scans))
        health.count("checked", sum(job.reason in EVENTS for job in events))
        if reply.page.unreadable:
            health.warn("bad item", site=site, detail="The API sent a post that sdml cannot read.")
        for post in reply.survivors(stored, seen_by=now - self._timing.harvest):
            self._harvest.survivors.put(post)

    def _first_looks(self, reply: Reply, scans: list[Scan], lead: float) -> set[Job]:
        """The rechecks that newly scored texts call for."""
        site, timing, now = reply.batch.site, self._timing, self._backlog.clock.now()
        jobs: set[Job] = set()
        unflagged = set()
        for scan in scans:
            item = reply.items[scan.post.id or 0]
            thread, age = item.question_id, now + lead - item.last_activity_date
            if not scan.post.by_established_author:
                jobs.update(followups.grace(site, thread, age=age, now=now, timing=timing))
            if scan.score.verdict == "spam":
                jobs.update(followups.watch(site, thread, age=0, now=now, timing=timing))
            elif scan.flagged_at is None:
                unflagged.add(thread)
        sample = islice(unflagged, max(self._harvest.sample - self._backlog.held(site, "harvest"), 0))
        return jobs | {Job.later("harvest", site, now + timing.harvest, question_id=each) for each in sample}

    def _next_looks(self, reply: Reply, stored: Stored, quota: Quota, lead: float) -> Iterator[Job]:
        """The jobs that carry on from the batch's own."""
        first, timing, now = reply.batch.jobs[0], self._timing, self._backlog.clock.now()
        if first.reason in SWEEPS and reply.page.has_more:
            oldest = min((thread.last_activity_date for thread in reply.page.items), default=now + lead)
            yield from followups.next_page(first, reached=now + lead - oldest, now=now)
        if first.reason == "poll":
            yield followups.next_poll(now + lead, quota, now)
        for job in reply.lagging.values():
            yield replace(job, reason="retry", due_at=now + timing.retry_missing)
        still_up = [old for key, old in stored.items() if key in reply.posts and old.verdict == "spam"]
        for thread in reply.asked("watch"):
            latest = max((old.flagged_at or 0 for old in still_up if old.question_id == thread), default=0)
            yield from followups.watch(first.site, thread, age=time.time() - latest, now=now, timing=timing)
