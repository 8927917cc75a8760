"""The API's daily quota and its pauses, as arithmetic. Pure: the time is passed in."""

from math import ceil

from msgspec import Struct
from msgspec.structs import replace

from sdml.clock import DAY, HOUR
from sdml.errors import SdmlError

KEYED_QUOTA = 10_000
KEYLESS_QUOTA = 300
SECONDS_BETWEEN_CALLS = 0.05  # 30 calls a second earn a ban
BACKOFF_MARGIN = 2  # waiting exactly as told, or a second more, has still been punished
USUAL_BACKOFF = 10
USUAL_BAN = 60  # for an HTTP 429 that names no time
LONGEST_BAN = 900  # a longer wait means that the day's quota is gone


class QuotaSpent(SdmlError):
    """No call may be made for a long while."""


class Quota(Struct, frozen=True, kw_only=True):
    """What is known of the quota, and how much of it sdml allows itself. Times are the `SteadyClock`'s."""

    keyed: bool
    reserve: float
    cap: int | None
    maximum: int
    remaining: int
    spent: int = 0  # by sdml, since the last reset
    resets_at: float = 0  # zero until the first reply
    reset_is_a_guess: bool = False
    paused_until: float = 0  # by a backoff
    next_call_at: float = 0  # by the last call: a moment after its reply, or longer if none came
    # The daemon's token bucket, kept as what it lacks, so that it starts full whatever its size.
    drawn: float = 0
    drawn_at: float = 0

    @classmethod
    def fresh(cls, *, keyed: bool, reserve: float, cap: int | None) -> Quota:
        maximum = KEYED_QUOTA if keyed else KEYLESS_QUOTA
        return cls(keyed=keyed, reserve=reserve, cap=cap, maximum=maximum, remaining=maximum)

    @property
    def spendable(self) -> int:
        """The calls that sdml may still make before the reset.

        >>> Quota.fresh(keyed=True, reserve=0.1, cap=None).spendable
        9000
        """
        shared = self.remaining - ceil(self.maximum * self.reserve)
        return max(0, shared if self.cap is None else min(shared, self.cap - self.spent))

    @property
    def burst(self) -> float:
        """The size of the bucket: about an hour's calls, and enough for a small quota to be of use."""
        budget = self.maximum * (1 - self.reserve)
        budget = budget if self.cap is None else min(budget, self.cap)
        if self.resets_at > self.drawn_at:  # other tools may have left less than a day's usual pace
            budget = min(budget, self.spendable * DAY / (self.resets_at - self.drawn_at))
        return max(budget / 20, min(budget / 4, 40), 2)

    @property
    def credit(self) -> float:
        """The calls that the daemon could make at once and still last until the reset."""
        return min(self.burst - self.drawn, self.spendable)

    def rate(self, now: float) -> float:
        """The calls a second that spread what is left evenly until the reset."""
        left = self.resets_at - now if self.resets_at else DAY
        return (self.spendable - self.credit) / max(left, 1)

    def at(self, now: float) -> Quota:
        """The same quota later: the bucket has refilled, and the day may have turned."""
        if 0 < self.resets_at <= now:
            return replace(self, remaining=self.maximum, spent=0, resets_at=0).at(now)
        refill = self.rate(self.drawn_at if self.resets_at else now) * max(now - self.drawn_at, 0)
        return replace(self, drawn=min(max(self.drawn - refill, 0), self.burst), drawn_at=now)

    def ready_at(self) -> float:
        """When the quota and any backoff allow a call."""
        if self.spendable:
            return self.paused_until
        if self.cap is not None and self.spent >= self.cap:
            return max(self.paused_until, self.resets_at or float("inf"))
        if self.reset_is_a_guess and self.remaining:
            # Other tools began this day, so it may end at any time, and only a call can tell.
            return max(self.paused_until, self.next_call_at + HOUR)
        return max(self.paused_until, self.resets_at)

    def charged(self, now: float, *, paced: bool) -> Quota:
        """As a call leaves. The pause stands if the caller dies before it can report a backoff."""
        return replace(
            self,
            next_call_at=now + USUAL_BACKOFF + BACKOFF_MARGIN,
            remaining=max(self.remaining - 1, 0),
            spent=self.spent + 1,
            drawn=self.drawn + paced,
        )

    def answered(self, now: float, *, remaining: int, maximum: int, backoff: int | None) -> Quota:
        quota = self._paused(now, backoff)
        # Replies from a cache can overstate the quota a little; only a reset raises it by much.
        has_reset = remaining > self.remaining + maximum / 20
        if has_reset or not self.resets_at:
            resets_at = now + DAY + BACKOFF_MARGIN
            quota = replace(quota, resets_at=resets_at, reset_is_a_guess=remaining < maximum - 1, spent=1)
        return replace(quota, remaining=remaining, maximum=maximum)

    def throttled(self, now: float, seconds: float | None) -> Quota:
        """After a `throttle_violation` or an HTTP 429, which may say how long to stay away."""
        if seconds is None or seconds <= LONGEST_BAN:
            return self._paused(now, seconds or USUAL_BACKOFF)
        resets_at = now + min(seconds, DAY) + BACKOFF_MARGIN
        return replace(self._paused(now, None), remaining=0, resets_at=resets_at, reset_is_a_guess=False)

    def failed(self, now: float, *, reached: bool) -> Quota:
        """After any other error. A call that never reached the API cost nothing."""
        quota = self._paused(now, None)
        if not reached:
            return replace(quota, remaining=self.remaining + 1, spent=self.spent - 1)
        return quota if self.resets_at else replace(quota, resets_at=now + DAY, reset_is_a_guess=True)

    def _paused(self, now: float, backoff: float | None) -> Quota:
        paused_until = now + min(backoff, DAY) + BACKOFF_MARGIN if backoff else 0
        return replace(self, paused_until=paused_until, next_call_at=now + SECONDS_BETWEEN_CALLS)


class Turn(Struct):
    """One caller's turn at the API. It leaves here what it learned of the quota."""

    quota: Quota
