"""The background work that involves metasmoke."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from sdml.clock import DAY, HOUR
from sdml.review.charcoal.courier import Courier
from sdml.review.charcoal.following import Follower
from sdml.review.charcoal.lookup import look_up_reports
from sdml.review.charcoal.teaching import ask_and_teach, teach
from sdml.review.desk import Desk
from sdml.sources.metasmoke.api import Metasmoke
from sdml.store.database import Database
from sdml.store.state.charcoal import heard, outbox
from sdml.workers import Worker

STEP_SECONDS = 0.5
LOOKUP_SECONDS = 3
LONGEST_RETRY = 60
# A little more than the dashboard's longest period. The labels that they gave stay.
KEPT_FOR = 35 * DAY


@contextmanager
def charcoal_workers(desk: Desk, *, in_daemon: bool) -> Iterator[list[Worker]]:
    """Only the daemon follows the websocket and learns from it."""
    settings, state = desk.settings.metasmoke, desk.storage.state
    if not settings.key:
        yield []
        return
    for_lookups, for_feedback = Metasmoke(settings), Metasmoke(settings)
    workers = [
        courier_worker(desk),
        Worker("metasmoke lookup", lambda: look_up_reports(state, for_lookups, time.time()), LOOKUP_SECONDS),
        Worker("forgetting old reports", lambda: _expire(state), HOUR),
    ]
    with closing(Follower(state, settings)) as follower:
        if in_daemon and settings.follow:
            workers += [
                Worker("metasmoke's websocket", follower.listen, longest_retry=LONGEST_RETRY),
                Worker("catching up with metasmoke", follower.fill_gap, STEP_SECONDS),
                Worker("learning from Charcoal", lambda: teach(state, time.time()), STEP_SECONDS),
                Worker(
                    "asking for Charcoal's feedback",
                    lambda: ask_and_teach(state, for_feedback, time.time()),
                    STEP_SECONDS / 2,
                    LONGEST_RETRY,
                ),
            ]
        yield workers


def courier_worker(desk: Desk) -> Worker:
    courier = Courier(desk)
    return Worker("the outbox", lambda: courier.step(time.time()), STEP_SECONDS, LONGEST_RETRY)


def _expire(state: Database) -> None:
    with state.write() as connection:
        heard.expire(connection, time.time() - KEPT_FOR)
        outbox.expire(connection, time.time() - KEPT_FOR)
