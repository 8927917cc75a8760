"""The jobs that events, fetches and faults give rise to. Pure."""

from collections.abc import Iterable

from msgspec.structs import replace

from sdml.live.schedule.jobs import Job, Timing
from sdml.quota import DAY, Quota

POLLED_SITE = "stackoverflow.com"
POLL_SHARE = 0.04  # of the quota
POLL_OVERLAP = 60
CATCH_UP_OVERLAP = 360
MOST_PAGES = 10
LONGEST_RETRY = 600


def catch_up(sites: Iterable[str], last_event_at: float, now: float) -> list[Job]:
    since = int(max(last_event_at, now - DAY) - CATCH_UP_OVERLAP)
    return [Job.later("catch-up", site, now, active_at=since) for site in sites]


def poll(now: float, delay: float) -> Job:
    return Job.later("poll", POLLED_SITE, now + delay, active_at=int(now - POLL_OVERLAP))


def after_sweep(job: Job, *, has_more: bool, quota: Quota, now: float) -> list[Job]:
    """A sweep's next page, and the next poll. Further pages of either kind count as catching up."""
    jobs = []
    if has_more and job.page < MOST_PAGES:
        jobs.append(Job.later("catch-up", job.site, now, active_at=job.active_at, page=job.page + 1))
    if job.reason == "poll":
        jobs.append(poll(now, max(1 / max(POLL_SHARE * quota.rate(now), 1 / DAY), 60)))
    return jobs


def grace(site: str, question_id: int, *, active_at: float, now: float, timing: Timing) -> list[Job]:
    """A second look at a new user's post, unless its grace period had ended before the first."""
    ends_at = min(active_at, now) + timing.grace
    return [Job.later("grace", site, ends_at, question_id=question_id)] if ends_at > now else []


def watch(site: str, question_id: int, *, flagged_at: float, now: float, timing: Timing) -> list[Job]:
    """The next look at a flagged post: after 1, 3, 9 minutes and so on, for about two days."""
    age = now - flagged_at
    due_at = now + max(2 * age, timing.first_watch)
    return [Job.later("watch", site, due_at, question_id=question_id)] if age < DAY else []


def after_failure(job: Job, now: float, timing: Timing) -> Job:
    """The same job, later. A batch that keeps failing drifts apart, so one bad thread holds up no other."""
    delay = min(timing.first_retry * 2 ** min(job.failures, 20), LONGEST_RETRY)
    spread = job.question_id % 7 / 14 if job.failures >= 3 else 0
    return replace(job, due_at=now + delay * (1 + spread), failures=job.failures + 1)
