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
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _run(batch: Any) -> Any:
    return _work(batch)
