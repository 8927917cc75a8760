"""Making the scheduler's requests, and riding out the API's faults."""

import time

from sdml.live.monitor.health import Health
from sdml.live.scanner import Scanner
from sdml.live.schedule import followups
from sdml.live.schedule.backlog import Backlog
from sdml.live.schedule.jobs import EVENTS, Batch, Timing
from sdml.quota import Quota, QuotaSpent
from sdml.sources.stackexchange.api import ApiError, ApiRefused, KeyRefused, Page, StackExchange
from sdml.store.database import StorageError
from sdml.store.state.limiter import Limiter, why_spent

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
        self._unstored: tuple[Batch, Page] | None = None

    def step(self) -> None:
        """Make at most one request. A reply that the database cannot take is kept, not bought again."""
        quota = self._limiter.quota()
        self._watch(quota)
        if not self._unstored:
            if not (batch := self._backlog.take(time.time(), quota)):
                self._health.stopping.wait(IDLE_SECONDS)
            elif page := self._fetch(batch):
                self._unstored = batch, page
        if self._unstored:
            (batch, page), self._unstored = self._unstored, None
            try:
                self._scanner.scan(batch, page, quota)
            except StorageError:
                self._unstored = batch, page
                raise
            except Exception:
                self._postpone(batch)
                raise

    def _watch(self, quota: Quota) -> None:
        if quota.spendable:
            self._health.resolve("quota")
        elif "quota" not in self._health.problems():
            effect = "Until then previews are still scored, but full posts and answers go unchecked."
            self._health.report("quota", f"{why_spent(quota)} {effect}")

    def _fetch(self, batch: Batch) -> Page | None:
        try:
            if batch.ids:
                page = self._api.threads(batch.site, sorted(batch.ids))
            else:
                page = self._api.questions(
                    batch.site, sort="activity", order="desc", min=batch.since, page=batch.jobs[0].page
                )
        except QuotaSpent:
            self._backlog.put_back(batch.jobs)
        except ApiError as error:
            self._failed(batch, error)
        except Exception:
            self._backlog.put_back(batch.jobs)
            raise
        else:
            self._pause = 0
            self._health.count("requests")
            self._health.resolve("api", "key")
            return page
        return None

    def _failed(self, batch: Batch, error: ApiError) -> None:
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
            return
        self._postpone(batch)
        self._health.report(
            "key" if isinstance(error, KeyRefused) else "api", f"{error} sdml keeps retrying."
        )
        self._pause = min(2 * self._pause or self._timing.first_retry, LONGEST_PAUSE)
        self._health.stopping.wait(self._pause)

    def _postpone(self, batch: Batch) -> None:
        now = time.time()
        self._backlog.put_back([followups.after_failure(job, now, self._timing) for job in batch.jobs])
