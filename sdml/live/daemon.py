"""The daemon: its workers, wired together, started and stopped.

feed -> Listener -> Intake -> Backlog -> Fetcher -> Scanner
                      |                               |
                   previews ------> database <--- full posts
"""

import ctypes
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

import structlog

from sdml.live.fetcher import Fetcher
from sdml.live.flagging import try_model
from sdml.live.harvest import Harvest
from sdml.live.intake import Intake
from sdml.live.listener import Listener
from sdml.live.monitor.health import Health
from sdml.live.monitor.reporter import Reporter
from sdml.live.refresh import Launch, NightlyRefresh, run_tethered
from sdml.live.scanner import Scanner
from sdml.live.schedule import followups
from sdml.live.schedule.backlog import Backlog
from sdml.live.schedule.jobs import Timing
from sdml.live.upkeep import Upkeep
from sdml.settings import Settings
from sdml.sources.stackexchange.api import StackExchange
from sdml.store import notes
from sdml.store.current import CurrentModel
from sdml.store.database import Storage, StorageError
from sdml.store.state.daemon.daemon_state import sole_daemon
from sdml.store.state.daemon.limiter import Limiter
from sdml.workers import Worker, running

log = structlog.get_logger()
# Every step is one transaction, so a worker that is still in a call after this can be left behind safely.
SECONDS_TO_STOP = 2
NO_KEY = (
    "With no API key there are 300 requests a day. Every new question's preview is scored, but on more than "
    "a small site or two most full posts and answers go unchecked: 'sdml status' gives the share."
)


class Daemon:
    """Runs inside a `with` block. `config` is the settings file, for the nightly refresh to read."""

    def __init__(
        self,
        settings: Settings,
        storage: Storage,
        model: CurrentModel,
        *,
        config: Path | None = None,
        timing: Timing = Timing(),  # noqa: B008 (it is frozen)
        launch: Launch = run_tethered,
    ) -> None:
        self.health = Health()
        self._settings = settings
        self._storage = storage
        self._model = model
        self._config = config
        self._timing = timing
        self._launch = launch

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            workers = stack.enter_context(self.assembled())
            stack.enter_context(running(workers, stop=self.health.stopping, seconds_to_stop=SECONDS_TO_STOP))
            stack.callback(self._stop_listening)
            self._running = stack.pop_all()
        if not self._settings.stackexchange.key:
            narrow = "" if self._settings.sites.include else ", or sites.include"
            log.info("no key", detail=f"{NO_KEY} Set stackexchange.key{narrow}.")
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    @contextmanager
    def assembled(self) -> Iterator[list[Worker]]:
        """Take the daemon's lock, and yield its workers for the caller to run."""
        with sole_daemon(self._storage.state):
            # A missing model is an error now, and the first event does not pay for loading one.
            try_model(self._model)
            _give_back_memory(self._storage)
            workers = self._workers()
            try:
                yield workers
            finally:
                self._stop_listening()
            with suppress(StorageError):
                self.reporter.store()

    def _stop_listening(self) -> None:
        self.health.stopping.set()
        self.listener.close()  # which ends a wait for a frame

    def _workers(self) -> list[Worker]:
        settings, state, health, timing = self._settings, self._storage.state, self.health, self._timing
        limiter = Limiter(state, settings.stackexchange, paced=True)
        polling = settings.daemon.poll_stack_overflow and settings.sites.covers(followups.POLLED_SITE)
        backlog = Backlog(state, limiter.clock, settings.sites, polling=polling)
        with backlog.change() as change:
            if (first_run := notes.read(change.connection, "first run", float)) is None:
                notes.write(change.connection, "first run", time.time())
            if polling and not backlog.held(followups.POLLED_SITE, "poll"):
                now = limiter.now()
                change.added.append(followups.poll(backlog.network_time(now), now + timing.first_poll))
        api = StackExchange(settings.stackexchange, limiter, timing.api_timeout)
        self.listener = listener = Listener(settings, backlog, health, timing, first_run)
        harvest = Harvest(self._storage.corpus)
        scanner = Scanner(state, self._model, harvest, backlog, health, timing)
        self.reporter = Reporter(self._storage, limiter, backlog, health, timing)

        def worker(name: str, step: Callable[[], float | None], every: float = 0) -> Worker:
            return Worker(name, step, every, longest_retry=1, faults=health)

        workers = [
            worker("intake", Intake(listener.inbox, self._model, backlog, health, timing).step),
            worker("feed", listener.step),
            worker("fetch", Fetcher(api, limiter, scanner, backlog, health, timing).step),
            worker("status", self.reporter.store, timing.status),
            worker(
                "upkeep",
                Upkeep(settings, self._storage, harvest, backlog, health).step,
                timing.sample,
            ),
        ]
        if settings.metasmoke.key and settings.metasmoke.nightly_refresh:
            refresh = NightlyRefresh(self._config, state, health, self._launch)
            workers.append(worker("refresh", refresh.step, timing.sample))
        return workers


def _give_back_memory(storage: Storage) -> None:
    """On a first run, unpacking the starter model leaves 90 MB in SQLite's statements and in glibc's heap."""
    storage.models.close()
    storage.models.check_unchanged()  # opens it again, so that from here on its loss is noticed
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
