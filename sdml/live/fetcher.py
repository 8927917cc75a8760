"""Making the scheduler's requests, and riding out the API's faults."""

from collections.abc import Collection

from sdml.live.monitor.health import Health
from sdml.live.reply import Reply
from sdml.live.scanner import Scanner
from sdml.live.schedule import followups
from sdml.live.schedule.backlog import Backlog
from sdml.live.schedule.jobs import EVENTS, JobBatch, Timing
from sdml.live.schedule.scheduler import MOST_IDS, can_spare
from sdml.quota import Quota, QuotaSpent
from sdml.sources.stackexchange.api import ApiError, ApiRefused, KeyRefused, Page, StackExchange
from sdml.sources.stackexchange.items import Revision
from sdml.store.database import StorageError
from sdml.store.state.daemon.limiter import Limiter

IDLE_SECONDS = 0.1
LONGEST_PAUSE = 120
REFUSALS_BEFORE_GIVING_UP = 3


class Fetcher:
    def __init__(
        self,
        api: StackExchange,
        limiter: Limiter,
        scanner: Scanner,
        backlog: Backlog,
        health: Health,
        timing: Timing,
    ) -> None:
        self._api = api
        self._limiter = limiter
        self._scanner = scanner
        self._backlog = backlog
        self._health = health
        self._timing = timing
        self._pause = 0.0
        self._unstored: Reply | None = None

    def step(self) -> float:
        """Fetch at most one batch. A reply that the database cannot take is kept, not bought again."""
        quota = self._limiter.quota()
        self._watch(quota)
        if not self._unstored:
            if not (batch := self._backlog.take(quota)):
                return IDLE_SECONDS
            try:
                self._unstored = Reply(batch, self._fetch(batch))
            except QuotaSpent:
                self._backlog.put_back(batch.jobs)
                return IDLE_SECONDS
            except ApiError as error:
                return self._failed(batch, error)
            except Exception:
                self._backlog.put_back(batch.jobs)
                raise
        reply, self._unstored = self._unstored, None
        try:
            self._scanner.scan(reply, quota, self._revisions)
        except StorageError:
            self._unstored = reply
            raise
        except Exception:
            self._postpone(reply.batch)
            raise
        return 0

    def _watch(self, quota: Quota) -> None:
        if quota.spendable:
            self._health.resolve("quota")
        elif "quota" not in self._health.problems():
            effect = "Until then previews are still scored, but full posts and answers go unchecked."
            self._health.report("quota", f"{self._limiter.why_barred(quota)} {effect}")

    def _fetch(self, batch: JobBatch) -> Page:
        if batch.ids:
            page = self._api.threads(batch.site, sorted(batch.ids))
        else:
            page = self._api.activity(batch.site, batch.since, batch.jobs[0].page)
        self._pause = 0
        self._health.count("requests")
        self._health.resolve("api", "key")
        return page

    def _revisions(self, site: str, post_ids: Collection[int]) -> list[Revision]:
        """They only sharpen a score, so the posts are scanned without them if they cannot be had."""
        if not can_spare(self._limiter.quota()):
            return []
        try:
            revisions = self._api.revisions(site, sorted(post_ids)[:MOST_IDS])
        except (ApiError, QuotaSpent) as error:
            self._health.warn("no revisions", site=site, detail=str(error))
            return []
        self._health.count("requests")
        return revisions

    def _failed(self, batch: JobBatch, error: ApiError) -> float:
        """Requeue the batch, and give the pause before the next."""
        if isinstance(error, ApiRefused) and not isinstance(error, KeyRefused):
            self._health.warn("site refused", site=batch.site, detail=str(error))
            hopeless = [
                job
                for job in batch.jobs
                if job.failures >= REFUSALS_BEFORE_GIVING_UP and job.reason != "poll"
            ]
            self._postpone(batch._replace(jobs=[job for job in batch.jobs if job not in hopeless]))
            self._backlog.drop(hopeless)
            self._health.count("dropped", sum(job.reason in EVENTS for job in hopeless))
            return 0
        self._postpone(batch)
        self._health.report(
            "key" if isinstance(error, KeyRefused) else "api", f"{error} sdml keeps retrying."
        )
        self._pause = min(2 * self._pause or self._timing.first_retry, LONGEST_PAUSE)
        return self._pause

    def _postpone(self, batch: JobBatch) -> None:
        now = self._limiter.now()
        self._backlog.put_back([followups.after_failure(job, now, self._timing) for job in batch.jobs])
