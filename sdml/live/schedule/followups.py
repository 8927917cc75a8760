"""The jobs that events, fetches and faults give rise to. Pure."""

from collections.abc import Iterable

from msgspec.structs import replace

from sdml.clock import DAY
from sdml.live.schedule.jobs import Job, Timing
from sdml.quota import Quota

POLLED_SITE = "stackoverflow.com"
POLL_SHARE = 0.04  # of the quota
POLL_OVERLAP = 60
CATCH_UP_OVERLAP = 360
MOST_PAGES = 10
LONGEST_RETRY = 600


def catch_up(sites: Iterable[str], since: float, due_at: float) -> list[Job]:
    """`since`, like every time that goes to the API, is by Stack Exchange's clock."""
    return [Job.later("catch-up", site, due_at, active_at=int(since - CATCH_UP_OVERLAP)) for site in sites]


def poll(since: float, due_at: float) -> Job:
    return Job.later("poll", POLLED_SITE, due_at, active_at=int(since - POLL_OVERLAP))


def next_poll(since: float, quota: Quota, now: float) -> Job:
    return poll(since, now + max(1 / max(POLL_SHARE * quota.rate(now), 1 / DAY), 60))


def next_page(job: Job, *, reached: float, now: float) -> list[Job]:
    """More of a sweep that has `reached` so many seconds back. It counts as catching up, even for a poll."""
    if job.page >= MOST_PAGES or reached > DAY:
        return []
    return [Job.later("catch-up", job.site, now, active_at=job.active_at, page=job.page + 1)]


def grace(site: str, question_id: int, *, age: float, now: float, timing: Timing) -> list[Job]:
    """A second look at a new user's post, unless its grace period had ended before the first."""
    left = timing.grace - max(age, 0)
    return [Job.later("grace", site, now + left, question_id=question_id)] if left > 0 else []


def watch(site: str, question_id: int, *, age: float, now: float, timing: Timing) -> list[Job]:
    """The next look at a post that was flagged `age` ago: after 1, 3, 9 minutes and so on, for two days."""
    age = abs(age)  # it is below zero if the clock was set back
    due_at = now + max(2 * age, timing.first_watch)
    return [Job.later("watch", site, due_at, question_id=question_id)] if age < DAY else []


def after_failure(job: Job, now: float, timing: Timing) -> Job:
    """The same job, later. A batch that keeps failing drifts apart, so one bad thread holds up no other."""
    delay = min(timing.first_retry * 2 ** min(job.failures, 20), LONGEST_RETRY)
    spread = job.question_id % 7 / 14 if job.failures >= 3 else 0
    return replace(job, due_at=now + delay * (1 + spread), failures=job.failures + 1)
