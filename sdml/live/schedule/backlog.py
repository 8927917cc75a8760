"""The scheduler, shared between threads and mirrored in the database so that a crash loses no job."""

import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

from msgspec.structs import replace
from sqlalchemy import Connection

from sdml.live.monitor.flow import Flow
from sdml.live.schedule.jobs import EVENTS, Job, JobBatch, Reason
from sdml.live.schedule.scheduler import Scheduler
from sdml.live.schedule.traffic import Activity, Traffic
from sdml.quota import Quota
from sdml.settings.live import SitesSettings
from sdml.store.database import Database
from sdml.store.state.daemon import jobs
from sdml.store.state.daemon.steady_clock import SteadyClock


@dataclass
class BacklogChange:
    """One transaction. The scheduler hears of it only once it has committed."""

    connection: Connection
    added: list[Job]


class Backlog:
    """Its jobs' times are those of `clock`."""

    def __init__(self, state: Database, clock: SteadyClock, sites: SitesSettings, *, polling: bool) -> None:
        self.clock = clock
        self.fetches = Flow()  # of events, from being stored to being fetched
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
        self._admit([job for job in stored if job.seq not in unwanted])

    @contextmanager
    def change(self, *, sites: Collection[str] = (), done: Sequence[Job] = ()) -> Iterator[BacklogChange]:
        """A write transaction that also stores new jobs, the end of `done` and the activity of `sites`."""
        with self._writing, self._state.write(wait_for_disk=False) as connection:
            change = BacklogChange(connection, [])
            yield change
            with self.traffic() as traffic:
                jobs.put_sites(connection, {site: traffic.activity(site) for site in sites})
            added = [replace(job, seq=next(self._seqs)) for job in change.added]
            jobs.remove_jobs(connection, [job.seq for job in done])
            jobs.add_jobs(connection, {job.seq: job for job in added})
        self.fetches.served(_events(done))
        self._admit(added)

    def _admit(self, stored: Sequence[Job]) -> None:
        self.fetches.entered(_events(stored))
        self.put_back(stored)

    @contextmanager
    def traffic(self) -> Iterator[Traffic]:
        with self._lock:
            yield self._scheduler.traffic

    def network_time(self, steady: float) -> float:
        """That moment by Stack Exchange's clock or, until an event has told its time, by this machine's."""
        with self.traffic() as traffic:
            lead = traffic.network_lead()
        return self.clock.to_wall(steady) if lead is None else steady + lead

    def put_back(self, stored: Sequence[Job]) -> None:
        with self._lock:
            for job in stored:
                self._scheduler.add(job)

    def take(self, quota: Quota) -> JobBatch | None:
        with self._lock:
            return self._scheduler.take(self.clock.now(), quota)

    def shed(self) -> list[Job]:
        with self._lock:
            dropped = self._scheduler.shed(self.clock.now())
        self.drop(dropped)
        return dropped

    def drop(self, taken: Sequence[Job]) -> None:
        if taken:
            with self._writing, self._state.write() as connection:
                jobs.remove_jobs(connection, [job.seq for job in taken])
            self.fetches.given_up(_events(taken))

    def held(self, site: str, reason: Reason) -> int:
        return self._scheduler.held[site, reason]

    def waiting(self) -> tuple[int, float]:
        """How many events wait for their fetch, and how long the oldest has."""
        with self._lock:
            return self.fetches.waiting, self._scheduler.longest_wait(self.clock.now())


def _events(some: Sequence[Job]) -> int:
    return sum(job.reason in EVENTS for job in some)
