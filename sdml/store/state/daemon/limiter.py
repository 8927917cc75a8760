"""The one limiter of API calls, shared by every process that uses the database."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout
from msgspec.structs import replace

from sdml.clock import duration
from sdml.quota import BACKOFF_MARGIN, LONGEST_BAN, Quota, QuotaSpent, Turn
from sdml.settings.live import StackExchangeSettings
from sdml.store import notes
from sdml.store.database import Database
from sdml.store.state.daemon.steady_clock import SteadyClock


class Limiter:
    """Lets one call out at a time, so that no call can cross the reply that asks for a backoff.

    Only the daemon is `paced`: a command's calls go as fast as is allowed, and slow the daemon's pace.
    `patience` is the longest that a caller will wait for its turn, in seconds.
    """

    def __init__(
        self,
        state: Database,
        settings: StackExchangeSettings,
        *,
        paced: bool = False,
        patience: float = LONGEST_BAN + BACKOFF_MARGIN,
    ) -> None:
        self.clock = SteadyClock(state)
        self._state = state
        self._patience = patience
        self._paced = paced
        self._fresh = Quota.fresh(
            keyed=bool(settings.key), reserve=settings.quota_reserve, cap=settings.max_requests_per_day
        )
        self._unsaved: Quota | None = None

    def now(self) -> float:
        return self.clock.now()

    def quota(self) -> Quota:
        with self._state.read() as connection:
            known = self._unsaved or notes.read(connection, "quota", Quota) or self._fresh
        if known.keyed != self._fresh.keyed:
            known = replace(self._fresh, paused_until=known.paused_until, next_call_at=known.next_call_at)
        return replace(known, reserve=self._fresh.reserve, cap=self._fresh.cap).at(self.now())

    @contextmanager
    def turn(self) -> Iterator[Turn]:
        """Wait out any backoff, and hold off other callers. Raises `QuotaSpent` rather than wait long."""
        with self._when_clear() as quota:
            turn = Turn(quota.charged(self.now(), paced=self._paced))
            self._save(turn.quota)
            try:
                yield turn
            finally:
                # Should the database be locked or full, this process at least remembers the backoff.
                self._unsaved = turn.quota
                self._save(turn.quota)

    def saved_filter(self, fields: str) -> str | None:
        with self._state.read() as connection:
            return notes.read(connection, f"filter {fields}", str)

    def save_filter(self, fields: str, name: str) -> None:
        with self._state.write() as connection:
            notes.write(connection, f"filter {fields}", name)

    def _save(self, quota: Quota) -> None:
        with self._state.write() as connection:
            notes.write(connection, "quota", quota)
            self.clock.mark(connection)
        self._unsaved = None

    @contextmanager
    def _when_clear(self) -> Iterator[Quota]:
        while True:
            try:
                held = FileLock(f"{self._state.path}.api.lock").acquire(self._patience, poll_interval=0.01)
            except Timeout:
                raise QuotaSpent("Another sdml process is stuck in a call to the API.") from None
            with held:
                quota, now = self.quota(), self.now()
                if quota.ready_at() - now > (self._patience if quota.spendable else 0):
                    raise QuotaSpent(self.why_barred(quota))
                wait = max(quota.ready_at(), quota.next_call_at) - now
                if wait <= 0:
                    yield quota
                    return
            time.sleep(wait)

    def why_barred(self, quota: Quota) -> str:
        if quota.cap == 0:
            return "No API calls are allowed: stackexchange.max_requests_per_day is 0."
        if quota.spendable:
            left = duration(quota.ready_at() - self.now())
            return f"The Stack Exchange API asked for a pause, which lasts another {left}."
        until = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(self.clock.to_wall(quota.ready_at())))
        advice = "" if quota.keyed else " A key in stackexchange.key raises it to 10,000 requests a day."
        return f"sdml's share of the Stack Exchange API quota is spent; the next call is at {until}.{advice}"
