"""Work that repeats on a thread of its own, and outlives its own failures."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol

import structlog

from sdml.errors import SdmlError

log = structlog.get_logger()
SHORTEST_RETRY = 1


class Faults(Protocol):
    """Whoever is told how each step of a worker ended."""

    def failed(self, worker: str, error: Exception) -> None: ...
    def succeeded(self, worker: str) -> None: ...


class LoggedFaults:
    """Logs a failure as it begins or changes, and not each time that it recurs."""

    def __init__(self) -> None:
        self._standing: dict[str, str] = {}

    def failed(self, worker: str, error: Exception) -> None:
        if self._standing.get(worker) != str(error):
            self._standing[worker] = str(error)
            is_bug = not isinstance(error, SdmlError)
            log.warning(f"{worker} failed; retrying", cause=str(error), exc_info=is_bug)

    def succeeded(self, worker: str) -> None:
        if self._standing.pop(worker, None) is not None:
            log.info(f"{worker} recovered")


@dataclass
class Worker:
    """A step to take every so many seconds. A step may return another pause to follow it."""

    name: str
    step: Callable[[], float | None]
    every: float = 0
    longest_retry: float = 300  # after each failure in a row the pause doubles, up to this
    faults: Faults = field(default_factory=LoggedFaults)
    _retry: float = field(default=0, init=False)

    def take_step(self) -> float:
        """Never raises. Returns the seconds until the next step."""
        try:
            pause = self.step()
        except Exception as error:
            self.faults.failed(self.name, error)
            self._retry = min(max(2 * (self._retry or self.every), SHORTEST_RETRY), self.longest_retry)
            return self._retry
        self.faults.succeeded(self.name)
        self._retry = 0
        return self.every if pause is None else pause


@contextmanager
def running(
    workers: Iterable[Worker], *, stop: threading.Event | None = None, seconds_to_stop: float = 0.2
) -> Iterator[None]:
    """Run each worker on its own thread until the block ends, which sets `stop`.

    A pause is a length of time and never a time of day, so setting the clock cannot stretch it. A step that
    hangs on the network is left behind, and does not hold up the exit.
    """
    stopping = stop or threading.Event()

    def work(worker: Worker) -> None:
        pause = 0.0
        while not stopping.wait(pause):
            pause = worker.take_step()

    threads = [threading.Thread(target=work, args=[each], name=each.name, daemon=True) for each in workers]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        deadline = time.monotonic() + seconds_to_stop
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))
