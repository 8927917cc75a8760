"""The slow chores: harvesting ham, expiry, and the warnings that come with age."""

import time

from sdml.clock import DAY
from sdml.live.harvest import Harvest
from sdml.live.monitor.health import Health
from sdml.live.schedule.backlog import Backlog
from sdml.live.schedule.jobs import EVENTS
from sdml.settings import Settings
from sdml.store import notes
from sdml.store.database import Storage, StorageError
from sdml.store.models.prepared import active_model
from sdml.store.state.daemon.daemon_state import Problem
from sdml.store.state.posts import scanned

EXPIRED_AT_ONCE = 200
STALE_DAYS = 30


class Upkeep:
    def __init__(
        self,
        settings: Settings,
        storage: Storage,
        harvest: Harvest,
        backlog: Backlog,
        health: Health,
    ) -> None:
        self._settings = settings
        self._storage = storage
        self._harvest = harvest
        self._backlog = backlog
        self._health = health

    def step(self) -> float | None:
        now = time.time()
        # A little at a time, so that no flag waits behind it.
        with self._backlog.change() as change:
            expired = scanned.expire(
                change.connection, now - self._settings.daemon.keep_days * DAY, EXPIRED_AT_ONCE
            )
        if expired == EXPIRED_AT_ONCE:
            return 0.05
        self._health.count("dropped", sum(job.reason in EVENTS for job in self._backlog.shed()))
        for problem, warning in warnings(self._storage, now).items():
            if warning:
                self._health.report(problem, warning)
            else:
                self._health.resolve(problem)
        try:
            self._harvest.store()
        except StorageError as error:
            # An import or a refresh may hold the corpus for minutes, which is no fault.
            self._health.warn("harvest put off", detail=str(error))
        return None


def warnings(storage: Storage, now: float) -> dict[Problem, str | None]:
    """The problems that can be seen in the files, with or without a daemon."""
    losses = filter(None, (database.recent_loss(now) for database in storage))
    return {"model": _stale_model(storage, now), "lost": " ".join(losses) or None}


def _stale_model(storage: Storage, now: float) -> str | None:
    """A warning if the model was built long ago or, with the starter model alone, has long been in use."""
    if model := active_model(storage):
        since = model.created_at
    else:
        with storage.state.read() as connection:
            since = notes.read(connection, "first run", float) or now
    if now - since < STALE_DAYS * DAY:
        return None
    return f"The model is stale: it has not been rebuilt for over {STALE_DAYS} days. Run 'sdml refresh'."
