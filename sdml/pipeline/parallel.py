"""Spreading a stream of batches over the processor's cores."""

import gc
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any
lazy import ctypes
lazy import platform
lazy from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
lazy from multiprocessing import get_context, parent_process

from sdml.errors import SdmlError

# Each worker holds a batch's arrays, and past this many the one process that feeds them is the limit.
WORKERS = min(os.cpu_count() or 1, 4)
# A forked worker shares the model with its parent. Any other must import sdml and be sent a copy.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
_work: Callable[[Any], Any]


def in_parallel[In, Out](work: Callable[[In], Out], batches: Iterable[In]) -> Iterator[Out]:
    """Like `map`, in order and in bounded memory. A single batch starts no process."""
    with closing(Pool(work)) as pool:
        for batch in batches:
            yield from pool.give(batch)
        yield from pool.drain()


class Pool[In, Out]:
    """Works on the batches that it is given, and hands back the results in order."""

    def __init__(self, work: Callable[[In], Out]) -> None:
        self._work = work
        self._held: list[In] = []
        self._pending: deque[Future[Out]] = deque()
        self._processes: Executor | None = None

    def give(self, batch: In) -> list[Out]:
        """Returns the results that are ready, and waits for one if every worker has a batch in line."""
        if WORKERS == 1:
            return [self._work(batch)]
        self._held.append(batch)
        if not self._processes:
            if len(self._held) < 2:
                return []
            self._processes = ProcessPoolExecutor(WORKERS, get_context(START_METHOD), _start, (self._work,))
        with _naming_a_killed_worker():
            while self._held:
                self._pending.append(self._processes.submit(_run, self._held.pop(0)))
            ready = []
            while len(self._pending) > WORKERS + 1 or (self._pending and self._pending[0].done()):
                ready.append(self._pending.popleft().result())
        return ready

    def drain(self) -> Iterator[Out]:
        """All the results that are still due."""
        if self._held:
            yield self._work(self._held.pop())
        while self._pending:
            with _naming_a_killed_worker():
                result = self._pending.popleft().result()
            yield result

    def close(self) -> None:
        if self._processes:
            self._processes.shutdown(cancel_futures=True)


@contextmanager
def _naming_a_killed_worker() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor:
        raise SdmlError(
            "A worker process was killed, perhaps for lack of memory. Nothing was changed."
        ) from None


def _start(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    _keep_freed_memory()
    gc.freeze()  # what came from the parent lives on, so no collection need walk it
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _keep_freed_memory() -> None:
    """glibc would hand each batch's arrays back to the system, and fetching them again costs a tenth."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # as in malloc.h
        ctypes.CDLL(None).mallopt(trim_threshold, 256 << 20)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def _end_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)


def _run(batch: Any) -> Any:
    return _work(batch)
