import signal
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from live_helpers import FAST, SITE, Process, query, stored, until
from msgspec.structs import replace
from structlog.testing import capture_logs

from sdml.demo.stackexchange import StandIn
from sdml.live.daemon import Daemon
from sdml.settings.load import load_settings
from sdml.store.current import CurrentModel
from sdml.store.database import Storage

sys.path.append(str(Path(__file__).parents[2] / "scripts"))
from simulation.clock import Clock
from simulation.rig import Rig

KEY = "invented((key"


@pytest.fixture
def stand_in(sdml):
    with StandIn(key=KEY) as stand_in:
        stand_in.network.sites[SITE] = {}
        sdml.configure(
            stackexchange={"key": KEY, "websocket_url": stand_in.websocket_url, "api_url": stand_in.api_url},
            daemon={"poll_stack_overflow": False},
            web={"listen": "127.0.0.1:0"},
        )
        yield stand_in


class Live:
    """The daemon inside the test, so that its delays can be short."""

    def __init__(self, sdml, stand_in, logs):
        self._sdml, self._stand_in, self._logs = sdml, stand_in, logs
        self._running = ExitStack()

    def start(self, **timing):
        settings = load_settings(self._sdml.config)
        self.storage = self._running.enter_context(closing(Storage(settings.database, lock_wait=0.5)))
        model = CurrentModel(self.storage, settings.model)
        daemon = Daemon(
            settings, self.storage, model, config=self._sdml.config, timing=replace(FAST, **timing)
        )
        self.daemon = self._running.enter_context(daemon)
        until(lambda: self._stand_in.subscribers)
        return self

    def stop(self):
        self._running.close()
        self._stand_in.drop_sockets()

    def stored(self, post, **expected):
        return stored(self._sdml.database, post, **expected)

    def query(self, sql, *parameters):
        return query(self._sdml.database, sql, *parameters)

    def logged(self, event):
        return [entry for entry in list(self._logs) if entry["event"] == event]

    def counted(self, what, at_least):
        until(lambda: self.daemon.health.counts()[what] >= at_least)

    @property
    def problems(self):
        return self.daemon.health.problems()


@pytest.fixture
def live(sdml, stand_in):
    with capture_logs() as logs:
        live = Live(sdml, stand_in, logs)
        yield live
        live.stop()


@pytest.fixture
def spawn(sdml):
    processes = []

    def spawn(*args):
        processes.append(Process(sdml.command(*args)))
        return processes[-1]

    yield spawn
    for process in processes:
        process.stop(signal.SIGKILL)


@pytest.fixture
def rig(sdml, stand_in):
    """The daemon on a controlled clock, for whatever takes minutes or days. Call `start` on it."""
    sdml.configure(daemon={"stall_seconds": 1e6}, metasmoke={"follow": False})
    with Clock(time.time()).installed() as clock, capture_logs() as logs:
        stand_in.clock = lambda: clock.true
        rig = RigWithLogs(sdml.config, stand_in, clock, tick=600)
        rig.logs = logs
        yield rig
        rig.stop()


class RigWithLogs(Rig):
    def logged(self, event):
        return [entry for entry in self.logs if entry["event"] == event]

    def row(self, post):
        sql = "SELECT * FROM posts WHERE site = ? AND id = ?"
        return next(iter(query(self.config.with_name("sdml.db"), sql, post.site, post.id)), None)

    def scan(self, post, **how):
        """Publish a post, give the daemon the usual few seconds, and return its row."""
        self.publish(post, **how)
        self.run(10)
        return self.row(post)
