"""Which request to make next, if any. Pure: the time and the quota are passed in.

A request serves one site, so the choice is between fetching now and waiting for a fuller batch. A site's
urgency is the delay that its jobs will have suffered by the time its next event is expected. That is high
at once on a quiet site, where waiting would gain nothing, and builds up over a batch on a busy one. A site
is fetched when its urgency passes a price, which is zero while the quota's bucket is nearly full and climbs
as it drains. So the price settles, by itself, where the quota is just spent.
"""

from collections import Counter, defaultdict
from heapq import heappop, heappush
from itertools import count

from sdml.clock import DAY
from sdml.live.schedule.jobs import EVENTS, SWEEPS, WEIGHTS, Job, JobBatch
from sdml.live.schedule.traffic import Traffic
from sdml.quota import Quota

MOST_IDS = 99  # the API takes 100, and one is kept for `_unrepeated`
CACHE_SECONDS = 62
LONGEST_WAIT = 20 * 60
FREE_SHARE = 0.2  # of the bucket, spent at no price
KEPT_SHARE = 0.1  # of the bucket, kept for suspicious previews
TOP_PRICE = 30_000
CATCH_UP_SHARE = 0.05  # of the quota, at most
MOST_DUE_JOBS = 50_000


class _Waiting:
    """A site's due jobs, with the running totals that make its urgency cheap to ask for."""

    def __init__(self) -> None:
        self.jobs: list[Job] = []
        self.weight = self.weighted_start = 0.0
        self.oldest_event = self.oldest_suspicious = float("inf")

    def add(self, job: Job) -> None:
        self.jobs.append(job)
        self.weight += WEIGHTS[job.reason]
        self.weighted_start += WEIGHTS[job.reason] * job.seen_at
        if job.reason in EVENTS:
            self.oldest_event = min(self.oldest_event, job.seen_at)
        if job.reason == "suspicious":
            self.oldest_suspicious = min(self.oldest_suspicious, job.seen_at)


class Scheduler:
    def __init__(self, traffic: Traffic) -> None:
        self.traffic = traffic
        self.held: Counter[tuple[str, str]] = Counter()  # jobs, by site and reason
        self._later: list[tuple[float, int, Job]] = []
        self._order = count()
        self._due: defaultdict[str, _Waiting] = defaultdict(_Waiting)
        self._sweeps: list[Job] = []
        self._asked: dict[tuple[str, frozenset[int], int], float] = {}
        self._caught_up = self._caught_up_at = 0.0  # a second, smaller bucket, kept as what it lacks

    def add(self, job: Job) -> None:
        self.held[_heading(job)] += 1
        heappush(self._later, (job.due_at, next(self._order), job))

    def take(self, now: float, quota: Quota) -> JobBatch | None:
        """The request to make now. Its jobs leave the scheduler: add them again if it fails."""
        self._admit(now)
        if now < quota.ready_at() or (quota.spendable and quota.credit < 1):
            return None
        site = self._most_urgent(now, quota)
        batch = self._threads(site) if site else self._sweep(now, quota)
        if batch is None:
            return None
        self.held.subtract(_heading(job) for job in batch.jobs)
        return self._unrepeated(batch, now)

    def shed(self, now: float) -> list[Job]:
        """Give up the jobs that have waited a day and, past a bound, the oldest of the rest."""
        self._admit(now)
        due = [job for waiting in self._due.values() for job in waiting.jobs] + self._sweeps
        kept = [job for job in due if job.seen_at > now - DAY or job.reason == "poll"]
        if len(kept) > MOST_DUE_JOBS:
            kept.sort(key=lambda job: (job.reason in ("suspicious", *SWEEPS), job.seen_at))
            del kept[:-MOST_DUE_JOBS]
        if len(kept) == len(due):
            return []
        self._due.clear()
        self._sweeps = []
        for job in kept:
            self._make_due(job)
        dropped = list((Counter(due) - Counter(kept)).elements())
        self.held.subtract(_heading(job) for job in dropped)
        return dropped

    def longest_wait(self, now: float) -> float:
        return now - min([now, *(waiting.oldest_event for waiting in self._due.values())])

    def _admit(self, now: float) -> None:
        while self._later and self._later[0][0] <= now:
            self._make_due(heappop(self._later)[2])

    def _make_due(self, job: Job) -> None:
        if job.reason in SWEEPS:
            self._sweeps.append(job)
        else:
            self._due[job.site].add(job)

    def _most_urgent(self, now: float, quota: Quota) -> str | None:
        if not self._due:
            return None
        first = min(self._due, key=lambda site: self._due[site].oldest_suspicious)
        if self._due[first].oldest_suspicious <= now:
            return first
        if not can_spare(quota):
            return None
        price = TOP_PRICE * max(quota.drawn / quota.burst - FREE_SHARE, 0) ** 3
        ranks = []
        for site, waiting in self._due.items():
            horizon = now + self.traffic.seconds_between_events(site)
            urgency = (waiting.weight * horizon - waiting.weighted_start) * self.traffic.spamminess(site)
            ranks.append((now - waiting.oldest_event > LONGEST_WAIT, urgency, site))
        overdue, urgency, site = max(ranks)
        return site if overdue or urgency >= price else None

    def _threads(self, site: str) -> JobBatch:
        jobs = sorted(self._due.pop(site).jobs, key=lambda job: (-WEIGHTS[job.reason], job.seen_at))
        ids = frozenset(list(dict.fromkeys(job.question_id for job in jobs))[:MOST_IDS])
        for job in jobs:
            if job.question_id not in ids:
                self._make_due(job)
        return JobBatch(site, [job for job in jobs if job.question_id in ids], ids)

    def _sweep(self, now: float, quota: Quota) -> JobBatch | None:
        refill = (now - self._caught_up_at) * quota.rate(now) * CATCH_UP_SHARE
        self._caught_up, self._caught_up_at = max(self._caught_up - refill, 0), now
        allowed = [job for job in self._sweeps if job.reason == "poll" or self._caught_up < quota.burst / 4]
        if not allowed or not can_spare(quota):
            return None
        job = max(
            allowed, key=lambda job: (job.reason == "poll", self.traffic.activity(job.site).last_event_at)
        )
        self._sweeps.remove(job)
        self._caught_up += job.reason == "catch-up"
        return JobBatch(job.site, [job], since=job.active_at)

    def _unrepeated(self, batch: JobBatch, now: float) -> JobBatch:
        """A repeat within a minute would get the cached reply, so ask for a spare id or second as well."""
        self._asked = {asked: at for asked, at in self._asked.items() if at > now - CACHE_SECONDS}
        wanted, step = batch, 0
        while (batch.site, batch.ids, batch.since) in self._asked:
            step += 1
            if wanted.ids:
                batch = wanted._replace(ids=wanted.ids | {max(wanted.ids) + step})
            else:
                batch = wanted._replace(since=wanted.since - step)
        self._asked[batch.site, batch.ids, batch.since] = now
        return batch


def _heading(job: Job) -> tuple[str, str]:
    return job.site, job.reason if job.page == 1 else "later page"


def can_spare(quota: Quota) -> bool:
    # What is kept shrinks with what is left, so that the day's last calls are not wasted.
    return not quota.spendable or quota.credit >= 1 + KEPT_SHARE * (min(quota.burst, quota.spendable) - 1)
