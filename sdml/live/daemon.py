"""The daemon: its workers, wired together, started and stopped.

feed -> Listener -> Intake -> Backlog -> Fetcher -> Scanner
                      |                               |
                   previews ------> database <--- full posts
"""

import ctypes
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

import structlog

from sdml.live.fetcher import Fetcher
from sdml.live.flagging import try_model
from sdml.live.intake import Intake
from sdml.live.listener import Listener
from sdml.live.monitor.health import Health
from sdml.live.monitor.reporter import Reporter
from sdml.live.scanner import Scanner
from sdml.live.schedule import followups
from sdml.live.schedule.backlog import Backlog
from sdml.live.schedule.jobs import Timing
from sdml.live.upkeep import NightlyRefresh, Upkeep
from sdml.settings import Settings
from sdml.sources.stackexchange.api import StackExchange
from sdml.store import notes
from sdml.store.current import CurrentModel
from sdml.store.database import Storage, StorageError
from sdml.store.state.daemon_state import sole_daemon
from sdml.store.state.limiter import Limiter

log = structlog.get_logger()
SECONDS_TO_STOP = 2
NO_KEY = (
    "With no API key there are 300 requests a day. Every new question's preview is scored, but on more than "
    "a small site or two most full posts and answers go unchecked: 'sdml status' gives the share. "
    "Set stackexchange.key, or sites.include."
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
    ) -> None:
        self.health = Health()
        self._settings = settings
        self._storage = storage
        self._model = model
        self._config = config
        self._timing = timing
        self._threads: dict[str, threading.Thread] = {}

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(sole_daemon(self._storage.state))
            # A missing model is an error now, and the first event does not pay for loading one.
            try_model(self._model)
            _give_back_memory(self._storage)
            self._start_workers()
            self._lock = stack.pop_all()
        if not self._settings.stackexchange.key:
            log.info("no key", detail=NO_KEY)
        return self

    def __exit__(self, *_: object) -> None:
        """Every step is one transaction, so a worker that is stuck in a call can be left behind safely."""
        self.health.stopping.set()
        deadline = time.monotonic() + SECONDS_TO_STOP
        with self._lock:
            for name, thread in self._threads.items():
                if name != "feed":  # which may wait minutes for a frame
                    thread.join(max(deadline - time.monotonic(), 0))

    def _start_workers(self) -> None:
        settings, state, health, timing = self._settings, self._storage.state, self.health, self._timing
        polling = settings.daemon.poll_stack_overflow and settings.sites.covers(followups.POLLED_SITE)
        backlog = Backlog(state, settings.sites, polling=polling)
        with backlog.change() as change:
            if (first_run := notes.read(change.connection, "first run", float)) is None:
                notes.write(change.connection, "first run", time.time())
            if polling and not backlog.held(followups.POLLED_SITE, "poll"):
                change.added.append(followups.poll(time.time(), timing.first_poll))
        limiter = Limiter(state, settings.stackexchange, paced=True)
        api = StackExchange(settings.stackexchange, limiter, timing.api_timeout)
        listener = Listener(settings, backlog, health, timing, first_run)
        scanner = Scanner(state, self._model, backlog, health, timing)
        self.reporter = Reporter(state, limiter, backlog, health, timing)
        self._start("intake", Intake(listener.inbox, self._model, backlog, health, timing).step)
        self._start("feed", listener.step)
        self._start("fetch", Fetcher(api, limiter, scanner, backlog, health, timing).step)
        self._start("status", self.reporter.store, timing.status, finally_once=True)
        self._start(
            "upkeep", Upkeep(settings, self._storage, scanner.survivors, backlog, health).step, timing.sample
        )
        if settings.metasmoke.key and settings.metasmoke.nightly_refresh:
            self._start("refresh", NightlyRefresh(self._config, self._storage, health).step, timing.sample)

    def _start(
        self, name: str, step: Callable[[], None], pause: float = 0, *, finally_once: bool = False
    ) -> None:
        def work() -> None:
            self.health.keep_running(name, step, pause)
            if finally_once:
                with suppress(StorageError):
                    step()

        self._threads[name] = threading.Thread(target=work, name=name, daemon=True)
        self._threads[name].start()


def _give_back_memory(storage: Storage) -> None:
    """On a first run, unpacking the starter model leaves 90 MB in SQLite's statements and in glibc's heap."""
    storage.models.close()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
