"""Run the real scheduler and quota arithmetic through simulated days, on a fake clock.

The stand-in's API answers the calls, so it is the one that counts violations.
"""

import argparse
import math
import random
import statistics
from collections import Counter
from dataclasses import dataclass, field

from sdml.clock import DAY, HOUR
from sdml.demo.api import Api, Request
from sdml.demo.network import Network
from sdml.live.schedule import followups
from sdml.live.schedule.jobs import EVENTS, Job, Timing
from sdml.live.schedule.scheduler import Scheduler
from sdml.live.schedule.traffic import SITES, SPAM_SHARES, Traffic
from sdml.quota import KEYED_QUOTA, Quota

START = 1_700_000_000
CALL_SECONDS = 0.5
BACKOFF_SHARE = 0.005  # of replies
SPAM_SHARE = 0.01
SPAM_SUSPECTED, HAM_SUSPECTED = 0.7, 0.01  # by the preview
NEW_USER_SHARE = 0.3


@dataclass
class Day:
    waits: list[float] = field(default_factory=list)
    suspicious_waits: list[float] = field(default_factory=list)
    requests: Counter = field(default_factory=Counter)  # by the weightiest reason in each
    unserved: int = 0
    violations: int = 0


def arrivals(events, swing, rng):
    """Times, sites and whether each is spam. Traffic swings over the day by `swing` of its mean."""
    others = [site for site in SPAM_SHARES if site != followups.POLLED_SITE]
    others += [f"site{rank}.example" for rank in range(SITES - 1 - len(others))]
    rng.shuffle(others)
    zipf = [1 / rank for rank in range(1, SITES)]
    weights = [0.45, *(0.55 * share / sum(zipf) for share in zipf)]
    seconds = rng.choices(
        range(DAY), [1 + swing * math.sin(2 * math.pi * s / DAY) for s in range(DAY)], k=events
    )
    sites = rng.choices([followups.POLLED_SITE, *others], weights, k=events)
    return sorted(
        (START + s + rng.random(), site, rng.random() < SPAM_SHARE)
        for s, site in zip(seconds, sites, strict=True)
    )


def simulate(events, *, defaults, swing=0.0, seed=1, hours=24):
    """A day's first hours, from a cold start. `defaults` adds the reserve, polling and a catch-up at noon."""
    rng, timing, day = random.Random(seed), Timing(), Day()
    coming = [each for each in arrivals(events, swing, rng) if each[0] < START + hours * HOUR + 1][::-1]
    events = len(coming)
    network = Network()
    network.sites = {site: {} for _, site, _ in coming}
    api = Api(network, key=None, quota=KEYED_QUOTA)
    quota = Quota.fresh(keyed=True, reserve=0.1 if defaults else 0, cap=None)
    scheduler = Scheduler(Traffic({}))
    if defaults:
        for job in [
            followups.poll(START, START + timing.first_poll),
            *followups.catch_up(network.sites, START + DAY / 2, START + DAY / 2),
        ]:
            scheduler.add(job)
    spam, now = set(), START
    while now < START + 1.1 * DAY and len(day.waits) < events:
        while coming and coming[-1][0] <= now:
            at, site, is_spam = coming.pop()
            suspected = rng.random() < (SPAM_SUSPECTED if is_spam else HAM_SUSPECTED)
            spam |= {len(coming)} if is_spam else set()
            scheduler.traffic.note_event(site, at)
            reason = "suspicious" if suspected else "event"
            scheduler.add(
                Job(site=site, reason=reason, question_id=len(coming), seen_at=at, due_at=at + timing.settle)
            )
        quota = quota.at(now)
        if not (batch := scheduler.take(now, quota)):
            now += 1
            continue
        api.next_backoff = 10 if rng.random() < BACKOFF_SHARE else None
        reply = api.answer(Request(now, "/2.3/questions", {"site": batch.site, "key": "key"}))
        quota, now = quota.charged(now, paced=True), now + CALL_SECONDS
        quota = quota.answered(
            now, remaining=reply.get("quota_remaining", 0), maximum=KEYED_QUOTA, backoff=reply.get("backoff")
        )
        day.requests[batch.jobs[0].reason] += now < START + DAY
        for job in batch.jobs:
            if job.reason in EVENTS:
                day.waits.append(now - job.seen_at)
                day.suspicious_waits += [now - job.seen_at] * (job.reason == "suspicious")
            for later in follow(job, job.question_id in spam, scheduler, quota, now, rng):
                scheduler.add(later)
    day.unserved, day.violations = events - len(day.waits), len(api.violations)
    return day


def follow(job, is_spam, scheduler, quota, now, rng):
    """The rechecks that the daemon would ask for. Spam is taken to be deleted by its second recheck."""
    thread, when = (job.site, job.question_id), {"now": now, "timing": Timing()}
    if job.reason == "poll":
        return [followups.next_poll(now, quota, now)]
    if job.reason not in EVENTS:
        return []
    if is_spam:
        scheduler.traffic.note_flag(job.site)
        return [
            *followups.watch(*thread, age=0, **when),
            *followups.watch(*thread, age=90, **when),
        ]
    return followups.grace(*thread, age=now - job.seen_at, **when) if rng.random() < NEW_USER_SHARE else []


def p95(values):
    return statistics.quantiles(values, n=20)[-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--swing", type=float, default=0, help="daily swing of traffic, from 0 to 1")
    options = parser.parse_args()
    print(
        "events  settings  suspicious p95   mean    p95  worst  requests  polls  catch-up  lost  violations"
    )
    for events in (10_000, 40_000):
        for defaults in (False, True):
            day = simulate(events, defaults=defaults, swing=options.swing, seed=options.seed)
            print(
                f"{events:6}  {'defaults' if defaults else 'bare':8}  {p95(day.suspicious_waits):12.1f} s"
                f"{statistics.mean(day.waits):5.0f} s{p95(day.waits):5.0f} s{max(day.waits):5.0f} s"
                f"{day.requests.total():10}{day.requests['poll']:7}{day.requests['catch-up']:10}"
                f"{day.unserved:6}{day.violations:12}"
            )


if __name__ == "__main__":
    main()
