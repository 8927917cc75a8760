"""The nightly `sdml refresh`, in a process of the lowest priority so that it never stalls scoring."""

import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import structlog

from sdml.clock import DAY, HOUR, duration
from sdml.live.monitor.health import Health
from sdml.store import notes
from sdml.store.database import Database

log = structlog.get_logger()
REFRESH_HOUR = 3  # local time
LONGEST_REFRESH = 12 * HOUR
# A refresh that brings the machine down must not do so at every start.
MOST_TRIES = 3


class Ending(NamedTuple):
    succeeded: bool
    output: str


# Runs a command to its end. Gives None if the event was set first.
Launch = Callable[[Sequence[str], threading.Event], Ending | None]


class _LastRun(msgspec.Struct, frozen=True):
    at: float  # when the last refresh that ran to its end began
    failure: str | None = None
    tries_since: int = 0  # that were cut short


def run_tethered(command: Sequence[str], stop: threading.Event) -> Ending | None:
    """Run a command, which ends with all of its workers if this process does, even by `kill -9`."""
    deadline = time.monotonic() + LONGEST_REFRESH
    with (
        tempfile.TemporaryFile("w+", errors="replace") as output,
        # The shell waits for its input to close, as it does however we end, and then kills its own group.
        subprocess.Popen(
            ["/bin/sh", "-c", "read _; kill -9 0"], stdin=subprocess.PIPE, process_group=0
        ) as tether,
    ):
        child = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, process_group=tether.pid
        )
        os.setpriority(os.PRIO_PGRP, tether.pid, 19)
        while child.poll() is None and time.monotonic() < deadline and not stop.wait(0.2):
            pass
        is_over = child.returncode is not None
        tether.communicate()
        child.wait()
        output.seek(0)
        said = output.read()
    # A service manager signals every process at once, so the command may have died of our own stop.
    if child.returncode < 0 and stop.wait(0.5):
        return None
    if child.returncode < 0:
        why = f"by signal {-child.returncode}" if is_over else f"after {duration(LONGEST_REFRESH)}"
        return Ending(False, f"It was killed {why}.")
    return Ending(child.returncode == 0, said)


class NightlyRefresh:
    def __init__(self, config: Path | None, state: Database, health: Health, launch: Launch) -> None:
        options = ["--config", str(config)] if config else []
        self._command = [sys.executable, "-P", "-m", "sdml", *options, "refresh"]
        self._state = state
        self._health = health
        self._launch = launch

    def step(self) -> None:
        now = time.time()
        with self._state.read() as connection:
            first_run = notes.read(connection, "first run", float) or now
            last = notes.read(connection, "refresh", _LastRun) or _LastRun(first_run)
        if last.tries_since >= MOST_TRIES:
            last = self._store(_LastRun(now, f"It was cut short {MOST_TRIES} times."))
        # A last run that is days ahead means that the clock was set back.
        elif last.tries_since or now >= next_night(last.at) or last.at > now + DAY:
            last = self._refresh(last, now)
        if last.failure:
            self._health.report("refresh", f"The nightly refresh failed. {last.failure}")
        else:
            self._health.resolve("refresh")

    def _refresh(self, last: _LastRun, now: float) -> _LastRun:
        log.info("refreshing", **({"detail": "The last try was cut short."} if last.tries_since else {}))
        self._store(msgspec.structs.replace(last, tries_since=last.tries_since + 1))
        if (ending := self._launch(self._command, self._health.stopping)) is None:
            log.info("refresh cut short", detail="It runs again when the daemon next starts.")
            return last
        outcome = _outcome(ending.output)
        if ending.succeeded:
            log.info("refreshed", detail=outcome)
        return self._store(_LastRun(now, None if ending.succeeded else outcome))

    def _store(self, run: _LastRun) -> _LastRun:
        with self._state.write() as connection:
            notes.write(connection, "refresh", run)
        return run


def _outcome(output: str) -> str:
    r"""The message that ends a refresh, which can take several lines. After a crash, its last line.

    >>> _outcome("Read 2 posts.\nError: No key.\nNo quota.\n"), _outcome("Traceback:\nMemoryError\n")
    ('No key. No quota.', 'MemoryError')
    """
    ending = re.search(r"(?ms)^Error: (.*)", output) or re.search(r"(?ms)^(Activated .*)", output)
    return (
        " ".join((ending[1] if ending else output.strip().rpartition("\n")[2]).split()) or "It said nothing."
    )


def next_night(after: float) -> float:
    day = time.localtime(after)
    return time.mktime(
        (day.tm_year, day.tm_mon, day.tm_mday + (day.tm_hour >= REFRESH_HOUR), REFRESH_HOUR, 0, 0, 0, 0, -1)
    )
