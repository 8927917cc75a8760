"""What a fetched page means: new and changed posts to score, deletions, survivors and later looks."""

import time
from collections.abc import Iterator
from itertools import islice
from queue import SimpleQueue
from typing import NamedTuple

from msgspec.structs import replace

from sdml.live import flagging, followups
from sdml.live.backlog import Backlog
from sdml.live.health import Health
from sdml.live.jobs import EVENTS, SWEEPS, Batch, Job, Timing
from sdml.post import Post
from sdml.quota import Quota
from sdml.sources.api_items import Item, posts_of
from sdml.sources.stackexchange import Page
from sdml.store import scanned
from sdml.store.current import CurrentModel
from sdml.store.database import Database
from sdml.store.scanned import Known, Scan

# Threads that wait to be harvested, for each site: ten a day, however busy it is.
HARVEST_SAMPLE = 30


class Fetched(NamedTuple):
    post: Post
    item: Item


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
        site, threads = batch.site, {item.question_id: item for item in page.items}
        fetched = {
            post.key: Fetched(post, each)
            for item in page.items
            for post, each in zip(posts_of(item, site), item.thread, strict=True)
        }
        ids = batch.ids | threads.keys()
        with self._state.read() as connection:
            known = scanned.in_threads(connection, site, ids)
        changed = [post for key, (post, _) in fetched.items() if not _is_same(known.get(key), post)]
        scores = flagging.score(self._model, changed, "full", self._health)
        with self._backlog.traffic() as traffic:
            for _, item in fetched.values():
                traffic.note_post(site, item.id, item.creation_date or 0)
        lagging = _lagging(batch, threads)
        seen_at = {
            job.question_id: job.seen_at for job in reversed(batch.jobs) if job.reason in (*EVENTS, "retry")
        }
        with self._backlog.change(sites=[site], done=batch.jobs) as change:
            # Read again, since a preview may have raised a flag meanwhile.
            now, known = time.time(), scanned.in_threads(change.connection, site, ids)
            scans = [
                Scan(
                    post,
                    score,
                    "full",
                    seen_at.get(post.question_id or 0, now),
                    flagging.flagged_at(known.get(post.key), score.verdict, "full", now),
                )
                for post, score in scores
            ]
            scanned.record(change.connection, scans, now)
            back = [old.id for key, old in known.items() if old.deleted and key in fetched]
            scanned.set_deleted(change.connection, site, back, False)
            if not page.unreadable:
                missing = [old for key, old in known.items() if key not in fetched]
                gone = [old.id for old in missing if _is_gone(old, batch, threads, lagging)]
                scanned.set_deleted(change.connection, site, gone, True)
            change.added += self._first_looks(site, scans, fetched, now)
            change.added += self._next_looks(
                batch, page, quota, lagging, [known[key] for key in known.keys() & fetched.keys()], now
            )
        flagging.announce(scans, known, now, self._backlog, self._health)
        self._health.count("posts", len(scans))
        self._health.count("checked", sum(job.reason in EVENTS for job in batch.jobs))
        if page.unreadable:
            self._health.warn("bad item", site=site, detail="The API sent a post that sdml cannot read.")
        harvested = {job.question_id for job in batch.jobs if job.reason == "harvest"}
        for key, (post, item) in fetched.items():
            if post.question_id in harvested and _has_survived(
                known.get(key), post, item, now - self._timing.harvest
            ):
                self.survivors.put(replace(post, label="ham"))

    def _first_looks(self, site: str, scans: list[Scan], fetched: dict[str, Fetched], now: float) -> set[Job]:
        """The rechecks that newly scored texts call for."""
        timing, room = self._timing, max(HARVEST_SAMPLE - self._backlog.held(site, "harvest"), 0)
        jobs: set[Job] = set()
        unflagged = set()
        for scan in scans:
            item = fetched[scan.post.key].item
            if not scan.post.by_established_author:
                jobs.update(
                    followups.grace(
                        site, item.question_id, active_at=item.last_activity_date, now=now, timing=timing
                    )
                )
            if scan.score.verdict == "spam":
                jobs.update(followups.watch(site, item.question_id, flagged_at=now, now=now, timing=timing))
            elif scan.flagged_at is None:
                unflagged.add(item.question_id)
        sample = islice(unflagged, room)
        return jobs | {Job.later("harvest", site, now + timing.harvest, question_id=each) for each in sample}

    def _next_looks(
        self,
        batch: Batch,
        page: Page,
        quota: Quota,
        lagging: dict[int, Job],
        still_up: list[Known],
        now: float,
    ) -> Iterator[Job]:
        """The jobs that carry on from the batch's own."""
        for job in lagging.values():
            yield replace(job, reason="retry", due_at=now + self._timing.retry_missing)
        if (first := batch.jobs[0]).reason in SWEEPS:
            yield from followups.after_sweep(first, has_more=page.has_more, quota=quota, now=now)
        for watched in {job.question_id for job in batch.jobs if job.reason == "watch"}:
            flags = [
                old.flagged_at or 0
                for old in still_up
                if old.question_id == watched and old.verdict == "spam"
            ]
            yield from followups.watch(
                batch.site, watched, flagged_at=max(flags, default=0), now=now, timing=self._timing
            )


def _is_same(old: Known | None, post: Post) -> bool:
    return old is not None and old.stage == "full" and old.text_hash == post.text_hash


def _lagging(batch: Batch, threads: dict[int, Item]) -> dict[int, Job]:
    """The events, by thread, that the reply does not show yet. Each gets one more try."""
    return {
        job.question_id: job
        for job in batch.jobs
        if job.reason in EVENTS
        and (
            job.question_id not in threads or threads[job.question_id].last_activity_date < job.active_at - 1
        )
    }


def _is_gone(missing: Known, batch: Batch, threads: dict[int, Item], lagging: dict[int, Job]) -> bool:
    if thread := threads.get(missing.question_id):
        return len(thread.answers) >= thread.answer_count
    # A question known only by its preview may just not have reached the API yet.
    asked = any(job.question_id == missing.question_id for job in batch.jobs)
    return asked and (missing.stage == "full" or missing.question_id not in lagging)


def _has_survived(old: Known | None, post: Post, item: Item, since: float) -> bool:
    """Whether the community, and not sdml's own verdict, shows the post to be ordinary."""
    if not old or not _is_same(old, post) or old.flagged_at or old.label or old.seen_at > since:
        return False
    return item.score > 0 or (post.by_established_author and item.score == 0)
