"""The slow chores: harvesting ham, expiry, the nightly refresh and the model's age."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from queue import SimpleQueue

import structlog

from sdml.live.monitor.health import Health
from sdml.live.schedule.backlog import Backlog
from sdml.live.schedule.jobs import EVENTS
from sdml.post import Post
from sdml.quota import DAY, HOUR
from sdml.settings import Settings
from sdml.store import notes
from sdml.store.corpus import labelled
from sdml.store.database import Storage, StorageError
from sdml.store.models.prepared import active_model
from sdml.store.state import scanned

log = structlog.get_logger()
EXPIRED_AT_ONCE = 200
STALE_DAYS = 30
REFRESH_HOUR = 3  # local time
LONGEST_REFRESH = 12 * HOUR


class Upkeep:
    def __init__(
        self,
        settings: Settings,
        storage: Storage,
        survivors: SimpleQueue[Post],
        backlog: Backlog,
        health: Health,
    ) -> None:
        self._settings = settings
        self._storage = storage
        self._survivors = survivors
        self._backlog = backlog
        self._health = health

    def step(self) -> None:
        now = time.time()
        self._health.count("dropped", sum(job.reason in EVENTS for job in self._backlog.shed(now)))
        self._expire(now - self._settings.daemon.keep_days * DAY)
        if warning := stale_model(self._storage, now):
            self._health.report("model", warning)
        else:
            self._health.resolve("model")
        self._harvest()

    def _expire(self, before: float) -> None:
        # A little at a time, so that no flag waits behind it.
        while not self._health.stopping.wait(0.05):
            with self._backlog.change() as change:
                if not scanned.expire(change.connection, before, EXPIRED_AT_ONCE):
                    return

    def _harvest(self) -> None:
        if self._survivors.empty():
            return
        try:
            with self._storage.corpus.write() as connection:
                posts = [self._survivors.get() for _ in range(min(self._survivors.qsize(), 1000))]
                known = labelled.find(connection, [post.key for post in posts])
                labelled.add(connection, [post for post in posts if post.key not in known])
        except StorageError as error:
            # An import or a refresh may hold the corpus for minutes, which is no fault.
            self._health.warn("harvest put off", detail=str(error))


def stale_model(storage: Storage, now: float) -> str | None:
    """A warning if the model was built long ago or, with the starter model alone, has long been in use."""
    if model := active_model(storage):
        since = model.created_at
    else:
        with storage.state.read() as connection:
            since = notes.read(connection, "first run", float) or now
    if now - since < STALE_DAYS * DAY:
        return None
    return f"The model is stale: it has not been rebuilt for over {STALE_DAYS} days. Run 'sdml refresh'."


class NightlyRefresh:
    """Runs `sdml refresh` in a process of its own at the lowest priority, so that it never stalls scoring."""

    def __init__(self, config: Path | None, storage: Storage, health: Health) -> None:
        self._command = [
            sys.executable,
            "-P",
            "-m",
            "sdml",
            *(["--config", str(config)] if config else []),
            "refresh",
        ]
        self._state = storage.state
        self._health = health

    def step(self) -> None:
        with self._state.read() as connection:
            last = notes.read(connection, "refreshed", float) or notes.read(connection, "first run", float)
        if last and time.time() >= next_night(last):
            self._refresh()

    def _refresh(self) -> None:
        log.info("refreshing")
        started = time.time()
        with self._state.write() as connection:
            notes.write(connection, "refreshed", started)
        with (
            tempfile.TemporaryFile("w+", errors="replace") as output,
            subprocess.Popen(
                self._command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
            ) as child,
        ):
            os.setpriority(os.PRIO_PROCESS, child.pid, 19)
            while child.poll() is None:
                if self._health.stopping.wait(0.5) or time.time() - started > LONGEST_REFRESH:
                    os.killpg(child.pid, signal.SIGKILL)  # with its workers
                    child.wait()
            output.seek(0)
            outcome = _outcome(output.read())
        if child.returncode == 0:
            self._health.resolve("refresh")
            log.info("refreshed", detail=outcome)
        elif not self._health.stopping.is_set():
            self._health.report("refresh", f"The nightly refresh failed. {outcome}")


def _outcome(output: str) -> str:
    r"""The message that ends a refresh, which can take several lines. After a crash, its last line.

    >>> _outcome("Read 2 posts.\nError: No key.\nNo quota.\n"), _outcome("Traceback:\nMemoryError\n")
    ('No key. No quota.', 'MemoryError')
    """
    ending = re.search(r"(?ms)^Error: (.*)", output) or re.search(r"(?ms)^(Activated .*)", output)
    return " ".join((ending[1] if ending else output.strip().rpartition("\n")[2]).split())


def next_night(after: float) -> float:
    day = time.localtime(after)
    return time.mktime(
        (day.tm_year, day.tm_mon, day.tm_mday + (day.tm_hour >= REFRESH_HOUR), REFRESH_HOUR, 0, 0, 0, 0, -1)
    )
