"""What a fetched page says of a batch's threads, beside what was stored of them."""

from collections.abc import Mapping

from msgspec.structs import replace

from sdml.live.schedule.jobs import EVENTS, JobBatch
from sdml.post import Post
from sdml.sources.stackexchange.api import Page
from sdml.sources.stackexchange.items import Revision, posts_of
from sdml.store.state.posts.scanned import Known

Stored = Mapping[str, Known]  # by `Post.key`


class Reply:
    def __init__(self, batch: JobBatch, page: Page) -> None:
        self.batch = batch
        self.page = page
        self.threads = {item.question_id: item for item in page.items}
        self.items = {each.id: each for item in page.items for each in item.thread}
        # A migrated question has left this site, and is scanned on the one that it went to.
        here = (item for item in page.items if item.migrated_to is None)
        self.posts = {post.key: post for item in here for post in posts_of(item, batch.site)}
        self.revisions: list[Revision] | None = None  # once they have been asked for
        self.question_ids = batch.ids | self.threads.keys()
        # The events, by thread, that the reply does not show yet. Each gets one more try.
        self.lagging = {
            job.question_id: job
            for job in batch.jobs
            if job.reason in EVENTS and not self._shows(job.question_id, job.active_at)
        }

    def asked(self, reason: str) -> set[int]:
        return {job.question_id for job in self.batch.jobs if job.reason == reason}

    def changed(self, stored: Stored) -> list[Post]:
        """New posts and new texts. Dates cannot tell, since early edits change none."""
        return [post for key, post in self.posts.items() if not _is_same(stored.get(key), post)]

    def restored(self, stored: Stored) -> list[int]:
        return [old.id for key, old in stored.items() if old.deleted and key in self.posts]

    def deleted(self, stored: Stored) -> list[int]:
        if self.page.unreadable:
            return []
        return [old.id for key, old in stored.items() if key not in self.posts and self._is_gone(old)]

    def survivors(self, stored: Stored, seen_by: float) -> list[Post]:
        """The sampled posts that the community, and not sdml's own verdict, has shown to be ordinary."""
        sampled, found = self.asked("harvest"), []
        for key, old in stored.items():
            post = self.posts.get(key)
            if not post or old.question_id not in sampled or old.flagged_at or old.label:
                continue
            votes = self.items[old.id].score
            is_trusted = votes > 0 or (votes == 0 and post.by_established_author)
            if is_trusted and _is_same(old, post) and old.seen_at <= seen_by:
                found.append(replace(post, label="ham"))
        return found

    def _shows(self, question_id: int, active_at: int) -> bool:
        thread = self.threads.get(question_id)
        return thread is not None and thread.last_activity_date >= active_at - 1

    def _is_gone(self, missing: Known) -> bool:
        if thread := self.threads.get(missing.question_id):
            return thread.migrated_to is not None or len(thread.answers) >= thread.answer_count
        # A question known only by its preview may just not have reached the API yet.
        asked = any(job.question_id == missing.question_id for job in self.batch.jobs)
        return asked and (missing.stage == "full" or missing.question_id not in self.lagging)


def _is_same(old: Known | None, post: Post) -> bool:
    """A merge moves answers to another question, where they must be stored anew or be taken for deleted."""
    return old is not None and (old.stage, old.text_hash, old.question_id) == (
        "full",
        post.text_hash,
        post.question_id,
    )
