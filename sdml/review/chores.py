"""The review service's way into the worker loop."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from sdml.workers import Worker, running


def repeating(name: str, step: Callable[[float], None], every: float) -> AbstractContextManager[None]:
    return running([Worker(name, lambda: step(time.time()), every)])
