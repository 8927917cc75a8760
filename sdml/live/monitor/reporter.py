"""Telling the outside how the daemon fares: its stored status and history, /healthz and /metrics."""

import time
from collections.abc import Iterable, Iterator
from typing import get_args
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import msgspec
from prometheus_client import CollectorRegistry, ProcessCollector, make_wsgi_app
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from sdml.clock import DAY, MINUTE, duration
from sdml.live.monitor.health import Count, Health
from sdml.live.schedule.backlog import Backlog
from sdml.live.schedule.jobs import Timing
from sdml.store.database import Storage
from sdml.store.state.daemon import daemon_state
from sdml.store.state.daemon.daemon_state import Problem, Pulse, Status
from sdml.store.state.daemon.limiter import Limiter

HISTORY_DAYS = 30
WARN_OF_UNCHECKED_FROM = 0.05
COUNTS: dict[Count, str] = {
    "events": "Events from the feed, on the sites that are covered",
    "checked": "Events whose threads were fetched",
    "dropped": "Events whose fetch was given up",
    "posts": "New or changed posts scored in full",
    "flags": "Flags raised",
    "requests": "API requests that were answered",
    "bad_frames": "Unreadable frames",
    "set_aside": "Posts that the scorer failed on",
}
FATAL: tuple[Problem, ...] = ("feed", "storage", "worker", "stalled")
LONGEST_STILL_PREVIEWS = 2 * MINUTE
# The scheduler may leave an event for 20 minutes, and the API may ask for a pause of 15.
LONGEST_STILL_FETCHES = 30 * MINUTE
# On a small quota, requests are far apart. This many in a row must then have been missed.
MISSED_REQUESTS = 10


class Reporter(Collector):
    def __init__(
        self, storage: Storage, limiter: Limiter, backlog: Backlog, health: Health, timing: Timing
    ) -> None:
        self._storage = storage
        self._limiter = limiter
        self._backlog = backlog
        self._health = health
        self._timing = timing
        self._quota = limiter.quota()
        self._sampled = health.counts()
        self._sampled_at = time.monotonic()
        self._unchecked_share = 0.0

    def status(self) -> Status:
        """From memory alone, so that it can be had while the database cannot."""
        now, health = time.time(), self._health
        queue, queue_delay = self._backlog.waiting()
        if stall := self._stall():
            health.report("stalled", stall)
        else:
            health.resolve("stalled")
        return Status(
            running=not self._health.stopping.is_set(),
            at=now,
            started_at=now - health.uptime(),
            last_event_at=now - health.feed_age() if health.has_heard else None,
            queue=queue,
            queue_delay=queue_delay,
            quota_remaining=self._quota.remaining,
            quota_max=self._quota.maximum,
            unchecked_share=self._unchecked_share,
            problems=self._health.problems(),
        )

    def _stall(self) -> str | None:
        """Whatever the cause: this is asked by /healthz itself, so it holds if every worker is stuck."""
        if self._health.previews.seconds_still() > LONGEST_STILL_PREVIEWS:
            return f"Events are waiting, and none has been stored for {duration(LONGEST_STILL_PREVIEWS)}."
        rate = self._quota.rate(self._limiter.now())
        longest = max(LONGEST_STILL_FETCHES, min(MISSED_REQUESTS / rate, DAY) if rate > 0 else 0)
        if self._quota.cap != 0 and self._backlog.fetches.seconds_still() > longest:
            return (
                f"Events are waiting, and none has been fetched for over {duration(LONGEST_STILL_FETCHES)}."
            )
        return None

    def store(self) -> None:
        self._quota = self._limiter.quota()
        now, counts = time.time(), self._health.counts()
        new = counts - self._sampled
        is_sample_due = (
            time.monotonic() - self._sampled_at >= self._timing.sample or self._health.stopping.is_set()
        )
        with self._backlog.change() as change:
            events, checked = daemon_state.events_and_checked(change.connection, now - DAY, now)
            events, checked = events + new["events"], checked + new["checked"]
            self._unchecked_share = max(events - checked, 0) / max(events, 1)
            status = self.status()
            daemon_state.write_status(change.connection, status)
            self._limiter.clock.mark(change.connection)
            if is_sample_due:
                pulse = Pulse(
                    at=now,
                    events=new["events"],
                    checked=new["checked"],
                    posts=new["posts"],
                    flags=new["flags"],
                    queue=status.queue,
                    queue_delay=status.queue_delay,
                    feed_age=status.feed_age(now),
                    quota_remaining=status.quota_remaining,
                )
                daemon_state.add_pulse(change.connection, pulse, keep_from=now - HISTORY_DAYS * DAY)
        if is_sample_due:
            self._sampled, self._sampled_at = counts, time.monotonic()
        if status.unchecked_share >= WARN_OF_UNCHECKED_FROM and status.queue_delay > 1800:
            self._health.warn("falling behind", detail=unchecked_in_words(status.unchecked_share))
        for database in self._storage:
            database.check_unchanged()

    def mounts(self) -> dict[str, WSGIApplication]:
        registry = CollectorRegistry()
        registry.register(self)
        ProcessCollector(registry=registry)
        return {"/healthz": self._healthz, "/metrics": make_wsgi_app(registry)}

    def collect(self) -> Iterator[Metric]:
        status, counts = self.status(), self._health.counts()
        for name, meaning in COUNTS.items():
            yield CounterMetricFamily(f"sdml_{name}", meaning, counts[name])
        for gauge, meaning, value in (
            ("feed_age_seconds", "Time since the feed's last event", status.feed_age(status.at)),
            ("queue_events", "Events that wait for their fetch", status.queue),
            ("queue_delay_seconds", "How long the oldest of them has waited", status.queue_delay),
            ("quota_remaining", "API requests left today, as last reported", status.quota_remaining),
            ("quota_max", "API requests allowed a day", status.quota_max),
            ("unchecked_ratio", "Share of the last day's events not fetched", status.unchecked_share),
        ):
            yield GaugeMetricFamily(f"sdml_{gauge}", meaning, value)
        problems = GaugeMetricFamily("sdml_problem", "1 while a problem stands", labels=["kind"])
        for problem in get_args(Problem):
            problems.add_metric([problem], problem in status.problems)
        yield problems

    def _healthz(self, _environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        status = self.status()
        ok = not any(problem in status.problems for problem in FATAL)
        start_response("200 OK" if ok else "503 Service Unavailable", [("Content-Type", "application/json")])
        # Only the kinds of problem: their messages name files, and this page needs no password.
        return [
            msgspec.json.encode(
                {"ok": ok, "feed_age": status.feed_age(status.at), "problems": [*status.problems]}
            )
        ]


def unchecked_in_words(share: float) -> str:
    return (
        f"{share:.0%} of the last day's events have not been fetched. Of those, new questions were judged "
        "by their previews alone, and answers and edits went unchecked."
    )
