"""The scheduler, shared between threads and mirrored in the database so that a crash loses no job."""

import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

from msgspec.structs import replace
from sqlalchemy import Connection

from sdml.live.schedule.jobs import EVENTS, Batch, Job, Reason
from sdml.live.schedule.scheduler import Scheduler
from sdml.live.schedule.traffic import Activity, Traffic
from sdml.quota import Quota
from sdml.settings.live import SitesSettings
from sdml.store.database import Database
from sdml.store.state import jobs


@dataclass
class Change:
    """One transaction. The scheduler hears of it only once it has committed."""

    connection: Connection
    added: list[Job]


class Backlog:
    def __init__(self, state: Database, sites: SitesSettings, *, polling: bool) -> None:
        self._state = state
        self._lock = threading.Lock()
        # Threads queue here rather than at SQLite's lock, where a waiter sleeps for milliseconds at a time.
        self._writing = threading.Lock()
        with state.write() as connection:
            self._scheduler = Scheduler(Traffic(jobs.all_sites(connection, Activity)))
            stored = jobs.all_jobs(connection, Job)
            unwanted = {
                job.seq
                for job in stored
                if not sites.covers(job.site) or (job.reason == "poll" and not polling)
            }
            jobs.remove_jobs(connection, unwanted)
        self._seqs = count(max((job.seq for job in stored), default=0) + 1)
        self.put_back([job for job in stored if job.seq not in unwanted])

    @contextmanager
    def change(self, *, sites: Collection[str] = (), done: Sequence[Job] = ()) -> Iterator[Change]:
        """A write transaction that also stores new jobs, the end of `done` and the activity of `sites`."""
        with self._writing, self._state.write(wait_for_disk=False) as connection:
            change = Change(connection, [])
            yield change
            with self.traffic() as traffic:
                jobs.put_sites(connection, {site: traffic.activity(site) for site in sites})
            added = [replace(job, seq=next(self._seqs)) for job in change.added]
            jobs.remove_jobs(connection, [job.seq for job in done])
            jobs.add_jobs(connection, {job.seq: job for job in added})
        self.put_back(added)

    @contextmanager
    def traffic(self) -> Iterator[Traffic]:
        with self._lock:
            yield self._scheduler.traffic

    def put_back(self, stored: Sequence[Job]) -> None:
        with self._lock:
            for job in stored:
                self._scheduler.add(job)

    def take(self, now: float, quota: Quota) -> Batch | None:
        with self._lock:
            return self._scheduler.take(now, quota)

    def shed(self, now: float) -> list[Job]:
        with self._lock:
            dropped = self._scheduler.shed(now)
        self.drop(dropped)
        return dropped

    def drop(self, taken: Sequence[Job]) -> None:
        if taken:
            with self._writing, self._state.write() as connection:
                jobs.remove_jobs(connection, [job.seq for job in taken])

    def held(self, site: str, reason: Reason) -> int:
        return self._scheduler.held[site, reason]

    def waiting(self, now: float) -> tuple[int, float]:
        """How many events wait for their fetch, and how long the oldest has."""
        with self._lock:
            events = sum(many for (_, reason), many in self._scheduler.held.items() if reason in EVENTS)
            return events, self._scheduler.longest_wait(now)
