"""Spreading a stream of batches over the processor's cores."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeVar

from sdml.errors import SdmlError

In = TypeVar("In")
Out = TypeVar("Out")

# Each worker holds a batch's arrays, and past this many the one process that feeds them is the limit.
WORKERS = min(os.cpu_count() or 1, 4)
_work: Callable[[Any], Any]


def in_parallel(work: Callable[[In], Out], batches: Iterable[In]) -> Iterator[Out]:
    """Like `map`, in order and in bounded memory. A single batch starts no process."""
    batches = iter(batches)
    first = list(islice(batches, 2))
    if len(first) < 2 or WORKERS == 1:
        yield from map(work, chain(first, batches))
        return
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

    pending: deque[Future[Out]] = deque()
    try:
        with ProcessPoolExecutor(WORKERS, initializer=_start, initargs=(work,)) as pool:
            for batch in chain(first, batches):
                pending.append(pool.submit(_run, batch))
                if len(pending) > WORKERS + 1:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
    except BrokenExecutor:
        raise SdmlError(
            "A worker process was killed, perhaps for lack of memory. Nothing was changed."
        ) from None


def _start(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    _keep_freed_memory()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _keep_freed_memory() -> None:
    """glibc would hand each batch's arrays back to the system, and fetching them again costs a tenth."""
    import ctypes
    import platform

    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # as in malloc.h
        ctypes.CDLL(None).mallopt(trim_threshold, 256 << 20)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _run(batch: Any) -> Any:
    return _work(batch)
