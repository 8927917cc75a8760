"""What the daemon says of itself, for `status` and the dashboard."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import msgspec
from filelock import FileLock, Timeout
from sqlalchemy import Column, Connection, Float, Integer, MetaData, Table, func, select

from sdml.clock import duration, has_passed
from sdml.errors import SdmlError
from sdml.store import notes
from sdml.store.database import Database

# "feed": no connection or no events. "quota": spent. "key": refused. "api": failing. "storage": locked or
# full. "model": stale. "refresh": the nightly one failed. "worker": a bug. "stalled": a queue is not moving.
# "lost": a database file had gone, and was started anew.
Problem = Literal["feed", "quota", "key", "api", "storage", "model", "refresh", "worker", "stalled", "lost"]
SILENT_SECONDS = 30


class Status(msgspec.Struct, frozen=True, kw_only=True):
    """Written every few seconds. Times are Unix seconds."""

    running: bool
    at: float
    started_at: float
    last_event_at: float | None
    queue: int  # events whose threads wait to be fetched
    queue_delay: float  # how long the oldest of them has waited
    quota_remaining: int
    quota_max: int
    unchecked_share: float  # of the last day's events, those whose full posts and answers were not read
    problems: dict[Problem, str]  # those that stand now, each with a sentence for the operator

    def feed_age(self, now: float) -> float:
        return now - (self.last_event_at or self.started_at)


class Pulse(msgspec.Struct, frozen=True, kw_only=True):
    """About a minute of the daemon's life: four counts since the last pulse, then four levels."""

    at: float
    events: int
    checked: int  # events whose threads were fetched
    posts: int  # posts scored in full
    flags: int
    queue: int
    queue_delay: float
    feed_age: float
    quota_remaining: int


history = Table(
    "history",
    MetaData(),
    *(Column(each.name, Float if each.type is float else Integer) for each in msgspec.structs.fields(Pulse)),
)


@contextmanager
def sole_daemon(state: Database) -> Iterator[None]:
    """Hold the daemon's lock, which the system releases however the process ends."""
    try:
        held = _lock(state).acquire(timeout=1)
    except Timeout:
        raise SdmlError(f"Another sdml daemon is already running on {state.path}.") from None
    with held:
        yield


def read_status(state: Database) -> Status | None:
    """The last snapshot, or None if no daemon has run here. A killed daemon reads as not running."""
    with state.read() as connection:
        status = notes.read(connection, "status", Status)
    if status is None or not is_daemon_running(state):
        return status and msgspec.structs.replace(status, running=False, problems={})
    if not has_passed(SILENT_SECONDS, since=status.at, now=(now := time.time())):
        return status
    # A daemon that cannot write cannot say so here either.
    silent = f"The daemon has stored nothing for {duration(abs(now - status.at))}. See its log."
    return msgspec.structs.replace(status, running=True, problems=status.problems | {"storage": silent})


def is_daemon_running(state: Database) -> bool:
    try:
        with _lock(state).acquire(blocking=False):
            return False
    except Timeout:
        return True


def write_status(connection: Connection, status: Status) -> None:
    notes.write(connection, "status", status)


def add_pulse(connection: Connection, pulse: Pulse, *, keep_from: float) -> None:
    connection.execute(history.insert().prefix_with("OR REPLACE"), msgspec.structs.asdict(pulse))
    connection.execute(history.delete().where(history.c.at < keep_from))


def events_and_checked(connection: Connection, since: float, until: float) -> tuple[int, int]:
    totals = select(func.total(history.c.events), func.total(history.c.checked))
    events, checked = connection.execute(totals.where(history.c.at.between(since, until))).one()
    return int(events), int(checked)


def _lock(state: Database) -> FileLock:
    return FileLock(f"{state.path}.daemon.lock")
