"""The reasons to call the API, and when each falls due. Pure."""

from typing import Literal, NamedTuple

from msgspec import Struct

from sdml.clock import DAY

Reason = Literal[
    "suspicious",  # an event whose preview looks like spam
    "event",
    "retry",  # the API did not yet show what an event announced
    "grace",  # a new user could still edit the post without an event
    "watch",  # is a flagged post still up?
    "harvest",  # has an ordinary post survived?
    "catch-up",  # a site's activity while the feed was down
    "poll",  # Stack Overflow's activity, some of which its feed drops
]
EVENTS: tuple[Reason, ...] = ("suspicious", "event")
SWEEPS: tuple[Reason, ...] = ("catch-up", "poll")
# What a second's delay costs, beside an event's. Rechecks mostly ride in other requests' spare ids.
WEIGHTS: dict[Reason, float] = {
    "suspicious": 10,
    "event": 1,
    "retry": 1,
    "watch": 0.05,
    "grace": 0.01,
    "harvest": 0.001,
}


class Job(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """`seen_at` and `due_at` are by the steady clock, and `active_at` is by Stack Exchange's."""

    site: str
    reason: Reason
    seen_at: float  # when the need arose: an event's arrival, or else the moment it first fell due
    due_at: float
    question_id: int = 0  # none for a sweep
    active_at: int = 0  # the activity that an event announced, or that a sweep starts from
    page: int = 1
    failures: int = 0
    seq: int = 0  # given when it is stored

    @classmethod
    def later(cls, reason: Reason, site: str, due_at: float, **details: int) -> Job:
        return cls(site=site, reason=reason, seen_at=due_at, due_at=due_at, **details)


class JobBatch(NamedTuple):
    """One request: some of a site's threads by id or, with none, a page of its activity since a time."""

    site: str
    jobs: list[Job]
    ids: frozenset[int] = frozenset()
    since: int = 0


class Timing(Struct, frozen=True, kw_only=True):
    """The daemon's delays, in seconds. The demo and the tests shorten them."""

    settle: float = 4  # the API lags the feed by 3 or 4 s
    retry_missing: float = 62  # and caches its replies for a minute
    grace: float = 315  # edits in a post's first 5 minutes make no event
    first_watch: float = 62
    harvest: float = 3 * DAY
    first_poll: float = 30
    first_retry: float = 2  # after a fault; it doubles
    api_timeout: float = 20
    status: float = 2
    sample: float = 60
