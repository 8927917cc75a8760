"""Work that repeats in the background, and outlives its own failures."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import structlog

from sdml.errors import SdmlError

LONGEST_PAUSE = 300
log = structlog.get_logger()


@contextmanager
def repeating(name: str, step: Callable[[float], None], every: float) -> Iterator[None]:
    """Call a step with the time, on its own thread. Failures double the pause; each is logged once."""
    stop = threading.Event()

    def work() -> None:
        pause, fault = 0.0, None
        while not stop.wait(pause):
            try:
                step(time.time())
            except Exception as error:
                if str(error) != fault:
                    log.warning(
                        f"{name} failed; retrying",
                        cause=str(error),
                        exc_info=not isinstance(error, SdmlError),
                    )
                pause, fault = min(2 * (pause or every), LONGEST_PAUSE), str(error)
            else:
                if fault is not None:
                    log.info(f"{name} recovered")
                pause, fault = every, None

    # A step that hangs on the network must not hold up the exit.
    thread = threading.Thread(target=work, name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(timeout=0.2)
