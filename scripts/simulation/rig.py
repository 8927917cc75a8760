"""Taking the daemon's workers through their steps in one thread, so that hours pass in moments.

Everything else is real: the sockets, the three databases, the model and the commands.
"""

import io
import threading
from collections import deque
from contextlib import ExitStack, closing, redirect_stderr, redirect_stdout, suppress
from unittest.mock import patch

import click

from sdml.cli import cli
from sdml.live.daemon import Daemon
from sdml.live.refresh import Ending
from sdml.live.schedule.jobs import Timing
from sdml.pipeline import parallel
from sdml.pipeline.upgrade import current_model
from sdml.review.desk import Desk
from sdml.review.service import review_workers
from sdml.settings.load import load_settings
from sdml.store.database import Storage


class _Killed(Exception):
    pass


def _in_one_process():
    """A worker process would not share the clock."""
    return patch.object(parallel, "WORKERS", 1)


class Rig:
    """`tick` is how often the status, the upkeep and the page's workers run, and the longest idle pause."""

    def __init__(self, config, stand_in, clock, *, tick=60):
        self.config, self.stand_in, self.clock = config, stand_in, clock
        self.nightly = lambda _command, _stop: self.command("refresh")
        self.daemon = None
        self.tick = tick
        self._frames = deque()  # sent and still unread: True for an event, False for the connection's end

    def start(self):
        settings = load_settings(self.config)
        self._running = stack = ExitStack()
        self.storage = stack.enter_context(closing(Storage(settings.database)))
        with redirect_stderr(io.StringIO()), _in_one_process():
            self.desk = Desk(settings, self.storage, current_model(self.storage, settings.model))
        self.daemon = Daemon(
            settings,
            self.storage,
            self.desk.model,
            timing=Timing(status=self.tick, sample=self.tick),
            launch=lambda command, stop: self.nightly(command, stop),
        )
        self._workers = {worker.name: worker for worker in stack.enter_context(self.daemon.assembled())}
        self._intake = self._workers.pop("intake")
        self._own = set(self._workers)
        pages = stack.enter_context(review_workers(self.desk, self.daemon.health.problems))
        self._workers |= {worker.name: worker for worker in pages}
        self._due = dict.fromkeys(self._workers, self.clock.true)
        self._busy_at = self.clock.true
        self.run(0)
        return self

    def stop(self, *, kill=False):
        """A kill loses any event that was read from the socket and not yet stored."""
        if not self.daemon:
            return
        while kill and self._frames and self._frames.popleft():
            self._workers["feed"].take_step()
        with suppress(_Killed), self._running:
            if kill:
                raise _Killed
        self.daemon = None
        self._frames.clear()
        self.stand_in.drop_sockets()

    def publish(self, post, **how):
        self.send(self.stand_in.add(post, **how))

    def send(self, frame):
        self._frames += [True] * len(self.stand_in.subscribers)
        self.stand_in.send(frame)

    def drop_feed(self):
        self._frames += [False] * len(self.stand_in.subscribers)
        self.stand_in.drop_sockets()

    def run(self, seconds):
        """Let that much time pass."""
        end = self.clock.true + seconds
        while self.daemon:
            while self._frames:
                self._frames.popleft()
                self._step("feed")
            if not self.daemon.listener.inbox.empty():
                self._intake.take_step()
                self._busy_at = self.clock.true
                self._due["fetch"] = min(self._due["fetch"], self.clock.true + Timing().settle)
                continue
            name = min(self._due, key=self._due.get)
            if self._due[name] > max(end, self.clock.true):
                break
            self.clock.true = max(self.clock.true, self._due[name])
            self._step(name)
        self.clock.true = max(self.clock.true, end)

    def _step(self, name):
        pause = self._workers[name].take_step()
        if name == "feed" and not pause:
            while not self.stand_in.subscribers and not self._frames:
                threading.Event().wait(0.001)  # for the stand-in's thread to read the subscription
            pause = float("inf")  # until a frame is sent
        elif name == "fetch" and not pause:
            self._busy_at, pause = self.clock.true, 0.01
        elif name == "fetch":
            # Having found nothing to do, it is asked again after as long as all has been quiet.
            pause = max(pause, 2, min(self.clock.true - self._busy_at, self.tick))
        elif name not in self._own:
            pause = max(pause, self.tick)
        self._due[name] = self.clock.true + pause

    def command(self, *args):
        """Run `sdml` with these arguments. It has databases of its own, but shares this process's clock."""
        output, failure = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), ""
        with redirect_stdout(output), redirect_stderr(output), _in_one_process():
            try:
                cli.main(["--config", str(self.config), *map(str, args)], standalone_mode=False)
            except click.ClickException as error:
                failure = f"Error: {error.message}\n"
        return Ending(not failure, output.buffer.getvalue().decode() + failure)

    @property
    def problems(self):
        return self.daemon.reporter.status().problems

    def healthz(self):
        """The status code of /healthz."""
        statuses = []
        self.daemon.reporter.mounts()["/healthz"]({}, lambda status, _headers: statuses.append(status))
        return int(statuses[0].split()[0])
