"""The time that waits are measured in, which setting the machine's clock does not move.

It starts as Unix time, and then counts the seconds that really pass, in every process that uses one database.
Only across a reboot must it believe the wall clock, and even then it never goes back.
"""

import time
from contextlib import suppress
from pathlib import Path

import msgspec
from sqlalchemy import Connection

from sdml.quota import Quota
from sdml.store import notes
from sdml.store.database import Database

# Both count the time that the machine is asleep: the first on Linux, the second on macOS.
_SINCE_BOOT = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


class _Mark(msgspec.Struct, frozen=True):
    """One moment, by each of the clocks."""

    steady: float
    wall: float
    uptime: float
    boot: str | None


class SteadyClock:
    def __init__(self, state: Database) -> None:
        self._boot = boot_id()
        with state.read() as connection:
            mark, quota = notes.read(connection, "clock", _Mark), notes.read(connection, "quota", Quota)
        wall, uptime = time.time(), time.clock_gettime(_SINCE_BOOT)
        if mark is None:
            steady = wall
        elif self._boot and mark.boot == self._boot and uptime >= mark.uptime:
            steady = mark.steady + uptime - mark.uptime
        else:
            steady = mark.steady + max(wall - mark.wall, 0)
        # Whatever clock the quota was last stored by, that moment is past.
        self._ahead_of_uptime = max(steady, quota.drawn_at if quota else 0) - uptime

    def now(self) -> float:
        return time.clock_gettime(_SINCE_BOOT) + self._ahead_of_uptime

    def to_wall(self, steady: float) -> float:
        """What the wall clock, as it is set now, would have shown at that moment."""
        return steady - self.now() + time.time()

    def from_wall(self, wall: float) -> float:
        return wall - time.time() + self.now()

    def mark(self, connection: Connection) -> None:
        """Store the time, for the next process to carry on from."""
        uptime = time.clock_gettime(_SINCE_BOOT)
        notes.write(
            connection, "clock", _Mark(uptime + self._ahead_of_uptime, time.time(), uptime, self._boot)
        )


def boot_id() -> str | None:
    """What tells this boot of the machine from the last. Only Linux says."""
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return None
